#version 460
// One level of an edge-avoiding à-trous filter: Dammertz et al., 2010. Light that differs by no more than its
// noise has full weight from both sides, so the filter loses no energy.
#include "common/color.glsl"
#include "g_buffer.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(constant_id = 0) const bool HAS_SPECULAR = false;
// The last level writes every pixel, and gives matte surfaces their diffuse light as their reflection.
layout(constant_id = 1) const bool IS_LAST = false;

PARAMETERS FilterLight {
    ViewBatch views;
    GBuffer g_buffer;
    // These hold light, and the standard deviation of its luminance.
    uint diffuse;
    uint specular;
    uint filtered_diffuse;
    uint filtered_specular;
    int step;
    uint padding;
};

// Two pixels count as alike while their difference squared is below this many times its variance.
const float MAX_NOISE_RATIO = 6.0;
// This is the kernel's weight at each side, along one axis.
const float SIDE_WEIGHT = 0.75;

// The sums of light, of its variance and of the weights.
struct Sums {
    vec4 light;
    float weight;
};

Sums start_sums(vec4 center) {
    return Sums(vec4(center.rgb, square(center.a)), 1.0);
}

void add_tap(inout Sums sums, vec4 center, vec4 tap, float weight) {
    weight *= saturate(2.0 - square(luminance(tap.rgb - center.rgb)) / (MAX_NOISE_RATIO * (square(center.a) + square(tap.a)) + 1e-20));
    sums.light += weight * vec4(tap.rgb, weight * square(tap.a));
    sums.weight += weight;
}

vec4 mean_of(Sums sums) {
    return round_to_half(vec4(sums.light.rgb, sqrt(sums.light.a)) / sums.weight);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!is_inside(view, uvec2(pixel))) return;
    FilterCenter center = filter_center(g_buffer, view, pixel);
    if (center.surface.code == CODE_NOTHING) {
        if (IS_LAST) store_layer(filtered_diffuse, uvec2(pixel), view.layer, vec4(0.0));
        if (IS_LAST && HAS_SPECULAR) store_layer(filtered_specular, uvec2(pixel), view.layer, vec4(0.0));
        return;
    }
    bool has_specular = HAS_SPECULAR && is_glossy(center.surface);
    vec4 own_diffuse = fetch_layer(diffuse, pixel, view.layer), own_specular = has_specular ? fetch_layer(specular, pixel, view.layer) : vec4(0.0);
    Sums diffuse_sums = start_sums(own_diffuse), specular_sums = start_sums(own_specular);
    // A reflection is blurred no further than its lobe blurs it, or than a few pixels.
    float reach = saturate((2.0 + (0.007 + 0.5 * square(roughness_of(center.surface))) * view.image_size.y) / step - 1.0);
    [[unroll]] for (int i = 0; i < 9; i++) {
        if (i == 4) continue;
        ivec2 at = pixel + (ivec2(i % 3, i / 3) - 1) * step;
        GSurface tap = surface_in(g_buffer.surfaces, view, at);
        float weight = geometry_weight(center, view, tap, at, 0.75 + 0.1 * step) * (i % 2 == 0 ? SIDE_WEIGHT * SIDE_WEIGHT : SIDE_WEIGHT);
        if (weight > 0.0) add_tap(diffuse_sums, own_diffuse, fetch_layer(diffuse, at, view.layer), weight);
        weight *= has_specular ? reach * lobe_weight(center.surface, tap, 0.08) : 0.0;
        if (weight > 0.0) add_tap(specular_sums, own_specular, fetch_layer(specular, at, view.layer), weight);
    }
    store_layer(filtered_diffuse, uvec2(pixel), view.layer, mean_of(diffuse_sums));
    if (has_specular || (IS_LAST && HAS_SPECULAR)) store_layer(filtered_specular, uvec2(pixel), view.layer, mean_of(has_specular ? specular_sums : diffuse_sums));
}
