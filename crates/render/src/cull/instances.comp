#version 460
// Tests each instance against each view, and counts the clusters of those that pass.

#include "cull.glsl"

PARAMETERS CullInstances {
    SceneTables scene;
    Candidates candidates;
    Views views;
    uint awaits_materials;
    uint padding;
};

uint candidates_of(uint pair) {
    Instance instance = scene.instances.at[pair % candidates.instance_count];
    if (instance.geometry == NONE) return 0;
    if (awaits_materials != 0 && (scene.materials.at[instance.material].flags & MATERIAL_IS_READY) == 0) return 0;
    if (candidates.are_for_shadows != 0 && (scene.geometries.at[instance.geometry].flags & (IS_LINES | IS_POINTS)) != 0) return 0;
    vec4 sphere = scene.geometries.at[instance.geometry].sphere;
    if (!in_frustum(views, pair / candidates.instance_count, instance, sphere)) return 0;
    return scene.geometries.at[instance.geometry].cluster_count;
}

void main() {
    FOR_EACH_GROUP(group, divide_up(candidates.pair_count, CULL_GROUP)) {
        uint pair = group * CULL_GROUP + lane();
        bool exists = pair < candidates.pair_count;
        uvec4 total;
        uint before = sum_before(uvec4(exists ? candidates_of(pair) : 0, 0, 0, 0), total).x;
        if (exists) candidates.before_pair.at[pair] = before;
        if (lane() == 0) candidates.before_group.at[group] = total;
    }
}
