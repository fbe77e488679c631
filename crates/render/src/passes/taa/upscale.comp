#version 460
// Temporal upsampling: each output pixel adds up the jittered samples that land near it, over many frames.
// Yang et al., "A Survey of Temporal Antialiasing Techniques", 2020.
#include "common/color.glsl"
#include "history.glsl"

layout(constant_id = 0) const bool HAS_CHANGED = false;

PARAMETERS UpscaleTemporal {
    uvec2 size;
    uvec2 output_size;
    // These take a position in the output to the frame, jitter included.
    vec2 scale;
    vec2 offset;
    // The history counts for at most this weight. At 0 there is none.
    float max_weight;
    uint color;
    uint motion;
    uint previous_motion;
    uint previous_color;
    uint previous_weights;
    uint resolved;
    uint weights;
    uint linear_sampler;
    uint padding;
};

// The filter is a Gaussian with the spread of a pixel's box.
const float SIGMA = 0.29;
// The frame's own enlargement counts for this much, which fills the pixels that no sample has reached.
const float ENLARGEMENT_WEIGHT = 0.02;

// History is resampled dozens of times before new samples replace it, and Catmull-Rom would blur and shift its detail.
// This is Lagrange interpolation over 6 × 6 texels. The middle pair shares a tap, and the faint corners are left out.
vec4 sample_history_quintic(vec2 position) {
    vec2 t = fract(position - 0.5), first = floor(position - 0.5) + 0.5, weights[6];
    [[unroll]] for (int i = 0; i < 6; i++) {
        weights[i] = vec2(1.0);
        [[unroll]] for (int j = 0; j < 6; j++) if (j != i) weights[i] *= (t - float(j - 2)) * (1.0 / float(i - j));
    }
    vec2 shares[5] = vec2[](weights[0], weights[1], weights[2] + weights[3], weights[4], weights[5]);
    vec2 taps[5] = vec2[](first - 2.0, first - 1.0, first + weights[3] / shares[2], first + 2.0, first + 3.0);
    vec4 sum = vec4(0.0);
    float total = 0.0;
    [[unroll]] for (int i = 0; i < 25; i++) {
        int x = i % 5, y = i / 5;
        if (abs(x - 2) + abs(y - 2) > 3) continue;
        float share = shares[x].x * shares[y].y;
        sum += share * sample_layer(previous_color, linear_sampler, vec2(taps[x].x, taps[y].y) / vec2(output_size), gl_WorkGroupID.z, 0.0);
        total += share;
    }
    // Compressing each tap would add a bias in every frame, since the sampler blends linear light.
    return compress(max(sum / total, 0.0));
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, output_size))) return;
    uint layer = gl_WorkGroupID.z;
    vec2 center = vec2(pixel) + 0.5, position = center * scale + offset;
    ivec2 nearest = clamp(ivec2(position), ivec2(0), ivec2(size) - 1);

    vec4 sum = vec4(0.0), minimum = vec4(HALF_MAX), maximum = vec4(0.0);
    float total = 0.0;
    [[unroll]] for (int i = 0; i < 9; i++) {
        ivec2 at = neighbour(nearest, i, size);
        vec4 c = compress(fetch_layer(color, at, layer));
        vec2 away = (vec2(at) + 0.5 - position) / scale;
        float weight = exp(-dot(away, away) / (2.0 * SIGMA * SIGMA));
        sum += weight * c;
        total += weight;
        minimum = min(minimum, c);
        maximum = max(maximum, c);
    }

    vec4 history = vec4(0.0);
    float history_weight = 0.0;
    if (max_weight > 0.0 && !HAS_CHANGED) {
        history = compress(fetch_layer(previous_color, ivec2(pixel), layer));
        history_weight = min(fetch_layer(previous_weights, ivec2(pixel), layer).r, max_weight);
    } else if (max_weight > 0.0) {
        vec2 velocity = dilated_motion(motion, nearest, size), before = center - velocity / scale;
        if (all(greaterThanEqual(before, vec2(0.0))) && all(lessThan(before, vec2(output_size)))) {
            vec4 unclamped = sample_history_quintic(before);
            history = clamp(unclamped, minimum, maximum);
            // A different motion in the last frame means that this pixel was disoccluded.
            float mismatch = distance(velocity, dilated_motion(previous_motion, ivec2(position - velocity), size));
            history_weight = min(fetch_layer(previous_weights, ivec2(before), layer).r, max_weight) * saturate(1.25 - mismatch / (1.0 + 0.2 * length(velocity)));
        }
    }
    float filling = ENLARGEMENT_WEIGHT * saturate(1.0 - 2.0 * history_weight);
    sum += history * history_weight + filling * compress(sample_layer(color, linear_sampler, position / vec2(size), layer, 0.0));
    total += history_weight + filling;
    store_layer(resolved, pixel, layer, round_to_half(expand(sum / total)));
    store_layer(weights, pixel, layer, vec4(total));
}
