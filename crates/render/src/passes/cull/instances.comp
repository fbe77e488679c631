#version 460
// Tests each instance against each view, and counts the candidates of those that pass.

#include "cull.glsl"
#include "depth_pyramid.glsl"

PARAMETERS CullInstances {
    DepthPyramid depth_pyramid;
    SceneTables scene;
    Candidates candidates;
    Views views;
    uint awaits_materials;
    uint padding;
};

#include "lod.glsl"

uint candidates_of(uint pair) {
    uint view = pair / candidates.instance_count;
    Instance instance = scene.instances.at[pair % candidates.instance_count];
    if (instance.geometry == NONE) return 0;
    if (awaits_materials != 0 && (scene.materials.at[instance.material].flags & MATERIAL_IS_READY) == 0) return 0;
    if (candidates.is_shadow_pass != 0 && (scene.geometries.at[instance.geometry].flags & (IS_LINES | IS_POINTS)) != 0) return 0;
    vec4 sphere = scene.geometries.at[instance.geometry].sphere;
    if (!in_frustum(views, view, instance, sphere)) return 0;
    if (is_occluded(depth_pyramid, instance, vec4(sphere.xyz, 0.0), scene.geometries.at[instance.geometry].half_size)) return 0;
    return candidate_count(instance, view);
}

void main() {
    FOR_EACH_GROUP(group, div_ceil(candidates.pair_count, CULL_GROUP)) {
        uint pair = group * CULL_GROUP + scan_index();
        bool exists = pair < candidates.pair_count;
        uint count = exists ? candidates_of(pair) : 0;
        uvec4 total;
        uint before = workgroup_exclusive_scan(uvec4(count, 0, 0, 0), total).x;
        if (exists) candidates.offsets.pair_offsets.at[pair] = before | (count > 0 ? HAS_CANDIDATES : 0);
        if (scan_index() == 0) candidates.offsets.group_offsets.at[group] = total;
    }
}
