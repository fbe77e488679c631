#version 460
// Tone-maps one sample and adds it to the others. After the last, it lays the mean over the
// background and encodes it. Averaging after the tone map keeps bright edges smooth.
#include "common/backdrop.glsl"
#include "tone_map.glsl"
#include "common/mip_pyramid.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(constant_id = 0) const bool HAS_BLOOM = false;
// The picture is linear and premultiplied, and is not tone-mapped.
layout(constant_id = 1) const bool IS_LINEAR = false;

PARAMETERS Display {
    CameraView camera;
    Backdrop backdrop;
    // The sum of the earlier samples. Unused if there is only one.
    Colors sums;
    uint sample_index;
    uint sample_count;
    uint curve;
    uint color;
    uint picture;
    // A pyramid of the whole image.
    uint bloom;
    uint linear_sampler;
    // In levels.
    float dither;
    // Premultiplied sRGB levels, or NONE.
    uint overlay;
    // How many times brighter than white the picture may get.
    float headroom;
};

// The share of all light that the lens scatters, evenly over blurs that double in width.
const float BLOOM_STRENGTH = 0.06;
const float NARROWEST_BLOOM = 1.0 / 192.0;
const int BLOOM_LEVELS = 5;

vec3 shown(vec3 light) {
    return IS_LINEAR ? light : tone_map(curve, light, headroom);
}

vec3 bloom_at(vec2 place) {
    // The first and last level share one place, so that the glow is the same at every size.
    float first = log2(NARROWEST_BLOOM * textureSize(sampled_images[bloom], 0).y);
    vec3 sum = vec3(0.0);
    for (int i = 0; i <= BLOOM_LEVELS; i++) {
        float share = i == 0 ? 1.0 - fract(first) : i == BLOOM_LEVELS ? fract(first) : 1.0;
        sum += share * sample_bicubic(bloom, linear_sampler, (place + 0.5) / vec2(camera.image_size), int(floor(first)) + i).rgb;
    }
    return sum * (BLOOM_STRENGTH / BLOOM_LEVELS);
}

vec4 tone_map_sample(vec4 light, vec2 place) {
    vec3 straight = light.a > 0.0 ? light.rgb / light.a : vec3(0.0);
    if (!HAS_BLOOM) return vec4(IS_LINEAR ? light.rgb : shown(straight) * light.a, light.a);
    // The glow adds to a backdrop. With none it is a veil, which is as opaque as it is bright.
    vec3 glow = bloom_at(place), veil = shown(glow);
    return mix(vec4(veil, saturate(max_component(veil)) * (1.0 - backdrop.top.a)), vec4(shown(straight * (1.0 - BLOOM_STRENGTH) + glow), 1.0), light.a);
}

vec4 encode(vec4 light, vec2 place) {
    // Jimenez, "Next Generation Post Processing in Call of Duty: Advanced Warfare", 2014.
    float noise = 2.0 * fract(52.9829189 * fract(dot(place, vec2(0.06711056, 0.00583715)))) - 1.0;
    vec3 straight = light.a > 0.0 ? light.rgb / light.a : vec3(0.0);
    vec3 levels = srgb_from_linear(straight);
    return vec4(headroom > 1.0 ? levels : round(levels * 255.0 + noise * dither) / 255.0, light.a);
}

vec4 below_overlay(vec4 levels, uvec2 pixel) {
    vec4 top = overlay == NONE ? vec4(0.0) : fetch(overlay, ivec2(pixel));
    if (top.a == 0.0) return levels;
    vec4 both = top + vec4(levels.rgb, 1.0) * levels.a * (1.0 - top.a);
    return vec4(both.rgb / both.a, both.a);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, camera.view.size))) return;
    vec2 place = vec2(ivec2(pixel) + camera.crop_origin);
    vec4 sum = tone_map_sample(fetch(color, ivec2(pixel)), place);

    uint index = pixel.y * camera.view.size.x + pixel.x;
    if (sample_index > 0) sum += sums.at[index];
    if (sample_index + 1 < sample_count) {
        sums.at[index] = sum;
        return;
    }
    vec4 mean = sum / sample_count;
    if (mean.a < 1.0) mean += backdrop_at(backdrop, camera, pixel) * (1.0 - mean.a);
    store(picture, pixel, IS_LINEAR ? mean : below_overlay(encode(mean, place), pixel));
}
