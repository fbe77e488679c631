// The parameters of the hardware rasterizer's vertex and fragment shader.

#include "raster.glsl"

layout(constant_id = 2) const bool HAS_MANY_VIEWS = false;

PARAMETERS RasterHardware {
    SceneTables scene;
    VisibleSet visible;
    WorkPointer work;
    uvec2 target_size;
};

#include "material.glsl"
