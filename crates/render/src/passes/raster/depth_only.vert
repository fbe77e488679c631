#version 460
#extension GL_ARB_shader_viewport_layer_array : require
#include "vertex_pulling.glsl"

PARAMETERS RasterDepthOnly {
    RasterInputs raster;
};

layout(location = 0) flat out uint out_id;

void main() {
    PulledVertex vertex = pull_vertex(raster, gl_VertexIndex);
    gl_Position = vertex.clip;
    gl_Layer = int(vertex.view);
    out_id = vertex.id;
}
