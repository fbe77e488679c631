#version 460
// The simplest filter. Its block stands for the inputs of every user's pass.
#include "pyrolith/pass.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    set_color(pixel, color_at(pixel));
}
