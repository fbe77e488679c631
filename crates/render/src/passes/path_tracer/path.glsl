// What the shaders of the path tracer share. Positions are relative to `anchor`.
#extension GL_EXT_ray_tracing : require
#include "common/camera.glsl"
#include "scene/visibility.glsl"
#include "lighting/environment.glsl"
#include "environment_sampling.glsl"
#include "film.glsl"

const uint TRACES_ENVIRONMENT = 1;
const uint TRACES_EMITTERS = 2;
const uint TRACES_PUNCTUAL_LIGHTS = 4;
const uint TRACES_GROUND = 8;
const uint TRACES_GUIDES = 16;
const uint TRACES_LIGHT_SAMPLING_ONLY = 32;
const uint TRACES_BSDF_SAMPLING_ONLY = 64;

layout(constant_id = 0) const uint FEATURES = 0;
layout(constant_id = 1) const uint TRACES = 0;
#define IS_TRACED(what) ((TRACES & (what)) != 0)

CONSTANT_ARRAY(Corners, uvec3, 4);

// Beside each instance.
struct RayInstanceData {
    Corners corners;
    // The running totals of its triangles' areas, if it is among the emitters.
    Cdf areas;
    uint triangle_count;
    // That of picking it among the emitters.
    float probability;
};
CONSTANT_ARRAY(RayInstances, RayInstanceData, 8);

struct PathLights {
    EnvironmentMaps environment;
    EnvironmentCdf sky;
    // The instances that glow, and the running totals of their power.
    Words emitters;
    Cdf powers;
    uint emitter_count;
    uint punctual_count;
    uint brdf_lut;
    uint linear_sampler;
};

PARAMETERS TracePaths {
    CameraView camera;
    SceneTables scene;
    PathLights illumination;
    Film film;
    RayInstances traced;
    Words ray_scene;
    ListSizesPointer list_sizes;
    vec3 anchor;
    uint first_row;
    uint first_sample;
    uint end_sample;
    uint bounces;
    uint seed;
    float lens_radius;
    float focus_distance;
    // How far samples spread over their pixel: 0 or 1.
    float jitter;
    float radiance_clamp;
    uint shows_environment;
    uint padding;
};

// What a ray is for, in `instance` as it sets out.
const uint RAY_CLOSEST_HIT = 0;
const uint RAY_SHADOW = 1;
const uint RAY_SHADOW_THROUGH_GLASS = 2;

struct Payload {
    // NONE if it met nothing.
    uint instance;
    // Random bits as it sets out.
    uint triangle;
    // Two barycentric weights, or the light that glass has let through.
    vec3 values;
};
