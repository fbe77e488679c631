// Finds a candidate from its number. The parameters must hold `scene`, `candidates` and `views`.
#include "lod.glsl"

struct Candidate {
    uint view;
    uint instance_index;
    Instance instance;
    Cluster cluster;
};

// The pair, and the candidate's place among the pair's own. Two binary searches find it, each for
// the last entry that does not start after `number`.
uvec2 locate_candidate(uint number) {
    CandidateOffsets offsets = candidates.offsets;
    uint group = 0;
    for (uint span = div_ceil(candidates.pair_count, CULL_GROUP); span > 1; span -= span / 2) {
        if (offsets.group_offsets.at[group + span / 2].x <= number) group += span / 2;
    }
    number -= offsets.group_offsets.at[group].x;
    uint pair = group * CULL_GROUP;
    for (uint span = min(CULL_GROUP, candidates.pair_count - pair); span > 1; span -= span / 2) {
        if ((offsets.pair_offsets.at[pair + span / 2] & ~HAS_CANDIDATES) <= number) pair += span / 2;
    }
    return uvec2(pair, number - (offsets.pair_offsets.at[pair] & ~HAS_CANDIDATES));
}

Candidate load_candidate(uvec2 place) {
    uint index = place.x % candidates.instance_count;
    Instance instance = scene.instances.at[index];
    uint number = uses_lod(instance) ? scene.geometries.at[instance.geometry].lod_clusters.at[place.y].cluster : place.y;
    Cluster cluster = scene.geometries.at[instance.geometry].clusters.at[number];
    return Candidate(place.x / candidates.instance_count, index, instance, cluster);
}

// A shadow map has no layers, so there a layered surface is a mask.
uint list_of(Instance instance) {
    return min(scene.materials.at[instance.material].list, candidates.is_shadow_pass != 0 ? LIST_MASKED : LIST_LAYERED);
}

// What a visible candidate takes up: a slot, then chunks in each list.
uvec4 slots_and_chunks(Candidate candidate) {
    uint list = list_of(candidate.instance);
    uint chunks = div_ceil(candidate.cluster.triangle_count, CHUNK_TRIANGLES);
    return uvec4(1, uvec3(equal(uvec3(list), uvec3(0, 1, 2))) * chunks);
}
