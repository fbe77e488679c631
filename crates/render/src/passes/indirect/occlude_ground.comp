#version 460
// Finds the fraction of the environment's light that the scene takes from the ground.
#include "first_bounce.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMETERS OccludeGround {
    ViewBatch views;
    RayScene rays;
    GBuffer g_buffer;
    ListSizesPointer list_sizes;
    SamplePattern pattern;
    uint samples;
    uint padding;
};

// A still has few frames to add up, and a plain ground shows any noise, so each takes this many samples.
const uint STILL_SAMPLES = 4;

// Counting what is lost leaves no noise where nothing is.
vec3 sample_lost_light(RayScene scene, Lobe lobe, Sampler rng) {
    ShadowRay aimed = sample_next_event(scene, lobe, false, rng);
    vec3 direction = sample_lobe(lobe, next_2d(rng)), lost = vec3(0.0);
    ShadowRay found = ShadowRay(Ray(lobe.origin, direction, INFINITE_DISTANCE), environment_in_lobe(scene, direction, lobe_pdf(lobe, direction)), false);
    [[dont_unroll]] for (int i = 0; i < 2; i++) {
        ShadowRay light = i == 0 ? found : aimed;
        light.passes_glass = true;
        lost += light.light - unoccluded(scene, light, rng);
    }
    return lost;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 cell = gl_GlobalInvocationID.xy;
    ivec2 pixel = traced_pixel(pattern, ivec2(cell));
    GSurface surface = surface_in(g_buffer.surfaces, view, pixel);
    if (surface.code != CODE_GROUND) return;
    RayScene scene = scene_of(rays, view);
    Sampler rng = sampler_at(pattern, view, cell, 0);
    Lobe lobe = lobe_at(g_buffer, view, pixel, surface, false, scene.anchor, rng);
    uint count = pattern.stride == 1 ? STILL_SAMPLES : 1;
    vec3 lost = vec3(0.0);
    [[dont_unroll]] for (uint i = 0; i < count; i++) lost += sample_lost_light(scene, lobe, Sampler(rng.seed, rng.index * count + i)) / count;
    float total = luminance(diffuse_environment_light(scene.environment, surface.normal));
    store_layer(samples, cell, view.layer, vec4(vec3(total > 0.0 ? min(luminance(finite_or_black(lost)) / total, HALF_MAX) : 0.0), 0.0));
    atomicAdd(list_sizes.value.rays, ray_count);
}
