// What the compute rasterizer's two passes share. Shaders for shadow maps define DEPTH_ONLY, and so
// run on adapters that have no 64-bit atomics.
#ifndef DEPTH_ONLY
#extension GL_EXT_shader_atomic_int64 : require
#endif
#include "raster.glsl"

// Corners are in 1/256 of a pixel from the view's corner, and clockwise as seen.
struct ScreenTriangle {
    ivec2 corners[3];
    uint id;
    uint view;
    vec3 depths;
    uint padding;
};
ARRAY(ScreenTriangles, ScreenTriangle, 16);

// Triangles too large for one thread, and the tiles that they are cut into.
struct TileQueue {
    // A triangle has the index of its first tile.
    ScreenTriangles triangles;
    // The index of a triangle, and the tile's first pixel in 16 + 16 bits.
    WordPairs tiles;
    uint capacity;
    uint padding;
};

// A tile is shared by a block of threads. Testing a mask is slow, so each gets less of that.
#define TILE_SIZE (LIST == LIST_OPAQUE ? 64 : 32)
const uint TILES_PER_GROUP = 4;
