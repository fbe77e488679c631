// The least that a pass has, so that a material which compiles here does so in every pass.
#include "scene/surface.glsl"

void main() {}
