// Which lights reach each tile of the view, and each slice of its depth, a bit for each light. A
// cluster's lights are those in both, so no list can overflow: Drobot, "Improved Culling for Tiled
// and Clustered Rendering", 2017.
#include "common/camera.glsl"

const uint LIGHT_TILE = 32;
const uint LIGHT_SLICES = 128;

struct LightGrid {
    // `words` for each slice, then for each tile. Only lights with a range have a bit.
    Words masks;
    uint words;
    uint tiles_across;
    // The distances along the view's axis that the slices divide.
    float start;
    float span;
};

// Slices thicken with distance, as tiles widen.
uint slice_at(LightGrid cells, float distance) {
    return min(uint(sqrt(saturate((distance - cells.start) / cells.span)) * LIGHT_SLICES), LIGHT_SLICES - 1);
}
