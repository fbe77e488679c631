// The parameters must hold `camera` and `pixels`.

// What lies on a surface must not flicker with it, so this goes by the farthest of the pixels around.
bool is_behind_surfaces(uvec2 pixel, float distance) {
    uint farthest = NONE;
    [[unroll]] for (int i = 0; i < 9; i++) {
        ivec2 at = clamp(ivec2(pixel) + ivec2(i % 3, i / 3) - 1, ivec2(0), ivec2(camera.view.size) - 1);
        farthest = min(farthest, pixels.at[at.y * camera.view.size.x + at.x].y);
    }
    return farthest != 0 && distance - 1e-3 * abs(distance) > distance_of(camera, farthest);
}
