#version 460
// Tests each view's instances, and counts the candidates of those that pass.
#include "scan.glsl"
#include "depth_pyramid.glsl"
#include "lod.glsl"

PARAMETERS CullInstances {
    CullInputs cull;
    DepthPyramid depth_pyramid;
    uint awaits_materials;
    uint padding;
};

uint candidates_of(uint pair) {
    uint view = pair / cull.pairs_per_view, number = pair % cull.pairs_per_view;
    if (number >= cull.views.at[view].instance_count) return 0;
    Instance instance = cull.scene.instances.at[cull.views.at[view].first_instance + number];
    if (instance.geometry == NONE) return 0;
    if (awaits_materials != 0 && (cull.scene.materials.at[instance.material].flags & MATERIAL_IS_READY) == 0) return 0;
    GeometryPointer geometry = GeometryPointer(cull.scene.geometries) + instance.geometry;
    if (cull.is_shadow_pass != 0 && is_widened(cull, instance)) return 0;
    vec4 sphere = geometry.row.sphere;
    // Only the clusters know the radii of their points, so this allows for the greatest that is drawn.
    float reach = is_points(cull, instance) ? point_reach(cull.views, view, instance, sphere, 1e30) : 0.0;
    sphere.w += reach;
    if (!in_frustum(cull.views, view, instance, sphere)) return 0;
    if (cull.is_shadow_pass != 0 && is_in_hole(cull.views, view, instance, sphere)) return 0;
    if (is_occluded(depth_pyramid, view, instance, vec4(sphere.xyz, reach), geometry.row.half_size, is_widened(cull, instance))) return 0;
    return candidate_count(cull, instance, view);
}

void main() {
    FOR_EACH_GROUP(group, div_ceil(cull.pair_count, CULL_GROUP)) {
        uint pair = group * CULL_GROUP + scan_index();
        bool exists = pair < cull.pair_count;
        uint count = exists ? candidates_of(pair) : 0;
        uvec4 total;
        uint before = workgroup_exclusive_scan(uvec4(count, 0, 0, 0), total).x;
        if (exists) cull.offsets.pair_offsets.at[pair] = before | (count > 0 ? HAS_CANDIDATES : 0);
        if (scan_index() == 0) cull.offsets.group_offsets.at[group] = total;
    }
}
