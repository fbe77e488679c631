// The parameters and the payload that the stages of the path tracer's pipeline share.
#extension GL_EXT_ray_tracing : require
#include "path_scene.glsl"
#include "scene/visibility.glsl"

const uint TRACES_ENVIRONMENT = 1;
const uint TRACES_EMITTERS = 2;
const uint TRACES_PUNCTUAL_LIGHTS = 4;
const uint TRACES_GROUND = 8;
const uint TRACES_GUIDES = 16;
const uint TRACES_LIGHT_SAMPLING_ONLY = 32;
const uint TRACES_BSDF_SAMPLING_ONLY = 64;

layout(constant_id = 1) const uint TRACES = 0;
#define IS_TRACED(what) ((TRACES & (what)) != 0)

// The sums of each pixel's paths, as [view, row, column].
struct Film {
    // The light is premultiplied, and not exposed.
    Colors light;
    // These guide the denoiser, and are null without it.
    Colors albedo;
    Colors normals;
};

PARAMETERS TracePaths {
    ViewBatch views;
    PathScene scene;
    Film film;
    Words tlas;
    ListSizesPointer list_sizes;
    uint first_row;
    uint first_sample;
    uint end_sample;
    uint bounces;
    uint seed;
    float lens_radius;
    // At 0, each view focuses on the anchor, or failing that at the default distance.
    float focus_distance;
    float default_focus_distance;
    // How far samples spread over their pixel: 0 or 1.
    float jitter;
    float radiance_clamp;
    uint shows_environment;
    uint padding;
};

// The kinds of ray. A payload sets out with one in its `instance`.
const uint RAY_CLOSEST_HIT = 0;
const uint RAY_SHADOW = 1;
const uint RAY_SHADOW_THROUGH_GLASS = 2;

struct Payload {
    // This is NONE after a miss.
    uint instance;
    // This holds random bits as the ray sets out.
    uint triangle;
    // These are two barycentric coordinates, or the transmittance of the glass so far.
    vec3 values;
};
