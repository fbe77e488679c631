#version 460
// Gives a user's pass a colour to start from. Its block stands for the inputs of every user's pass.
#include "pyrolith/pass.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

void main() {
    set_color(ivec2(gl_GlobalInvocationID.xy), vec4(0.0));
}
