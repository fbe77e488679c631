// The least that a pass has, so that a material which compiles here does so in every pass.
#include "scene/tables.glsl"

layout(constant_id = 0) const uint FEATURES = 0;

PARAMETERS Trial {
    SceneTables scene;
};

#include "scene/surface.glsl"

void main() {}
