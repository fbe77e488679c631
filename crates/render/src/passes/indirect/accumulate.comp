#version 460
// Adds the new samples to each pixel's history, and estimates the noise that is left: Schied et al.,
// "Spatiotemporal Variance-Guided Filtering", 2017.
#include "common/color.glsl"
#include "g_buffer.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(constant_id = 0) const bool HAS_SPECULAR = false;
// Without motion, each pixel's history is its own.
layout(constant_id = 1) const bool HAS_MOTION = false;

// These array images hold one kind of light. Each is left out where there is none.
struct Signal {
    uint samples;
    // These hold the mean, and how many samples that counts for.
    uint previous_mean;
    uint mean;
    // This takes the mean with its standard deviation.
    uint noisy;
};

PARAMETERS AccumulateLight {
    ViewBatch views;
    ViewBatch previous_views;
    GBuffer g_buffer;
    WordPairs previous_surfaces;
    WordPairs reprojection;
    Words retention;
    SamplePattern pattern;
    Signal diffuse;
    Signal specular;
    // These hold the root mean square of the luminance of both kinds.
    uint previous_moments;
    uint moments;
    // The history counts for at most this many samples, and for the second number in a mirror. At 0 there is none.
    vec2 max_samples;
};

// A neighbour's sample counts for this much in a pixel that was not traced.
const float BORROWED_WEIGHT = 0.06;

// A mean of samples.
struct Estimate {
    vec3 mean;
    float mean_square;
    float weight;
};

// Returns this frame's sample for a pixel: its own, or a blend of those around it. `distance` is the length of its ray.
Estimate new_sample(View view, ivec2 pixel, FilterCenter center, bool is_specular, out float distance) {
    uint image = is_specular ? specular.samples : diffuse.samples;
    int stride = int(pattern.stride);
    ivec2 shifted = pixel + stride - ivec2(pattern.phase), first = shifted / stride - 1;
    bvec2 is_between = notEqual(shifted % stride, ivec2(0));
    vec4 sum = vec4(0.0);
    float total = 0.0, best = 0.0;
    for (int y = 0; y <= int(is_between.y); y++) {
        for (int x = 0; x <= int(is_between.x); x++) {
            ivec2 cell = first + ivec2(x, y), at = traced_pixel(pattern, cell);
            GSurface tap = surface_in(g_buffer.surfaces, view, at);
            if (is_specular ? !is_glossy(tap) : max(tap.code, CODE_MATTE) != max(center.surface.code, CODE_MATTE)) continue;
            // A poor neighbour is better than none.
            float weight = max(geometry_weight(center, view, tap, at, 1.0) * (is_specular ? lobe_weight(center.surface, tap, 0.1) : 1.0), 1e-3);
            sum += weight * fetch_layer(image, cell, view.layer);
            total += weight;
            best = max(best, weight);
        }
    }
    if (total > 0.0) sum /= total;
    distance = sum.a;
    return Estimate(sum.rgb, square(luminance(sum.rgb)), any(is_between) ? BORROWED_WEIGHT * best : 1.0);
}

// Returns the history around a `position` of the last frame, from the pixels that showed the same surface.
Estimate history_at(View previous_view, vec2 position, FilterCenter before, bool is_specular) {
    vec2 fraction = fract(position - 0.5);
    ivec2 first = ivec2(floor(position - 0.5));
    vec4 sum = vec4(0.0);
    float squares = 0.0, total = 0.0;
    // The four nearest pixels come first. Jitter moves edges, so the ring around the nearest is tried if they fail.
    for (int i = 0; i < 13 && (i < 4 || total < 0.01); i++) {
        ivec2 corner = ivec2(i & 1, i >> 1), at = i < 4 ? first + corner : ivec2(floor(position)) + ivec2((i - 4) % 3, (i - 4) / 3) - 1;
        vec2 shares = i < 4 ? mix(1.0 - fraction, fraction, vec2(corner)) : vec2(1.0);
        if (shares.x * shares.y < 1e-3) continue;
        GSurface tap = surface_in(previous_surfaces, previous_view, at);
        float weight = shares.x * shares.y * geometry_weight(before, previous_view, tap, at, 1.5);
        if (is_specular) weight *= lobe_weight(before.surface, tap, 0.25);
        if (!(weight > 0.0)) continue;
        sum += weight * fetch_layer(is_specular ? specular.previous_mean : diffuse.previous_mean, at, previous_view.layer);
        squares += weight * square(fetch_layer(previous_moments, at, previous_view.layer)[int(is_specular)]);
        total += weight;
    }
    return total > 0.0 ? Estimate(sum.rgb / total, squares / total, sum.a / total) : Estimate(vec3(0.0), 0.0, 0.0);
}

// A mirror's picture moves as its virtual image does. Returns how far that is from the surface's own place in the last frame.
vec2 parallax_of_reflection(View view, View previous_view, ivec2 pixel, FilterCenter center, float distance) {
    // A curved or rough mirror brings the image close to its surface.
    float bend = 2.0;
    [[unroll]] for (int side = -1; side <= 1; side += 2) {
        bend = min(bend, length(center.surface.normal - surface_in(g_buffer.surfaces, view, pixel + side).normal));
    }
    distance *= center.footprint * view.image_size.y * saturate(1.0 - 2.0 * roughness_of(center.surface));
    distance /= 1.0 + 1.5 * distance * bend / center.footprint;
    vec3 position = center.position + (view.eye - previous_view.eye), image = position - direction_to_eye(view, center.position) * distance;
    return project(previous_view, vec4(image, 1.0)) - project(previous_view, vec4(position, 1.0));
}

// Returns the root mean square of the luminance.
float accumulate(View view, ivec2 pixel, FilterCenter center, bool is_specular) {
    float distance;
    Estimate now = new_sample(view, pixel, center, is_specular, distance), past = Estimate(vec3(0.0), 0.0, 0.0);
    float limit = is_specular ? mix(max_samples.y, max_samples.x, saturate(2.0 * roughness_of(center.surface))) : max_samples.x;
    if (limit > 0.0) {
        View previous_view = view_at(previous_views, view.layer);
        vec2 position = vec2(pixel) + 0.5;
        FilterCenter before = center;
        if (HAS_MOTION) {
            uvec2 motion = reprojection.at[pixel_index(view, uvec2(pixel))];
            position += unpackHalf2x16(motion.x);
            before.position = unproject(previous_view, position, uintBitsToFloat(motion.y));
            if (is_specular) position += parallax_of_reflection(view, previous_view, pixel, center, distance);
        }
        past = history_at(previous_view, clamp(position, -4.0, 1e5), before, is_specular);
        past.weight = min(past.weight, limit - now.weight) * uintBitsToFloat(retention.at[0]);
    }
    float count = past.weight + now.weight, blend = count > 0.0 ? now.weight / count : 0.0;
    vec3 mean = mix(past.mean, now.mean, blend);
    float mean_square = mix(past.mean_square, now.mean_square, blend);
    // Few samples cannot show their spread, so it is taken to be as large as they are.
    float variance = max(mean_square - square(luminance(mean)) * saturate(1.0 - 1.0 / max(count, 1.0)), 0.0) / max(count, 0.25);
    Signal signal = is_specular ? specular : diffuse;
    store_layer(signal.mean, uvec2(pixel), view.layer, round_to_half(vec4(mean, count)));
    store_layer(signal.noisy, uvec2(pixel), view.layer, round_to_half(vec4(mean, sqrt(variance))));
    return sqrt(mean_square);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!is_inside(view, uvec2(pixel))) return;
    FilterCenter center = filter_center(g_buffer, view, pixel);
    if (center.surface.code == CODE_NOTHING) return;
    vec4 roots = vec4(accumulate(view, pixel, center, false), 0.0, 0.0, 0.0);
    if (HAS_SPECULAR && is_glossy(center.surface)) roots.y = accumulate(view, pixel, center, true);
    store_layer(moments, uvec2(pixel), view.layer, round_to_half(roots));
}
