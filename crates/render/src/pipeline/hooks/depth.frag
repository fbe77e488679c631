#version 460
#include "depth.glsl"

// The rasterizers round differently, and a surface that is drawn again must not hide behind itself.
const float SLACK = 1e-4;

void main() {
    gl_FragDepth = uintBitsToFloat(pixels.at[first_pixel + uint(gl_FragCoord.y) * width + uint(gl_FragCoord.x)].y) * (1.0 - SLACK);
}
