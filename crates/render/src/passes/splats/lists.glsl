// The lists that the splat passes hand to each other. Each view has a part of its own in all of them.
#include "prelude.glsl"

const uint SPLAT_TILE = 16;
const uint SPLAT_GROUP = SPLAT_TILE * SPLAT_TILE;

const uint RADIX_BITS = 8;
const uint RADIX = 1 << RADIX_BITS;
// A workgroup of the sort ranks this many pairs at a time.
const uint SORT_PARTITION = 8 * SPLAT_GROUP;
const uint DEPTH_KEY_BITS = 24;

// Pairs of a key and the index of a splat. Sorting drops those whose key is NONE.
struct KeyLists {
    WordPairs pairs;
    Words lengths;
    uint capacity;
    uint padding;
};

WordPairs pairs_of(KeyLists lists, uint view) {
    return WordPairs(uint64_t(lists.pairs) + 8 * uint64_t(view) * lists.capacity);
}

// A splat on the screen. At an offset d from its centre, its alpha is 2 to the power of
// log_opacity - u² - v², with u = dot(u_gradient, d) and v = v_gradient * d.y.
struct ProjectedSplat {
    vec2 center;
    vec2 u_gradient;
    float v_gradient;
    // This is the reversed depth of the centre.
    float depth;
    // These are four half floats: the colour, and log_opacity.
    uvec2 color_opacity;
};
ARRAY(ProjectedSplats, ProjectedSplat, 16);
// The gradient of a splat's reversed depth, per pixel.
ARRAY(DepthSlopes, vec2, 8);

// A fainter splat is left out of a pixel, as it is in training.
const float MIN_LOG_ALPHA = -7.99435;

// The instances that may show a cloud. Each has a range of a view's splats, in whole workgroups.
struct CloudSlot {
    uint instance;
    uint first_splat;
};
CONSTANT_ARRAY(CloudSlotRows, CloudSlot, 8);

struct CloudSlots {
    CloudSlotRows rows;
    uint count;
    // This is the number of splats that a view has room for.
    uint capacity;
};

CloudSlot slot_of_splat(CloudSlots slots, uint splat) {
    uint low = 0;
    for (uint count = slots.count; count > 1; count -= count / 2) {
        if (slots.rows.at[low + count / 2].first_splat <= splat) low += count / 2;
    }
    return slots.rows.at[low];
}

// A rectangle of tiles is two words: its first tile, and its size, each as 16 bits of x below 16 of y.
uvec2 unpack_tile(uint bits) {
    return uvec2(bits & 0xFFFFu, bits >> 16);
}

uint tile_count(uvec2 rectangle) {
    return unpack_tile(rectangle.y).x * unpack_tile(rectangle.y).y;
}
