// The depth test of overlays against the visibility buffer.
#include "common/camera.glsl"

// What lies on a surface must not flicker with it, so this goes by the farthest of the pixels around.
bool is_behind_surfaces(WordPairs pixels, View view, uvec2 pixel, float distance) {
    uint farthest = NONE;
    [[unroll]] for (int i = 0; i < 9; i++) {
        ivec2 at = clamp_to_view(view, ivec2(pixel) + ivec2(i % 3, i / 3) - 1);
        farthest = min(farthest, pixels.at[pixel_index(view, uvec2(at))].y);
    }
    return farthest != 0 && distance - 1e-3 * abs(distance) > linear_depth(view, farthest);
}
