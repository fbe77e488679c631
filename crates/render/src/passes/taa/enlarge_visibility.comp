#version 460
// Enlarges the visibility buffer and the motion vectors, for the overlay and for users' passes that follow upscaling.
#include "common/view.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(constant_id = 0) const bool HAS_LAYERS = false;
layout(constant_id = 1) const bool HAS_SPLATS = false;

PARAMETERS EnlargeVisibility {
    ViewBatch views;
    ViewBatch output_views;
    WordPairs pixels;
    WordPairs enlarged_pixels;
    Words heads;
    Words enlarged_heads;
    SplatSurfaces splats;
    SplatSurfaces enlarged_splats;
    // These take a position in the output to the frame.
    vec2 scale;
    vec2 offset;
    uint motion;
    uint enlarged_motion;
};

void main() {
    View view = view_at(views, gl_WorkGroupID.z), output_view = view_at(output_views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(output_view, pixel)) return;
    ivec2 nearest = clamp_to_view(view, ivec2((vec2(pixel) + 0.5) * scale + offset));
    uint from = pixel_index(view, uvec2(nearest)), to = pixel_index(output_view, pixel);
    enlarged_pixels.at[to] = pixels.at[from];
    if (HAS_LAYERS) enlarged_heads.at[to] = heads.at[from];
    if (HAS_SPLATS) enlarged_splats.at[to] = splats.at[from];
    store_layer(enlarged_motion, pixel, view.layer, fetch_layer(motion, nearest, view.layer) / vec4(scale, 1.0, 1.0));
}
