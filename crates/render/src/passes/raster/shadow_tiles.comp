#version 460
// Draws the large triangles of shadow maps.
#define DEPTH_ONLY
#include "tiles.glsl"

PARAMETERS RasterShadowTiles {
    RasterInputs raster;
    TileQueue queue;
};

void main() {
    rasterize_tiles(raster, queue);
}
