// Screen-space refraction: what shows through glass is the image behind it, displaced and blurred.
#include "common/backdrop.glsl"
#include "common/mip_pyramid.glsl"
#include "lighting/radiance.glsl"

// What lies behind the layers that a pass shades.
struct BehindLayers {
    Backdrop backdrop;
    uint color;
    uint pyramid;
    // For a tile, this is a pyramid of the whole image. Otherwise it is NONE.
    uint overview;
    uint linear_sampler;
    float tile_margin;
    uint padding;
};

// What all the glass in a pixel does to the view through it.
struct Refraction {
    // The offsets are in pixels, for red, green and blue.
    mat3x2 offsets;
    float roughness;
};

void add_refraction(inout Refraction refraction, View view, Surface s, ShadingPoint point) {
    refraction.roughness = min(length(vec2(refraction.roughness, transmission_roughness(s))), 1.0);
    if (s.thickness == 0.0) return;
    // KHR_materials_dispersion gives 20 over the Abbe number.
    float spread = HAS_FEATURE(FEATURE_DISPERSION) ? (s.ior - 1.0) * s.dispersion / 40.0 : 0.0;
    vec2 entry = project(view, vec4(point.position, 1.0));
    [[unroll]] for (int channel = 0; channel < 3; channel++) {
        vec3 inside = refract(-point.to_eye, s.normal, 1.0 / max(s.ior + (channel - 1) * spread, 1.0));
        refraction.offsets[channel] += project(view, vec4(point.position + inside * s.thickness, 1.0)) - entry;
    }
}

vec4 sample_background(BehindLayers behind, View view, uvec2 pixel, vec2 offset, float roughness) {
    vec2 size = vec2(view.size), position = vec2(pixel) + 0.5 + offset;
    // A screen has no distance to what is behind the glass, so the blur is a fraction of the image:
    // none when smooth, and doubling with each tenth of roughness up to the whole.
    float width = (exp2(10.0 * roughness) - 1.0) / 1024.0, pixels = width * view.image_size.y;
    vec4 near = sample_layer(behind.color, behind.linear_sampler, position / size, view.layer, 0.0);
    if (pixels > 0.0) {
        vec4 blurred = sample_blurred(behind.pyramid, behind.linear_sampler, position / size, view.layer, pixels / size.y);
        near = mix(near, blurred, saturate(pixels / 2.0));
    }
    if (behind.overview == NONE) return near;
    // Only what lies within a tile's margin is the same in the next tile.
    float beyond = saturate(2.0 * (length(offset) + 4.0 * pixels) / behind.tile_margin - 1.0);
    vec2 uv = (position + vec2(view.crop_origin)) / vec2(view.image_size);
    return mix(near, sample_blurred(behind.overview, behind.linear_sampler, uv, view.layer, width), beyond);
}

// The result is premultiplied. Its alpha is below 1 only over a transparent background.
vec4 transmitted_light(BehindLayers behind, View view, Refraction refraction, uvec2 pixel) {
    vec4 background = backdrop_at(behind.backdrop, view, pixel);
    vec4 result = vec4(0.0);
    const int channels = HAS_FEATURE(FEATURE_DISPERSION) ? 3 : 1;
    for (int channel = 0; channel < channels; channel++) {
        vec4 surfaces = sample_background(behind, view, pixel, refraction.offsets[channel], refraction.roughness);
        vec4 light = surfaces + background * (1.0 - surfaces.a);
        if (channel == 0) result = light; else result[channel] = light[channel];
    }
    return result;
}
