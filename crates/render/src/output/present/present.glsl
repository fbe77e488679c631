#include "prelude.glsl"

// What the target holds.
const uint ENCODE_SRGB = 0;
// Its format applies the sRGB curve itself, or it is scRGB.
const uint ENCODE_LINEAR = 1;
const uint ENCODE_HDR10 = 2;

PARAMETERS Present {
    // sRGB levels, which pass 1 in an HDR picture.
    uint picture;
    uint encoding;
    // The linear value that the picture's white takes.
    float white;
};
