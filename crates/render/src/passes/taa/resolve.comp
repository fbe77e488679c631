#version 460
// Blends a frame with its reprojected history: Karis, "High Quality
// Temporal Supersampling", 2014, with Salvi's variance clipping.
#include "common/color.glsl"
#include "history.glsl"

PARAMETERS ResolveTemporal {
    uvec2 size;
    // This is the least weight of the current frame. At 1 there is no history.
    float blend_factor;
    // While nothing changes, history is trusted and frames add up to a still.
    uint has_changed;
    uint color;
    uint motion;
    uint previous_color;
    uint previous_motion;
    uint resolved;
    uint linear_sampler;
};

// A Catmull-Rom filter keeps history from blurring as it moves. The middle pair of texels shares a tap.
vec4 sample_history_catmull_rom(vec2 position) {
    vec2 t = fract(position - 0.5), first = floor(position - 0.5) + 0.5;
    vec2 before = -0.5 * t * (1.0 - t) * (1.0 - t), after = -0.5 * t * t * (1.0 - t), middle = 1.0 - before - after;
    mat3x2 weights = mat3x2(before, middle, after);
    mat3x2 taps = mat3x2(first - 1.0, first + t * (0.5 + t * (2.0 - 1.5 * t)) / middle, first + 2.0);
    vec4 sum = vec4(0.0);
    [[unroll]] for (int i = 0; i < 9; i++) {
        vec2 uv = vec2(taps[i % 3].x, taps[i / 3].y) / vec2(size);
        sum += weights[i % 3].x * weights[i / 3].y * compress(sample_layer(previous_color, linear_sampler, uv, gl_WorkGroupID.z, 0.0));
    }
    return sum;
}

vec4 reproject_and_clip(ivec2 pixel, vec4 current) {
    vec2 velocity = dilated_motion(motion, pixel, size), position = vec2(pixel) + 0.5 - velocity;
    if (any(lessThan(position, vec2(0.0))) || any(greaterThan(position, vec2(size)))) return current;
    vec4 sum = vec4(0.0), squares = vec4(0.0), minimum = current, maximum = current;
    [[unroll]] for (int i = 0; i < 9; i++) {
        vec4 c = compress(fetch_layer(color, neighbour(pixel, i, size), gl_WorkGroupID.z));
        sum += c;
        squares += c * c;
        minimum = min(minimum, c);
        maximum = max(maximum, c);
    }
    vec4 mean = sum / 9.0, spread = 1.5 * sqrt(max(squares / 9.0 - mean * mean, 0.0));
    vec4 history = clamp(clamp(sample_history_catmull_rom(position), mean - spread, mean + spread), minimum, maximum);
    // A different motion in the last frame means that this pixel was disoccluded.
    float mismatch = distance(velocity, dilated_motion(previous_motion, ivec2(position), size));
    return mix(history, current, max(blend_factor, saturate(mismatch - 0.25)));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(uvec2(pixel), size))) return;
    vec4 result = compress(fetch_layer(color, pixel, gl_WorkGroupID.z));
    if (blend_factor < 1.0) {
        result = has_changed != 0
            ? reproject_and_clip(pixel, result)
            : mix(compress(fetch_layer(previous_color, pixel, gl_WorkGroupID.z)), result, blend_factor);
    }
    store_layer(resolved, uvec2(pixel), gl_WorkGroupID.z, round_to_half(expand(result)));
}
