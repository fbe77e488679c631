#version 460
// Averages occlusion over the pattern of search directions, but not across edges.
#include "gtao.glsl"

PARAMETERS DenoiseOcclusion {
    CameraView camera;
    uint distances;
    uint noisy;
    uint smoothed;
};

float distance_at(ivec2 pixel) {
    return fetch(distances, clamp(pixel, ivec2(0), ivec2(camera.view.size) - 1)).r;
}

float gentler_slope(ivec2 pixel, ivec2 step, float here) {
    float ahead = distance_at(pixel + step) - here, behind = here - distance_at(pixel - step);
    return abs(ahead) < abs(behind) ? ahead : behind;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), last = ivec2(camera.view.size) - 1;
    if (any(greaterThan(pixel, last))) return;
    float here = distance_at(pixel);
    vec2 slope = vec2(gentler_slope(pixel, ivec2(1, 0), here), gentler_slope(pixel, ivec2(0, 1), here));
    float tolerance = 6.0 * camera.view.pixel_width * (is_orthographic(camera) ? 1.0 : here);
    vec2 sum = vec2(0.0);
    for (int y = -PATTERN / 2; y <= PATTERN / 2; y++) {
        [[unroll]] for (int x = -PATTERN / 2; x <= PATTERN / 2; x++) {
            ivec2 offset = ivec2(x, y);
            // The first and last of a row are the same cell of the pattern, and share its weight.
            vec2 share = min(PATTERN / 2 + 0.5 - abs(vec2(offset)), 1.0);
            float off_plane = abs(distance_at(pixel + offset) - here - dot(slope, vec2(offset)));
            float weight = share.x * share.y * saturate(2.0 - off_plane / tolerance);
            sum += weight * vec2(fetch(noisy, clamp(pixel + offset, ivec2(0), last)).r, 1.0);
        }
    }
    store(smoothed, uvec2(pixel), vec4(sum.x / sum.y));
}
