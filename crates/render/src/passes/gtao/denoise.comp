#version 460
// Averages occlusion over the pattern of search directions, with a bilateral filter that keeps edges.
#include "gtao.glsl"

PARAMETERS DenoiseOcclusion {
    ViewBatch views;
    // Red is the ambient visibility, and green the distance.
    uint noisy;
    uint denoised;
};

vec2 fetch_noisy(View view, ivec2 pixel) {
    return fetch_layer(noisy, clamp_to_view(view, pixel), view.layer).rg;
}

float gentler_slope(View view, ivec2 pixel, ivec2 step, float here) {
    float ahead = fetch_noisy(view, pixel + step).g - here, behind = here - fetch_noisy(view, pixel - step).g;
    return abs(ahead) < abs(behind) ? ahead : behind;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!is_inside(view, uvec2(pixel))) return;
    float here = fetch_noisy(view, pixel).g;
    vec2 slope = vec2(gentler_slope(view, pixel, ivec2(1, 0), here), gentler_slope(view, pixel, ivec2(0, 1), here));
    float tolerance = 6.0 * footprint_at(view, here);
    vec2 sum = vec2(0.0);
    for (int y = -PATTERN / 2; y <= PATTERN / 2; y++) {
        [[unroll]] for (int x = -PATTERN / 2; x <= PATTERN / 2; x++) {
            ivec2 offset = ivec2(x, y);
            // The first and last of a row are the same cell of the pattern, and share its weight.
            vec2 kernel = min(PATTERN / 2 + 0.5 - abs(vec2(offset)), 1.0);
            vec2 tap = fetch_noisy(view, pixel + offset);
            float off_plane = abs(tap.g - here - dot(slope, vec2(offset)));
            float weight = kernel.x * kernel.y * saturate(2.0 - off_plane / tolerance);
            sum += weight * vec2(tap.r, 1.0);
        }
    }
    store_layer(denoised, uvec2(pixel), view.layer, vec4(sum.x / sum.y));
}
