#version 460
#define PROGRAM RasterDepthOnly
#include "vertex_pulling.glsl"
