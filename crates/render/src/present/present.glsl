#include "prelude.glsl"

PARAMETERS Present {
    uint picture;
    // Whether the window's format applies the sRGB curve that the picture already has.
    uint window_encodes;
};
