#extension GL_EXT_mesh_shader : require

// A task workgroup looks at one row of SIDE by SIDE tiles.
struct Row {
    vec2 centers[SIDE];
};
taskPayloadSharedEXT Row row;
