#version 460
// Writes the triangle's id.
#include "alpha_test.glsl"

PARAMETERS RasterIds {
    RasterInputs raster;
};

layout(location = 0) flat in uint id;
layout(location = 0) out uint out_id;

void main() {
    if (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && fragment_misses_point(raster, id, uvec2(gl_FragCoord.xy))) discard;
    if (LIST == LIST_MASKED && fragment_fails_alpha_test(raster, id, uvec2(gl_FragCoord.xy))) discard;
    out_id = id;
}
