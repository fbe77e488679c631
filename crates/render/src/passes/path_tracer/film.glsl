// The sums of each pixel's paths.
#include "prelude.glsl"

struct Film {
    // Premultiplied, and not exposed.
    Colors light;
    // They guide the denoiser, and are null without it.
    Colors albedo;
    Colors normals;
};
