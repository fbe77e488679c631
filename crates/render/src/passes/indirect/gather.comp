#version 460
// Samples the light that reaches each traced pixel, and updates the radiance cache. One dispatch has all of that,
// with the longest paths first, so that the many short ones fill the GPU while it waits for them.
#include "paths.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMETERS GatherLight {
    IndirectPaths paths;
    // Each workgroup that updates the cache writes its sums of the deposited light, of what the cells held, and of
    // the squared differences.
    Colors changes;
    // These workgroups update the cache, at z = 0. There are none if it is 0.
    uvec2 update_groups;
    SamplePattern pattern;
    uint frame_number;
    // Alpha is the length of the first ray, in heights of the view.
    uint diffuse_samples;
    uint specular_samples;
    uint padding;
};

shared vec3 sums[64];

void write_changes() {
    sums[gl_LocalInvocationIndex] = vec3(deposited_and_held, square(deposited_and_held.x - deposited_and_held.y));
    barrier();
    if (gl_LocalInvocationIndex != 0) return;
    vec3 total = vec3(0.0);
    for (uint i = 0; i < 64; i++) total += sums[i];
    changes.at[gl_WorkGroupID.y * update_groups.x + gl_WorkGroupID.x] = vec4(total, 0.0);
}

void main() {
    // Each view has a slice of workgroups for its reflections, and then one for its diffuse light.
    bool has_update = HAS_CACHE && update_groups.x > 0, updates_cache = has_update && gl_WorkGroupID.z == 0;
    uint slice = updates_cache ? 0 : gl_WorkGroupID.z - uint(has_update);
    if (updates_cache && any(greaterThanEqual(gl_WorkGroupID.xy, update_groups))) return;
    View view = view_at(paths.views, slice / 2);
    bool is_specular = slice % 2 == 0;
    uvec2 cell = gl_GlobalInvocationID.xy;
    ivec2 pixel = traced_pixel(pattern, ivec2(cell));
    Sampler rng = sampler_at(pattern, view, cell, uint(is_specular));
    if (updates_cache) {
        rng = Sampler(hash(cell.x + hash(cell.y)), frame_number);
        pixel = ivec2((vec2(cell) + next_2d(rng)) * vec2(view.size) / vec2(update_groups * gl_WorkGroupSize.xy));
    }
    GSurface surface = surface_in(paths.g_buffer.surfaces, view, pixel);
    // What mirrors show needs cells too.
    if (updates_cache) is_specular = is_glossy(surface) && next_2d(rng).x < 0.25;

    if (surface.code <= (is_specular ? MAX_ROUGHNESS_CODE : CODE_MATTE)) {
        Lobe lobe = lobe_at(paths.g_buffer, view, pixel, surface, is_specular, paths.rays.anchor, rng);
        vec4 found = follow_path(paths, view, lobe, updates_cache, rng);
        found.a = min(found.a / (lobe.footprint * view.image_size.y), 1e4);
        if (!updates_cache) store_layer(is_specular ? specular_samples : diffuse_samples, cell, view.layer, found);
    }
    if (updates_cache) write_changes();
}
