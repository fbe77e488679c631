#version 460
// Blends a frame with the earlier ones, where they still show the same thing: Karis, "High Quality
// Temporal Supersampling", 2014, with Salvi's variance clipping.
#include "prelude.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS ResolveTemporal {
    uvec2 size;
    // The least that this frame counts. At 1 there is no history.
    float blend_factor;
    // While nothing changes, history is trusted and frames add up to a still.
    uint has_changed;
    uint color;
    uint vectors;
    uint previous_color;
    uint previous_vectors;
    uint resolved;
    uint linear_sampler;
};

// Blending in this space keeps one bright sample from swamping the others.
vec4 compress(vec4 c) {
    return vec4(c.rgb / (1.0 + max_component(c.rgb)), c.a);
}

vec4 expand(vec4 c) {
    return vec4(c.rgb / max(1.0 - max_component(c.rgb), 1.0 / HALF_MAX), c.a);
}

ivec2 neighbour(ivec2 pixel, int i) {
    return clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), ivec2(size) - 1);
}

// An edge belongs to what is in front of it.
vec2 dilated_motion(uint image, ivec2 pixel) {
    vec3 nearest = fetch_layer(image, neighbour(pixel, 4), gl_WorkGroupID.z).xyz;
    [[unroll]] for (int i = 0; i < 9; i++) {
        vec3 other = fetch_layer(image, neighbour(pixel, i), gl_WorkGroupID.z).xyz;
        if (other.z > nearest.z) nearest = other;
    }
    return nearest.xy;
}

// Catmull-Rom, so that history does not blur as it moves. The middle pair of texels shares a tap.
vec4 sample_history_catmull_rom(vec2 position) {
    vec2 t = fract(position - 0.5), first = floor(position - 0.5) + 0.5;
    vec2 before = -0.5 * t * (1.0 - t) * (1.0 - t), after = -0.5 * t * t * (1.0 - t), middle = 1.0 - before - after;
    mat3x2 weights = mat3x2(before, middle, after);
    mat3x2 places = mat3x2(first - 1.0, first + t * (0.5 + t * (2.0 - 1.5 * t)) / middle, first + 2.0);
    vec4 sum = vec4(0.0);
    [[unroll]] for (int i = 0; i < 9; i++) {
        vec2 uv = vec2(places[i % 3].x, places[i / 3].y) / vec2(size);
        sum += weights[i % 3].x * weights[i / 3].y * compress(sample_layer(previous_color, linear_sampler, uv, gl_WorkGroupID.z, 0.0));
    }
    return sum;
}

vec4 reproject_and_clip(ivec2 pixel, vec4 current) {
    vec2 vector = dilated_motion(vectors, pixel), position = vec2(pixel) + 0.5 - vector;
    if (any(lessThan(position, vec2(0.0))) || any(greaterThan(position, vec2(size)))) return current;
    vec4 sum = vec4(0.0), squares = vec4(0.0), least = current, most = current;
    [[unroll]] for (int i = 0; i < 9; i++) {
        vec4 c = compress(fetch_layer(color, neighbour(pixel, i), gl_WorkGroupID.z));
        sum += c;
        squares += c * c;
        least = min(least, c);
        most = max(most, c);
    }
    vec4 mean = sum / 9.0, spread = 1.5 * sqrt(max(squares / 9.0 - mean * mean, 0.0));
    vec4 history = clamp(clamp(sample_history_catmull_rom(position), mean - spread, mean + spread), least, most);
    // What moved otherwise was something else, which has now uncovered this pixel.
    float mismatch = distance(vector, dilated_motion(previous_vectors, ivec2(position)));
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
    store_layer(resolved, uvec2(pixel), gl_WorkGroupID.z, expand(result));
}
