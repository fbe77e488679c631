// For each pixel, a linked list of the blended and transmissive surfaces in front of the opaque one.
#include "scene/visibility.glsl"

struct Fragment {
    // This holds an id and the bits of a depth, as a pixel of the visibility buffer does.
    uvec2 id_depth;
    uint next;
    uint padding;
};
ARRAY(Fragments, Fragment, 16);

// Fragments count from 1, so that 0 ends a list.
struct Layers {
    Words heads;
    Fragments fragments;
    uint capacity;
    uint padding;
};

// Returns the nearest surface, opaque or not. `layers` is all zero if the scene has none.
uvec2 nearest_surface(WordPairs pixels, Layers layers, uint index) {
    uvec2 nearest = pixels.at[index];
    for (uint number = layers.capacity != 0 ? layers.heads.at[index] : 0; number != 0; number = layers.fragments.at[number].next) {
        uvec2 id_depth = layers.fragments.at[number].id_depth;
        if (id_depth.y > nearest.y || (id_depth.y == nearest.y && id_depth.x > nearest.x)) nearest = id_depth;
    }
    return nearest;
}
