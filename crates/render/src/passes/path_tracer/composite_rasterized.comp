#version 460
// Lays the rasterizer's points, lines and splats over a path-traced image, since no ray can meet them.
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS CompositeRasterized {
    ViewBatch views;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    SplatSurfaces splats;
    SplatLayer splat_layer;
    uint traced;
    uint rasterized;
    uint color;
    uint padding;
};

bool is_point_or_line(uvec2 id_depth) {
    return id_depth.y != 0 && (cluster_of(visible, id_depth.x).bits & (VISIBLE_LINES | VISIBLE_POINTS)) != 0;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uint index = pixel_index(view, pixel);
    bool is_rasterized = is_point_or_line(pixels.at[index]) || is_point_or_line(nearest_surface(pixels, layers, index));
    float share = 1.0;
    if (splat_surface_at(splats, index).depth != 0) {
        // Only the rasterizer can put splats between layers.
        is_rasterized = is_rasterized || nearest_surface(pixels, layers, index) != pixels.at[index];
        share -= fetch_layer(splat_layer.color, ivec2(pixel), view.layer).a;
    }
    vec4 result = is_rasterized ? fetch_layer(rasterized, ivec2(pixel), view.layer) : share * fetch_layer(traced, ivec2(pixel), view.layer);
    store_layer(color, pixel, view.layer, result);
}
