#version 460
#define PROGRAM RasterIds
#include "pull_corners.glsl"
