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

float splat_share(View view, ivec2 pixel) {
    return splat_layer.color != NONE ? fetch_layer(splat_layer.color, clamp_to_view(view, pixel), view.layer).a : 0.0;
}

// At the outline of a mesh before splats, a traced pixel also holds what lies behind those. So it gives
// way to its neighbour further inside.
ivec2 away_from_splats(View view, ivec2 pixel) {
    float own = splat_share(view, pixel);
    ivec2 outwards = ivec2(0);
    for (int i = 0; i < 9; i++) {
        ivec2 step = ivec2(i % 3, i / 3) - 1;
        if (splat_share(view, pixel + step) > own + 0.25) outwards += step;
    }
    ivec2 inner = clamp_to_view(view, pixel - sign(outwards));
    return pixels.at[pixel_index(view, uvec2(inner))].y != 0 ? inner : pixel;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uint index = pixel_index(view, pixel);
    bool is_rasterized = is_point_or_line(pixels.at[index]) || is_point_or_line(nearest_surface(pixels, layers, index));
    // Only the rasterizer can put splats between layers.
    if (splat_surface_at(splats, index).depth != 0 && nearest_surface(pixels, layers, index) != pixels.at[index]) is_rasterized = true;
    ivec2 source = pixels.at[index].y != 0 ? away_from_splats(view, ivec2(pixel)) : ivec2(pixel);
    vec4 result = (1.0 - splat_share(view, ivec2(pixel))) * fetch_layer(traced, source, view.layer);
    if (is_rasterized) result = fetch_layer(rasterized, ivec2(pixel), view.layer);
    store_layer(color, pixel, view.layer, result);
}
