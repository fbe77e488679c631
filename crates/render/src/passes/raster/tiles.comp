#version 460
// Draws the large triangles of pictures.
#include "tiles.glsl"

PARAMETERS RasterTiles {
    RasterInputs raster;
    TileQueue queue;
};

void main() {
    rasterize_tiles(raster, queue);
}
