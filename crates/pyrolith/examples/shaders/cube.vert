#include "cube.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec3 world_normal;
layout(location = 1) out vec2 out_uv;

void main() {
    world_normal = mat3(world_from_cube) * normal;
    out_uv = uv;
    gl_Position = clip_from_world * world_from_cube * vec4(position, 1.0);
}
