#version 460
// Writes the triangle's id. Masks use the same derivatives as the compute rasterizer's.

#include "hardware.glsl"

layout(location = 0) flat in uint id;
layout(location = 0) out uint out_id;

void main() {
    if (LIST == LIST_MASKED) {
        VisibleCluster cluster = visible.clusters.at[id >> TRIANGLE_BITS];
        View view = visible.views.at[cluster.view];
        Triangle triangle = load_triangle(cluster, id, view.eye, view.clip_from_relative);
        Weights weights = weights_at(triangle, uvec2(gl_FragCoord.xy) - view.origin, view.size);
        if (coverage(triangle, weights) == 0.0) discard;
    }
    out_id = id;
}
