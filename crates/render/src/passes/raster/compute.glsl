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

// The work that the first pass leaves: large triangles with their tiles, and whole clusters.
struct TileQueue {
    // A triangle has the index of its first tile.
    ScreenTriangles triangles;
    // Each holds the index of its triangle, whose tiles cover its box row by row.
    Words tiles;
    // The slots of the clusters that are left to the slow pass. It has room for all.
    Words deferred;
    uint capacity;
    // The slow pass draws the tiles that find no room, so that the frame need not be checked.
    uint draws_overflow;
};

// A tile is shared by a block of threads. Testing a mask is slow, so each gets less of that.
#define TILE_SIZE (LIST == LIST_OPAQUE ? 64 : 32)
const uint TILES_PER_GROUP = 4;
