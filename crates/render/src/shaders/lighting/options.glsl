// The options that a pipeline which deals with light is specialized for. The rest are compiled out.
#include "prelude.glsl"

const uint OPTION_ENVIRONMENT = 1;
const uint OPTION_SHADOWS = 1 << 1;
const uint OPTION_OCCLUSION = 1 << 2;
const uint OPTION_LOCAL_LIGHTS = 1 << 3;
const uint OPTION_RANGED_LIGHTS = 1 << 4;
const uint OPTION_FITTED_SHADOWS = 1 << 5;
// Some light has a size, and casts soft shadows.
const uint OPTION_SIZED_LIGHTS = 1 << 6;
const uint OPTION_AREA_LIGHTS = 1 << 7;
const uint OPTION_FOG = 1 << 8;
// Rays have found the light that reaches each pixel from the scene and the environment.
const uint OPTION_INDIRECT = 1 << 9;
// Rays have found how much of the environment's light the ground loses.
const uint OPTION_GROUND_OCCLUSION = 1 << 10;
const uint OPTION_UPSCALING = 1 << 11;
// Paths have gone through solid glass, where it is the nearest layer.
const uint OPTION_TRACED_GLASS = 1 << 12;

// These are for pipelines that trace rays.
const uint OPTION_LIGHTS = 1 << 13;
const uint OPTION_EMITTERS = 1 << 14;
const uint OPTION_ALPHA_TEST = 1 << 15;
const uint OPTION_LIGHT_SAMPLING_ONLY = 1 << 16;
const uint OPTION_BSDF_SAMPLING_ONLY = 1 << 17;

// A user's pass is not specialized, and defines OPTIONS as a uniform.
#ifndef OPTIONS
layout(constant_id = 1) const uint OPTIONS = 0;
#endif

#define HAS_OPTION(option) ((OPTIONS & (option)) != 0)
