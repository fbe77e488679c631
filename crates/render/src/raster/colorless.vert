#version 460
#define PROGRAM RasterColorless
#include "pull_corners.glsl"
