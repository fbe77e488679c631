// What the compute rasterizer's two passes share.
#extension GL_EXT_shader_atomic_int64 : require
#include "raster.glsl"

layout(local_size_x = RASTER_GROUP) in;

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
    ScreenTriangles triangles;
    // The index of a triangle, and the tile's first pixel in 16 + 16 bits.
    WordPairs tiles;
    uint triangle_capacity;
    uint tile_capacity;
};

// A tile is shared by a block of threads. Testing a mask is slow, so each gets less of that.
#define TILE_SIZE (LIST == LIST_OPAQUE ? 64 : 32)
const uint TILE_THREADS = 32;
