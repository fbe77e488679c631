// The visibility buffer, and the lists of visible clusters that its ids refer to.

#include "common/view.glsl"
#include "scene/tables.glsl"

// A pixel is the bits of its depth above an id, or 0 for the background.
// An id is the slot of a visible cluster above the number of a triangle in it.
const uint TRIANGLE_BITS = 7;
const uint MAX_SLOTS = 1 << (32 - TRIANGLE_BITS);

// A draw takes clusters in chunks, so that a small one has few vertices of padding. The compute
// rasterizer's chunks are whole clusters. A chunk is the id of its first triangle.
const uint CHUNK_TRIANGLES = 16;
// The compute rasterizer has this many threads for a cluster, and for a tile of a large triangle.
const uint RASTER_THREADS = 32;

const uint VISIBLE_COUNT_MASK = 0xFF;
const uint VISIBLE_MIRRORED = 0x100;
const uint VISIBLE_DOUBLE_SIDED = 0x200;
const uint VISIBLE_LINES = 0x400;
const uint VISIBLE_POINTS = 0x800;
// The whole cluster is within the frustum.
const uint VISIBLE_IS_INSIDE = 0x4000;
// The compute rasterizer sets these on a cluster that it leaves to its slow pass.
const uint VISIBLE_NEEDS_CLIPPING = 0x1000;
const uint VISIBLE_OVERFLOWED = 0x2000;
const uint VISIBLE_VERTEX_COUNT_SHIFT = 16;

struct VisibleCluster {
    // Both addresses point at the cluster's first element.
    Vertices vertices;
    Triangles triangles;
    uint instance;
    uint view;
    uint first_vertex;
    // This holds the triangle count, the VISIBLE_ flags, and the vertex count or else the radius of points.
    uint bits;
};
ARRAY(VisibleClusters, VisibleCluster, 16);

// The radius is a float with no sign, and with the first 8 bits of its mantissa. It is rounded down.
uint pack_point_radius(float radius) {
    return floatBitsToUint(radius) >> 15 << VISIBLE_VERTEX_COUNT_SHIFT;
}

float unpack_point_radius(uint bits) {
    return uintBitsToFloat(bits >> VISIBLE_VERTEX_COUNT_SHIFT << 15);
}

// One list's part of the chunks, with the arguments of the commands that rasterize it.
struct ChunkList {
    uvec4 draw;
    uvec3 cluster_dispatch;
    uint chunk_count;
    uvec3 tile_dispatch;
    uint first_chunk;
    uvec3 deferred_dispatch;
    uint deferred_count;
    uint tile_count;
    uvec3 padding;
};

struct IndirectWork {
    uvec3 candidate_dispatch;
    uint candidate_count;
    ChunkList lists[LIST_COUNT];
    // The visible clusters of this round take these slots. They follow those of any earlier round of culling.
    uint first_slot;
    uint end_slot;
    uvec2 padding;
};
POINTER(IndirectWorkPointer, IndirectWork);

// The length that each growable list needs. Passes raise it; the CPU reads it and makes room.
struct ListSizes {
    uint visible_clusters;
    uint tiles;
    uint fragments;
    // This is for one view's list of the splats in its tiles. A frame is complete however short that is.
    uint splat_entries;
    // This is no list, but a count of the rays that were traced.
    uint rays;
};
POINTER(ListSizesPointer, ListSizes);

struct VisibleSet {
    VisibleClusters clusters;
    Words chunks;
    uint cluster_capacity;
    uint chunk_capacity;
};

VisibleCluster cluster_of(VisibleSet visible, uint id) {
    return visible.clusters.at[id >> TRIANGLE_BITS];
}

uvec3 unpack_corners(uint bytes) {
    return uvec3(bytes, bytes >> 8, bytes >> 16) & 0xFFu;
}

uvec3 corner_indices(VisibleCluster cluster, uint id) {
    return unpack_corners(cluster.triangles.at[bitfieldExtract(id, 0, int(TRIANGLE_BITS))]);
}

// Returns false if `id` is in a chunk's padding, or in a cluster that found no room.
bool load_cluster(VisibleSet visible, uint id, out VisibleCluster cluster) {
    uint slot = id >> TRIANGLE_BITS;
    cluster = visible.clusters.at[min(slot, visible.cluster_capacity - 1)];
    return slot < visible.cluster_capacity
        && bitfieldExtract(id, 0, int(TRIANGLE_BITS)) < (cluster.bits & VISIBLE_COUNT_MASK);
}
