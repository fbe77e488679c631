// The parameters of the pass that draws debug lines.
#include "common/view.glsl"
#include "scene/splats.glsl"

struct Line {
    vec3 start;
    // The colour is sRGB with straight alpha, in four bytes.
    uint color;
    vec3 end;
    uint padding;
};
CONSTANT_ARRAY(Lines, Line, 16);

PARAMETERS DrawLines {
    ViewBatch views;
    Lines lines;
    WordPairs pixels;
    SplatSurfaces splats;
    uint line_count;
    float half_width;
};
