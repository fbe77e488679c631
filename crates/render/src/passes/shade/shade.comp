#version 460
// Shades the opaque pixels of one material class.
#include "lighting/radiance.glsl"
#include "tiles.glsl"

// A scene with one class needs no bins, and has a workgroup for each tile.
layout(constant_id = 2) const bool IS_BINNED = false;

PARAMETERS Shade {
    ViewBatch views;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    ClassBins binned;
    WordPairs pixels;
    uint bin;
    uint color;
};

void shade(View view, uvec2 pixel) {
    if (!is_inside(view, pixel)) return;
    uvec2 id_depth = pixels.at[pixel_index(view, pixel)];
    if (id_depth.y == 0) {
        if (bin == 0) store_layer(color, pixel, view.layer, vec4(0.0));
        return;
    }
    Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
    if (IS_BINNED && bin_of(binned, triangle.material.row.shading_class) != bin) return;

    ShadingPoint point;
    Surface s = surface_at_pixel(view, triangle, barycentrics_at(triangle, pixel, view.size), pixel, point);
    Lobes lobes = lobe_weights(illumination.brdf_lut, s, point.to_eye);
    vec3 light = radiance(illumination, view, s, lobes, point, ambient_visibility_at(illumination, view, pixel));
    store_layer(color, pixel, view.layer, vec4(light, 1.0));
}

void main() {
    uvec3 tile = gl_WorkGroupID;
    if (IS_BINNED) {
        uint index = tile.y * BIN_ROW_TILES + tile.x;
        if (index >= binned.bins.at[bin].tile_count) return;
        uvec2 listed = binned.tiles.at[bin * binned.capacity + index];
        tile = uvec3(listed.x & 0xFFFFu, listed.x >> 16, listed.y);
    }
    shade(view_at(views, tile.z), tile.xy * gl_WorkGroupSize.xy + gl_LocalInvocationID.xy);
}
