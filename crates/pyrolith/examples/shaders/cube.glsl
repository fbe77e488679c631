#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_scalar_block_layout : require

layout(set = 0, binding = 0) uniform texture2D textures[];
layout(set = 0, binding = 2) uniform sampler samplers[];
layout(set = 1, binding = 0, scalar) uniform Uniforms {
    mat4 clip_from_world;
    mat4 world_from_cube;
    vec3 to_light;
    float ambient;
};
layout(push_constant) uniform Surface {
    uint image;
    uint filtering;
};
