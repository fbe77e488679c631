#version 460
#include "pyrolith/geometry.glsl"

layout(location = 0) out vec3 normal;
layout(location = 1) flat out uint instance;

void main() {
    Corner corner = scene_corner();
    gl_Position = corner.clip;
    normal = corner.normal;
    instance = corner.instance;
}
