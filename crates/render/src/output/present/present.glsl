#include "prelude.glsl"

// These are the target's encodings.
const uint ENCODE_SRGB = 0;
// The target's format applies the sRGB curve itself, or it is scRGB.
const uint ENCODE_LINEAR = 1;
const uint ENCODE_HDR10 = 2;

PARAMETERS Present {
    // The picture holds sRGB levels, which pass 1 in HDR.
    uint picture;
    uint encoding;
    // The linear value that the picture's white takes.
    float white;
};
