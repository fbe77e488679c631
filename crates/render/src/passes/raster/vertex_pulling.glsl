// The vertex shader. It pulls each corner of each listed triangle. Padding collapses to a point.

#include "hardware.glsl"
#include "scene/triangle.glsl"

layout(location = 0) flat out uint out_id;
out gl_PerVertex {
    vec4 gl_Position;
    float gl_ClipDistance[4];
};

vec4 corner_position(uint id, VisibleCluster cluster) {
    vec4 clip[3] = LOAD_TRIANGLE(cluster, id, visible.views.at[cluster.view]).clip;
    // The pipeline drops back faces, so what must be drawn is wound to face the front.
    bool reverse = (cluster.bits & VISIBLE_DOUBLE_SIDED) != 0
        ? dot(clip[0].xyw, cross(clip[1].xyw - clip[0].xyw, clip[2].xyw - clip[0].xyw)) > 0.0
        : (cluster.bits & VISIBLE_MIRRORED) != 0;
    uint corner = uint(gl_VertexIndex) % 3;
    return corner == 0 ? clip[0] : (corner == 1) != reverse ? clip[1] : clip[2];
}

void main() {
    out_id = listed_triangle(visible, work, uint(gl_VertexIndex) / 3);
    vec4 position = vec4(0.0, 0.0, 0.0, 1.0);
    vec4 inside = vec4(1.0);
    VisibleCluster cluster;
    if (load_cluster(visible, out_id, cluster)) {
        position = corner_position(out_id, cluster);
        if (HAS_MANY_VIEWS) {
            // One viewport serves all views, so each is moved to its rectangle and cut at its sides.
            inside = position.w + vec4(position.xy, -position.xy);
            vec2 origin = vec2(visible.views.at[cluster.view].origin) / vec2(target.size);
            vec2 size = vec2(visible.views.at[cluster.view].size) / vec2(target.size);
            position.xy = position.xy * size + position.w * (2.0 * origin + size - 1.0);
        }
    }
    gl_Position = position;
    [[unroll]] for (int i = 0; i < 4; i++) gl_ClipDistance[i] = inside[i];
}
