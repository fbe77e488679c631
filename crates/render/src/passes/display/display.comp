#version 460
// Tone-maps one sample and adds it to the others. After the last, it lays the mean over the
// background and encodes it. Averaging after the tone map keeps bright edges smooth.
#include "common/display.glsl"
#include "common/mip_pyramid.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(constant_id = 0) const bool HAS_BLOOM = false;
// The picture is linear and premultiplied, and is not tone-mapped.
layout(constant_id = 1) const bool IS_LINEAR = false;
layout(constant_id = 2) const bool HAS_SPLATS = false;

PARAMETERS Display {
    ViewBatch views;
    DisplayTransform transform;
    Picture picture;
    // The sums of the earlier samples. They are unused if there is only one.
    Colors sums;
    SplatLayer splats;
    uint sample_index;
    uint sample_count;
    uint color;
    // A mip pyramid of the whole image.
    uint bloom;
    uint linear_sampler;
    // Each holds premultiplied sRGB levels, or is NONE. The text is one 2D image for all views.
    uint overlay;
    uint text;
    uint padding;
};

// The lens scatters this fraction of all light, evenly over blurs that double in width.
const float BLOOM_STRENGTH = 0.06;
const float NARROWEST_BLOOM = 1.0 / 192.0;
const int BLOOM_LEVELS = 5;

vec3 apply_curve(vec3 light) {
    return IS_LINEAR ? light : tone_map(transform.curve, light, transform.headroom);
}

vec3 bloom_at(View view, vec2 image_pixel) {
    // The first and last level share one weight, so that the glow is the same at every size.
    float first = log2(NARROWEST_BLOOM * textureSize(sampled_arrays[bloom], 0).y);
    vec2 uv = (image_pixel + 0.5) / vec2(view.image_size);
    vec3 sum = vec3(0.0);
    for (int i = 0; i <= BLOOM_LEVELS; i++) {
        float weight = i == 0 ? 1.0 - fract(first) : i == BLOOM_LEVELS ? fract(first) : 1.0;
        sum += weight * sample_bicubic(bloom, linear_sampler, uv, view.layer, int(floor(first)) + i).rgb;
    }
    return sum * (BLOOM_STRENGTH / BLOOM_LEVELS);
}

vec4 tone_map_sample(View view, vec4 light, vec2 image_pixel) {
    vec3 straight = light.a > 0.0 ? light.rgb / light.a : vec3(0.0);
    if (!HAS_BLOOM) return vec4(IS_LINEAR ? light.rgb : apply_curve(straight) * light.a, light.a);
    // The glow adds to a backdrop. Over a transparent one it is as opaque as it is bright.
    vec3 glow = bloom_at(view, image_pixel), glare = apply_curve(glow);
    vec4 background = vec4(glare, saturate(max_component(glare)) * (1.0 - transform.backdrop.top.a));
    return mix(background, vec4(apply_curve(straight * (1.0 - BLOOM_STRENGTH) + glow), 1.0), light.a);
}

// Splats are blended with what is behind them as it is displayed, in the space that they were trained in.
vec4 composite_splats(View view, vec4 light, vec4 front, uvec2 pixel, vec2 image_pixel) {
    // Two shares that fill a pixel may fall short of 1 by their rounding.
    float alpha = light.a > 0.0 && light.a + front.a > 0.997 ? 1.0 : saturate(light.a / max(1.0 - front.a, 1e-4));
    vec4 behind = tone_map_sample(view, vec4(light.a > 0.0 ? light.rgb * (alpha / light.a) : vec3(0.0), alpha), image_pixel);
    behind += backdrop_at(transform.backdrop, view, pixel) * (1.0 - behind.a);
    if (behind.a > 0.0) behind.rgb = splat_from_linear(splats, behind.rgb / behind.a) * behind.a;
    vec4 both = front + behind * saturate(1.0 - front.a);
    vec3 straight = linear_from_splat(splats, both.rgb / both.a);
    if (HAS_BLOOM) straight += apply_curve(bloom_at(view, image_pixel)) * front.a;
    return vec4(IS_LINEAR ? straight : min(straight, transform.headroom), 1.0) * saturate(both.a);
}

vec4 composite_overlay(vec4 levels, ivec2 pixel, uint layer) {
    vec4 top = overlay == NONE ? vec4(0.0) : fetch_layer(overlay, pixel, layer);
    if (text != NONE) {
        vec4 glyphs = fetch(text, pixel);
        top = glyphs + top * (1.0 - glyphs.a);
    }
    if (top.a == 0.0) return levels;
    vec4 both = top + vec4(levels.rgb, 1.0) * levels.a * (1.0 - top.a);
    return vec4(both.rgb / both.a, both.a);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    vec2 image_pixel = vec2(ivec2(pixel) + view.crop_origin);
    vec4 light = fetch_layer(color, ivec2(pixel), view.layer), front = HAS_SPLATS ? fetch_layer(splats.color, ivec2(pixel), view.layer) : vec4(0.0);
    vec4 sum = front.a > 0.0 ? composite_splats(view, light, front, pixel, image_pixel) : tone_map_sample(view, light, image_pixel);

    uint index = pixel_index(view, pixel);
    if (sample_index > 0) sum += sums.at[index];
    if (sample_index + 1 < sample_count) {
        sums.at[index] = sum;
        return;
    }
    vec4 mean = sum / sample_count;
    if (mean.a < 1.0) mean += backdrop_at(transform.backdrop, view, pixel) * (1.0 - mean.a);
    if (!IS_LINEAR) {
        store_levels(picture, view, pixel, composite_overlay(encode(transform, mean, image_pixel), ivec2(pixel), view.layer));
    } else if (picture.image != NONE) {
        store_layer(picture.image, pixel, view.layer, mean);
    } else {
        Colors(picture.plane).at[index] = mean;
    }
}
