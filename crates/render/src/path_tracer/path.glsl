// What the shaders of the path tracer share. Positions are relative to `anchor`.
#extension GL_EXT_ray_tracing : require
#include "camera.glsl"
#include "visibility.glsl"
#include "../environment/environment.glsl"
#include "sky.glsl"
#include "film.glsl"

const uint TRACES_ENVIRONMENT = 1;
const uint TRACES_EMITTERS = 2;
const uint TRACES_PUNCTUAL_LIGHTS = 4;
const uint TRACES_GROUND = 8;
const uint TRACES_GUIDES = 16;
const uint TRACES_LIGHTS_ALONE = 32;
const uint TRACES_MATERIALS_ALONE = 64;

layout(constant_id = 0) const uint FEATURES = 0;
layout(constant_id = 1) const uint TRACES = 0;
#define IS_TRACED(what) ((TRACES & (what)) != 0)

CONSTANT_ARRAY(Corners, uvec3, 4);

// Beside each instance.
struct Traced {
    Corners corners;
    // The running totals of its triangles' areas, if it is among the emitters.
    Shares areas;
    uint triangle_count;
    // That of picking it among the emitters.
    float chance;
};
CONSTANT_ARRAY(TracedInstances, Traced, 8);

struct PathLight {
    EnvironmentMaps environment;
    SkyMap sky;
    // The instances that glow, and the running totals of their power.
    Words emitters;
    Shares powers;
    uint emitter_count;
    uint punctual_count;
    uint response_table;
    uint filtering;
};

PARAMETERS TracePaths {
    CameraView camera;
    SceneTables scene;
    PathLight illumination;
    Film film;
    TracedInstances traced;
    Words world;
    DemandPointer demand;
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
    float brightest;
    uint shows_environment;
    uint padding;
};

// What a ray is for, in `instance` as it sets out.
const uint RAY_SEEKS = 0;
const uint RAY_CHECKS = 1;
const uint RAY_CHECKS_THROUGH_GLASS = 2;

struct Payload {
    // NONE if it met nothing.
    uint instance;
    // Random bits as it sets out.
    uint triangle;
    // Two barycentric weights, or the light that glass has let through.
    vec3 values;
};
