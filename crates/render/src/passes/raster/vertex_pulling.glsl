// What the vertex shaders share.
#include "raster.glsl"

struct PulledVertex {
    vec4 clip;
    uint id;
    // Each view is a layer of the attachments.
    uint view;
};

// Loads one corner of a listed triangle. Padding collapses to a point.
PulledVertex pull_vertex(RasterInputs raster, uint vertex) {
    uint number = vertex / 3, corner = vertex % 3;
    uint id = listed_chunk(raster, number / CHUNK_TRIANGLES) + number % CHUNK_TRIANGLES;
    VisibleCluster cluster;
    if (!load_cluster(raster.visible, id, cluster)) return PulledVertex(vec4(0.0, 0.0, 0.0, 1.0), id, 0);
    vec4 clip[3] = load_triangle(raster.scene, raster.views, cluster, id).clip;
    if (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && has_points(cluster)) clip = point_triangle(raster.scene, raster.views, cluster, id);
    // The pipeline drops back faces, so what must be drawn is wound to face the front.
    bool reverse = (cluster.bits & VISIBLE_DOUBLE_SIDED) != 0
        ? dot(clip[0].xyw, cross(clip[1].xyw - clip[0].xyw, clip[2].xyw - clip[0].xyw)) > 0.0
        : (cluster.bits & VISIBLE_MIRRORED) != 0;
    return PulledVertex(corner == 0 ? clip[0] : (corner == 1) != reverse ? clip[1] : clip[2], id, cluster.view);
}
