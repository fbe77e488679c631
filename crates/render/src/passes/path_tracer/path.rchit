#version 460
#include "path.glsl"

layout(location = 0) rayPayloadInEXT Payload payload;
hitAttributeEXT vec2 hit_barycentrics;

void main() {
    payload = Payload(gl_InstanceCustomIndexEXT, gl_PrimitiveID, vec3(hit_barycentrics, 0.0));
}
