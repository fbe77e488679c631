// The depth test of overlays against the visibility buffer.
#include "common/camera.glsl"
#include "scene/splats.glsl"

// What lies on a surface must not flicker with it, so this goes by the farthest of the pixels around.
bool is_behind_surfaces(WordPairs pixels, SplatSurfaces splats, View view, uvec2 pixel, float distance) {
    uint farthest = NONE;
    [[unroll]] for (int i = 0; i < 9; i++) {
        uint at = pixel_index(view, uvec2(clamp_to_view(view, ivec2(pixel) + ivec2(i % 3, i / 3) - 1))), depth = pixels.at[at].y;
        SplatSurface splat = splat_surface_at(splats, at);
        farthest = min(farthest, hides(splat, depth) ? splat.depth : depth);
    }
    return farthest != 0 && distance - 1e-3 * abs(distance) > linear_depth(view, farthest);
}
