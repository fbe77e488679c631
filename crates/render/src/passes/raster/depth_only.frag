#version 460
// Leaves only a shadow map's depth, or adds to a pixel's layers.
#include "alpha_test.glsl"

PARAMETERS RasterDepthOnly {
    RasterInputs raster;
};

layout(location = 0) flat in uint id;

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    if (LIST == LIST_MASKED && fragment_fails_alpha_test(raster, id, pixel)) discard;
    if (LIST == LIST_LAYERED) {
        if (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && fragment_misses_point(raster, id, pixel)) return;
        uint index = pixel_index(raster.views.at[cluster_of(raster.visible, id).view], pixel);
        uint depth_bits = floatBitsToUint(gl_FragCoord.z);
        if (fails_depth_test(raster.target, index, depth_bits) || fragment_fails_alpha_test(raster, id, pixel)) return;
        add_layer(raster.target, index, uvec2(id, depth_bits));
    }
}
