// The parameters of the hardware rasterizer. The shader must define PROGRAM, the block's name.
#include "raster.glsl"

layout(constant_id = 3) const bool HAS_MANY_VIEWS = false;

PARAMETERS PROGRAM {
    SceneTables scene;
    VisibleSet visible;
    IndirectWorkPointer work;
    RasterTarget target;
};
