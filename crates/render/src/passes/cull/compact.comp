#version 460
// Gives each visible cluster its slot and chunks. The order is that of (view, instance, cluster),
// so that ties between coplanar surfaces fall the same way in every run and in every batch.
#include "scan.glsl"
#include "candidate.glsl"

PARAMETERS Compact {
    CullInputs cull;
    VisibleSet visible;
    IndirectWorkPointer work;
    Words passed;
    WordPairs pair_ranges;
    WordQuads group_counts;
};

bool sees_back_faces(uint view, Instance instance, GeometryPointer geometry) {
    uint flags = cull.views.at[view].flags;
    if ((flags & VIEW_SEES_BACK_FACES) == 0) return false;
    if ((flags & VIEW_IS_ORTHOGRAPHIC) != 0) return true;
    vec4 rows[3] = instance.world_from_local;
    vec3 to_center = relative_position(instance, cull.views.at[view].eye, geometry.row.sphere.xyz);
    vec3 local = to_center * inverse(mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz));
    return !all(lessThan(abs(local), geometry.row.half_size));
}

void emit(Candidate candidate, uvec4 needs, uvec4 before) {
    Instance instance = candidate.instance;
    Cluster cluster = candidate.cluster;
    uint slot = work.value.first_slot + before.x;
    if (slot < visible.cluster_capacity) {
        GeometryPointer geometry = GeometryPointer(cull.scene.geometries) + instance.geometry;
        uint flags = geometry.row.flags;
        bool double_sided = (cull.scene.materials.at[instance.material].flags & MATERIAL_IS_DOUBLE_SIDED) != 0
            || sees_back_faces(candidate.view, instance, geometry)
            || (flags & (IS_LINES | IS_POINTS)) != 0;
        // Points may stream in before the pipelines that know of them, so this test is not specialized.
        uint first_triangle = (flags & IS_POINTS) != 0 ? 0 : cluster.first_triangle;
        vec2 depth_radius = depth_in_frustum(cull.views, candidate.view, instance, cluster.sphere);
        visible.clusters.at[slot] = VisibleCluster(
            Vertices(uint64_t(geometry.row.vertices) + 16ul * cluster.first_vertex),
            Triangles(uint64_t(geometry.row.triangles) + 4ul * first_triangle),
            candidate.instance_index, candidate.view, cluster.first_vertex,
            cluster.triangle_count
                | (is_points(cull, instance) ? pack_point_radius(point_radius_of(cluster)) : cluster.vertex_count << VISIBLE_VERTEX_COUNT_SHIFT)
                | (instance.signed_scale < 0.0 ? VISIBLE_MIRRORED : 0)
                | ((flags & IS_LINES) != 0 ? VISIBLE_LINES : 0)
                | ((flags & IS_POINTS) != 0 ? VISIBLE_POINTS : 0)
                | (depth_radius.x > 1.01 * depth_radius.y ? VISIBLE_IS_INSIDE : 0)
                | (double_sided ? VISIBLE_DOUBLE_SIDED : 0));
    }

    uint list = list_of(cull, instance);
    uint first = work.value.lists[list].first_chunk + before[1 + list];
    for (uint i = 0; i < needs[1 + list] && first + i < visible.chunk_capacity; i++) {
        visible.chunks.at[first + i] = slot << TRIANGLE_BITS | i << cull.chunk_shift;
    }
}

void main() {
    FOR_EACH_GROUP(group, div_ceil(work.value.candidate_count, CULL_GROUP)) {
        uint number = group * CULL_GROUP + scan_index();
        bool is_visible = (passed.at[number / 32] & (1u << (number % 32))) != 0;
        Candidate candidate;
        uvec4 needs = uvec4(0);
        if (is_visible) {
            candidate = load_candidate(cull, locate_candidate(cull, number, pair_ranges.at[number / 32]));
            needs = slots_and_chunks(cull, candidate);
        }
        uvec4 total;
        uvec4 before = group_counts.at[group] + workgroup_short_scan(needs, total);
        if (is_visible) emit(candidate, needs, before);
    }
}
