#version 460
// Shades the opaque pixels of one material class.
#include "tiles.glsl"
#include "lighting/illumination.glsl"

// A scene with one class needs no bins, and has a workgroup for each tile.
layout(constant_id = 2) const bool IS_BINNED = false;

PARAMETERS Shade {
    CameraView camera;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    ClassBins binned;
    WordPairs pixels;
    uint bin;
    uint color;
};

#include "lighting/radiance.glsl"

void shade(uvec2 pixel) {
    if (any(greaterThanEqual(pixel, camera.view.size))) return;
    uvec2 id_depth = pixels.at[pixel.y * camera.view.size.x + pixel.x];
    if (id_depth.y == 0) {
        if (bin == 0) store(color, pixel, vec4(0.0));
        return;
    }
    Triangle triangle = LOAD_TRIANGLE(visible.clusters.at[id_depth.x >> TRIANGLE_BITS], id_depth.x, camera.view);
    if (IS_BINNED && bin_of(binned, MATERIAL.shading_class) != bin) return;

    ShadingPoint point;
    Surface s = surface_at_pixel(triangle, barycentrics_at(triangle, pixel, camera.view.size), pixel, point);
    float open = HAS_OPTION(OPTION_OCCLUSION) ? fetch(illumination.occlusion, ivec2(pixel)).r : 1.0;
    store(color, pixel, vec4(radiance(s, lobe_weights(s, point.to_eye), point, open), 1.0));
}

void main() {
    uint count = IS_BINNED ? binned.bins.at[bin].tile_count : gl_WorkGroupID.x + 1;
    FOR_EACH_GROUP(index, count) {
        uint tile = IS_BINNED ? binned.tiles.at[bin * binned.capacity + index] : index | gl_WorkGroupID.y << 16;
        shade(uvec2(tile & 0xFFFFu, tile >> 16) * gl_WorkGroupSize.xy + gl_LocalInvocationID.xy);
        if (!IS_BINNED) break;
    }
}
