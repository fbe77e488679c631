#version 460
#include "path.glsl"

layout(location = 0) rayPayloadInEXT Payload payload;

void main() {
    payload.instance = NONE;
}
