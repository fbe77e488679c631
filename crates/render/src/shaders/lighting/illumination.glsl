// All that lights a batch of views, and the options that a shading pipeline is specialized for.
#include "brdf/brdf_lut.glsl"
#include "lighting/light_clusters.glsl"
#include "lighting/shadows.glsl"
#include "scene/tables.glsl"

const uint OPTION_ENVIRONMENT = 1;
const uint OPTION_SHADOWS = 2;
const uint OPTION_OCCLUSION = 4;
const uint OPTION_LOCAL_LIGHTS = 8;
const uint OPTION_RANGED_LIGHTS = 16;
const uint OPTION_FITTED_SHADOWS = 32;

// A user's pass is not specialized, and defines OPTIONS as a uniform.
#ifndef OPTIONS
layout(constant_id = 1) const uint OPTIONS = 0;
#endif

#define HAS_OPTION(option) ((OPTIONS & (option)) != 0)

struct Illumination {
    Lights lights;
    ShadowMaps shadows;
    LightGrid grid;
    BrdfLut brdf_lut;
    // The array image of ambient visibility.
    uint occlusion;
    float exposure;
};
