// The material features that a pipeline is specialized for. The rest are compiled out.
#include "scene/material_row.glsl"

// A user's pass is not specialized, and defines FEATURES as a uniform.
#ifndef FEATURES
layout(constant_id = 0) const uint FEATURES = 0;
#endif

#define HAS_FEATURE(feature) ((FEATURES & (feature)) != 0)
