// Reads one layer of an array image at any blur, from its mip pyramid.
#include "prelude.glsl"

// A cubic B-spline in four taps: Sigg and Hadwiger, "Fast Third-Order Texture Filtering", 2005.
vec4 sample_bicubic(uint pyramid, uint linear_sampler, vec2 uv, uint layer, int level) {
    level = clamp(level, 0, textureQueryLevels(sampled_arrays[pyramid]) - 1);
    vec2 size = vec2(max(textureSize(sampled_arrays[pyramid], 0).xy >> level, 1));
    vec2 position = uv * size - 0.5, t = fract(position), s = 1.0 - t;
    vec2 first = s * s * s / 6.0, second = 2.0 / 3.0 - t * t * (1.0 - t / 2.0), last = t * t * t / 6.0;
    vec2 right_weight = 1.0 - first - second;
    vec2 left = (floor(position) + 0.5 - first / (first + second)) / size;
    vec2 right = (floor(position) + 1.5 + last / right_weight) / size;
    vec4 top = mix(
        sample_layer(pyramid, linear_sampler, left, layer, level),
        sample_layer(pyramid, linear_sampler, vec2(right.x, left.y), layer, level), right_weight.x);
    vec4 bottom = mix(
        sample_layer(pyramid, linear_sampler, vec2(left.x, right.y), layer, level),
        sample_layer(pyramid, linear_sampler, right, layer, level), right_weight.x);
    return mix(top, bottom, right_weight.y);
}

// The blur's `width` is a fraction of the image's height.
vec4 sample_blurred(uint pyramid, uint linear_sampler, vec2 uv, uint layer, float width) {
    float level = log2(max(width * textureSize(sampled_arrays[pyramid], 0).y, 1.0));
    return mix(
        sample_bicubic(pyramid, linear_sampler, uv, layer, int(level)),
        sample_bicubic(pyramid, linear_sampler, uv, layer, int(level) + 1), fract(level));
}
