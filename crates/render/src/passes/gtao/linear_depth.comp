#version 460
// Each pixel's distance along the view's axis, the ground included, in an image that caches well.
#include "gtao.glsl"

PARAMETERS LinearizeDepth {
    CameraView camera;
    WordPairs pixels;
    uint distances;
    uint padding;
};

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, camera.view.size))) return;
    uint depth_bits = pixels.at[pixel.y * camera.view.size.x + pixel.x].y;
    float distance;
    if (depth_bits != 0) {
        distance = distance_of(camera, depth_bits);
    } else if (!sees_ground(camera, vec2(pixel) + 0.5, distance)) {
        distance = SKY_DEPTH;
    }
    store(distances, pixel, vec4(distance));
}
