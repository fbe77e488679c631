// The parameters of the pass that turns the visibility buffer into a depth attachment.
#include "prelude.glsl"

PARAMETERS FillDepth {
    WordPairs pixels;
    uint first_pixel;
    uint width;
};
