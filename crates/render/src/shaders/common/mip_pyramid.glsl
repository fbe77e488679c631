// Reads an image at any blur from its pyramid.
#include "prelude.glsl"

// A cubic B-spline in four taps: Sigg and Hadwiger, "Fast Third-Order Texture Filtering", 2005.
vec4 sample_bicubic(uint pyramid, uint linear_sampler, vec2 uv, int level) {
    level = clamp(level, 0, textureQueryLevels(sampled_images[pyramid]) - 1);
    vec2 size = vec2(max(textureSize(sampled_images[pyramid], 0) >> level, 1));
    vec2 position = uv * size - 0.5, t = fract(position), s = 1.0 - t;
    vec2 first = s * s * s / 6.0, second = 2.0 / 3.0 - t * t * (1.0 - t / 2.0), last = t * t * t / 6.0;
    vec2 right_share = 1.0 - first - second;
    vec2 left = (floor(position) + 0.5 - first / (first + second)) / size;
    vec2 right = (floor(position) + 1.5 + last / right_share) / size;
    return mix(
        mix(sample_level(pyramid, linear_sampler, left, level), sample_level(pyramid, linear_sampler, vec2(right.x, left.y), level), right_share.x),
        mix(sample_level(pyramid, linear_sampler, vec2(left.x, right.y), level), sample_level(pyramid, linear_sampler, right, level), right_share.x),
        right_share.y);
}

// `width` is a share of the image's height.
vec4 sample_blurred(uint pyramid, uint linear_sampler, vec2 uv, float width) {
    float level = log2(max(width * textureSize(sampled_images[pyramid], 0).y, 1.0));
    return mix(sample_bicubic(pyramid, linear_sampler, uv, int(level)), sample_bicubic(pyramid, linear_sampler, uv, int(level) + 1), fract(level));
}
