// The scene as the path tracer sees it. Positions are relative to its anchor.
#include "brdf/brdf_lut.glsl"
#include "common/view.glsl"
#include "environment_sampling.glsl"
#include "scene/tables.glsl"

CONSTANT_ARRAY(Corners, uvec3, 4);

// What a hit needs of each instance.
struct RayInstanceData {
    Corners corners;
    // The CDF of its triangles' areas, if it is an emitter.
    Cdf areas;
    uint triangle_count;
    // The probability of picking it among the emitters.
    float probability;
};
CONSTANT_ARRAY(RayInstances, RayInstanceData, 8);

struct PathScene {
    SceneTables tables;
    RayInstances instances;
    Lights lights;
    // The instances that emit light, and the CDF of their power.
    Words emitters;
    Cdf emitter_cdf;
    EnvironmentCdf environment_cdf;
    EnvironmentMaps environment;
    BrdfLut brdf_lut;
    vec3 anchor;
    uint emitter_count;
};
