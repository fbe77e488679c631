#version 460
// Writes each pixel's distance along the view's axis, the ground included, to an image that caches well.
#include "gtao.glsl"

PARAMETERS LinearizeDepth {
    ViewBatch views;
    WordPairs pixels;
    uint distances;
    uint padding;
};

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uint depth_bits = pixels.at[pixel_index(view, pixel)].y;
    float distance;
    if (depth_bits != 0) {
        distance = linear_depth(view, depth_bits);
    } else if (!intersects_ground(view, vec2(pixel) + 0.5, distance)) {
        distance = SKY_DEPTH;
    }
    store_layer(distances, pixel, view.layer, vec4(distance));
}
