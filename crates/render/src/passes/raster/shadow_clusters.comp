#version 460
// Draws the small triangles of shadow maps, and queues the large ones.
#define DEPTH_ONLY
#include "clusters.glsl"

PARAMETERS RasterShadowClusters {
    RasterInputs raster;
    TileQueue queue;
};

void main() {
    rasterize_clusters(raster, queue);
}
