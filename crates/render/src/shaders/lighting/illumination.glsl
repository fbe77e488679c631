// All that lights a frame, and the options that a shading pipeline is built for.
#include "lighting/environment.glsl"
#include "lighting/light_clusters.glsl"
#include "lighting/shadows.glsl"

const uint OPTION_ENVIRONMENT = 1;
const uint OPTION_SHADOWS = 2;
const uint OPTION_OCCLUSION = 4;
const uint OPTION_LOCAL_LIGHTS = 8;
const uint OPTION_RANGED_LIGHTS = 16;

#ifndef FEATURES
layout(constant_id = 0) const uint FEATURES = 0;
layout(constant_id = 1) const uint OPTIONS = 0;
#endif
#define HAS_OPTION(option) ((OPTIONS & (option)) != 0)

struct Illumination {
    ShadowMaps shadows;
    LightGrid cells;
    EnvironmentMaps environment;
    uint occlusion;
    uint brdf_lut;
    uint linear_sampler;
    float exposure;
};
