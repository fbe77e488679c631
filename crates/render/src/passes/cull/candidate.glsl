// Finds a candidate from its number.
#include "lod.glsl"

struct Candidate {
    uint view;
    uint instance_index;
    Instance instance;
    Cluster cluster;
};

// Returns the pair, and the candidate's place among the pair's own. Two binary searches find it, each for
// the last entry that does not start after `number`.
uvec2 locate_candidate(CullInputs cull, uint number) {
    CandidateOffsets offsets = cull.offsets;
    uint group = 0;
    for (uint span = div_ceil(cull.pair_count, CULL_GROUP); span > 1; span -= span / 2) {
        if (offsets.group_offsets.at[group + span / 2].x <= number) group += span / 2;
    }
    number -= offsets.group_offsets.at[group].x;
    uint pair = group * CULL_GROUP;
    for (uint span = min(CULL_GROUP, cull.pair_count - pair); span > 1; span -= span / 2) {
        if ((offsets.pair_offsets.at[pair + span / 2] & ~HAS_CANDIDATES) <= number) pair += span / 2;
    }
    return uvec2(pair, number - (offsets.pair_offsets.at[pair] & ~HAS_CANDIDATES));
}

uint candidates_before(CandidateOffsets offsets, uint pair) {
    return offsets.group_offsets.at[pair / CULL_GROUP].x + (offsets.pair_offsets.at[pair] & ~HAS_CANDIDATES);
}

// The same, for a candidate that is known to be among a short `range` of pairs, whose ends are included.
uvec2 locate_candidate(CullInputs cull, uint number, uvec2 range) {
    uint pair = range.x;
    for (uint span = range.y - range.x + 1; span > 1; span -= span / 2) {
        if (candidates_before(cull.offsets, pair + span / 2) <= number) pair += span / 2;
    }
    return uvec2(pair, number - candidates_before(cull.offsets, pair));
}

Candidate load_candidate(CullInputs cull, uvec2 place) {
    uint view = place.x / cull.pairs_per_view;
    uint index = cull.views.at[view].first_instance + place.x % cull.pairs_per_view;
    Instance instance = cull.scene.instances.at[index];
    Geometries geometries = cull.scene.geometries;
    uint number = uses_lod(cull, instance) ? geometries.at[instance.geometry].lod_clusters.at[place.y].cluster : place.y;
    return Candidate(view, index, instance, geometries.at[instance.geometry].clusters.at[number]);
}

float point_radius_of(Cluster points) {
    return uintBitsToFloat(points.first_triangle);
}

// A shadow map has no layers, so there a layered surface is a mask.
uint list_of(CullInputs cull, Instance instance) {
    return min(cull.scene.materials.at[instance.material].list, cull.is_shadow_pass != 0 ? LIST_MASKED : LIST_LAYERED);
}

// A visible candidate takes one slot, and chunks in one of the three lists.
uvec4 slots_and_chunks(CullInputs cull, Candidate candidate) {
    uint list = list_of(cull, candidate.instance);
    uint chunks = (candidate.cluster.triangle_count + (1u << cull.chunk_shift) - 1) >> cull.chunk_shift;
    return uvec4(1, uvec3(equal(uvec3(list), uvec3(0, 1, 2))) * chunks);
}
