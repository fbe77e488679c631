// What shows through glass: the opaque image, displaced and blurred. The parameters must hold
// `camera`, `illumination` and `behind`.
#include "common/mip_pyramid.glsl"

// What all the glass in a pixel does to the view through it.
struct Refraction {
    // In pixels, for red, green and blue.
    mat3x2 offsets;
    float roughness;
    vec3 direction;
};

void add_refraction(inout Refraction refraction, Surface s, ShadingPoint point) {
    refraction.roughness = min(length(vec2(refraction.roughness, transmission_roughness(s))), 1.0);
    if (s.thickness == 0.0) return;
    // KHR_materials_dispersion gives 20 over the Abbe number.
    float spread = HAS_FEATURE(FEATURE_DISPERSION) ? (s.ior - 1.0) * s.dispersion / 40.0 : 0.0;
    vec2 entry = project(camera.view, vec4(point.position, 1.0));
    [[unroll]] for (int channel = 0; channel < 3; channel++) {
        vec3 inside = refract(-point.to_eye, s.normal, 1.0 / max(s.ior + (channel - 1) * spread, 1.0));
        refraction.offsets[channel] += project(camera.view, vec4(point.position + inside * s.thickness, 1.0)) - entry;
        if (channel == 1) refraction.direction = normalize(refraction.direction + inside + point.to_eye);
    }
}

vec4 sample_background(uvec2 pixel, vec2 offset, float roughness) {
    vec2 size = vec2(camera.view.size), position = vec2(pixel) + 0.5 + offset;
    // A screen has no distance to what is behind the glass, so the blur is a share of the image:
    // none when smooth, and doubling with each tenth of roughness up to the whole.
    float width = (exp2(10.0 * roughness) - 1.0) / 1024.0, pixels = width * camera.image_size.y;
    vec4 near = sample_level(behind.opaque, illumination.linear_sampler, position / size, 0.0);
    if (pixels > 0.0) {
        near = mix(near, sample_blurred(behind.pyramid, illumination.linear_sampler, position / size, pixels / size.y), saturate(pixels / 2.0));
    }
    if (behind.overview == NONE) return near;
    // Only what lies within a tile's margin is the same in the next tile.
    float beyond = saturate(2.0 * (length(offset) + 4.0 * pixels) / behind.margin - 1.0);
    vec2 uv = (position + vec2(camera.crop_origin)) / vec2(camera.image_size);
    return mix(near, sample_blurred(behind.overview, illumination.linear_sampler, uv, width), beyond);
}

// Premultiplied. Its alpha is below 1 only where there is neither background nor environment to see.
vec4 transmitted_light(Refraction refraction, uvec2 pixel) {
    vec4 background = backdrop_at(behind.backdrop, camera, pixel);
    if (HAS_OPTION(OPTION_ENVIRONMENT) && background.a == 0.0) {
        vec3 light = environment_light(illumination.environment, refraction.direction, refraction.roughness);
        background = vec4(light * illumination.exposure, 1.0);
    }
    vec4 result = vec4(0.0);
    const int channels = HAS_FEATURE(FEATURE_DISPERSION) ? 3 : 1;
    for (int channel = 0; channel < channels; channel++) {
        vec4 opaque = sample_background(pixel, refraction.offsets[channel], refraction.roughness);
        vec4 id_depth = opaque + background * (1.0 - opaque.a);
        if (channel == 0) result = id_depth; else result[channel] = id_depth[channel];
    }
    return result;
}
