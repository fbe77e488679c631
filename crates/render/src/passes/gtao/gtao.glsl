// What the passes of ambient occlusion share.
#include "common/camera.glsl"

layout(local_size_x = 16, local_size_y = 16) in;

// The distance of a pixel that shows nothing. Its square still fits in a float.
const float SKY_DEPTH = 1e17;
// Each pixel in a square of this side searches in other directions, and smoothing joins them.
const int PATTERN = 4;
