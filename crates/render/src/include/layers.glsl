// For each pixel, a linked list of the blended and transmissive surfaces in front of the opaque one.
#include "visibility.glsl"

struct Fragment {
    // An id and the bits of a depth, as in a pixel.
    uvec2 seen;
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
