// Which lights reach each tile of a view, and each slice of its depth, with a bit for each light. A
// cluster's lights are those in both, so no list can overflow: Drobot, "Improved Culling for Tiled
// and Clustered Rendering", 2017.
#include "common/view.glsl"

const uint LIGHT_TILE = 32;
const uint LIGHT_SLICES = 128;

struct LightGrid {
    // The masks are [view, cell, word], with the slices' cells before the tiles'. Only lights with a
    // range have a bit.
    Words masks;
    uint words;
    uint tiles_across;
    uint cell_count;
    uint padding;
};

// The index of the first word of a cell's mask.
uint mask_index(LightGrid grid, uint view, uint cell) {
    return (view * grid.cell_count + cell) * grid.words;
}

// Slices thicken with distance, as tiles widen.
uint slice_at(View view, float distance) {
    return min(uint(sqrt(saturate((distance - view.light_slices.x) / view.light_slices.y)) * LIGHT_SLICES), LIGHT_SLICES - 1);
}
