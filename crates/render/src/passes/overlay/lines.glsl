#include "common/camera.glsl"

struct Line {
    vec3 start;
    // sRGB with straight alpha, in four bytes.
    uint color;
    vec3 end;
    uint padding;
};
CONSTANT_ARRAY(Lines, Line, 16);

PARAMETERS DrawLines {
    CameraView camera;
    Lines lines;
    WordPairs pixels;
    float half_width;
    uint padding;
};
