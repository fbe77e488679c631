#version 460
#define PROGRAM RasterIds
#include "vertex_pulling.glsl"
