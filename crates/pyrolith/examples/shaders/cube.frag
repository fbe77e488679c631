#include "cube.glsl"

layout(location = 0) in vec3 world_normal;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec3 albedo = texture(sampler2D(textures[image], samplers[filtering]), uv).rgb;
    color = vec4(albedo * (ambient + (1.0 - ambient) * max(dot(world_normal, to_light), 0.0)), 1.0);
}
