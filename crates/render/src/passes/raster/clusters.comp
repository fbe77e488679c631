#version 460
// Draws the small triangles of pictures, and queues the large ones.
#include "clusters.glsl"

PARAMETERS RasterClusters {
    RasterInputs raster;
    TileQueue queue;
};

void main() {
    rasterize_clusters(raster, queue);
}
