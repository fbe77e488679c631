// The tiles of a batch of views, binned by the material classes that appear in them.
#include "scene/visibility.glsl"

const uint SHADE_TILE_WIDTH = 16;
const uint SHADE_TILE_HEIGHT = 8;
layout(local_size_x = SHADE_TILE_WIDTH, local_size_y = SHADE_TILE_HEIGHT) in;

// These say what shading writes.
const uint OUTPUT_LIGHT = 0;
const uint OUTPUT_PICTURE = 1;
const uint OUTPUT_PICTURE_AND_AOVS = 2;

// A tile notes its classes in the bits of one word.
const uint MAX_CLASSES = 32;

// A bin's dispatch has rows of this many tiles. Each workgroup then shades one tile, with no loop to
// hold registers, and only a tile that opens a row has to grow the dispatch.
const uint BIN_ROW_TILES = 256;

struct Bin {
    uvec3 dispatch;
    uint tile_count;
};
ARRAY(Bins, Bin, 16);

struct ClassBins {
    Bins bins;
    // Each class in use has room for `capacity` tiles. A tile is its position in 16 + 16 bits, and its view.
    WordPairs tiles;
    uint capacity;
    // A bit for each class in use. The first of them also clears the background.
    uint classes;
};

// The place of a class among those in use.
uint bin_of(ClassBins binned, uint shading_class) {
    return bitCount(binned.classes & ((1u << shading_class) - 1));
}
