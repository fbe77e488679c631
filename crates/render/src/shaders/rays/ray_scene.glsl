// The scene as rays see it. Positions are relative to its anchor.
#include "brdf/brdf_lut.glsl"
#include "common/view.glsl"
#include "rays/bvh.glsl"
#include "scene/tables.glsl"

const float INFINITE_DISTANCE = 1e30;

CONSTANT_ARRAY(Corners, uvec3, 4);

// What rays need of a geometry, in the slot that it has in the table of geometries.
struct RayGeometry {
    // This is null if it has no triangles, or if they are all in the merged BLAS.
    BvhNodes blas;
    Corners corners;
    // The CDF of its triangles' areas, if an instance of it emits light.
    Cdf areas;
    uint triangle_count;
    uint padding;
};
CONSTANT_ARRAY(RayGeometries, RayGeometry, 16);

struct RayScene {
    SceneTables tables;
    RayGeometries geometries;
    // Each of many worlds has a TLAS of its own, one after the other.
    BvhNodes tlas_nodes;
    TlasLeaves tlas_leaves;
    // The target of each member of the merged BLAS.
    Words members;
    Lights lights;
    // The instances that emit light, in the order of their slots, and the CDF of their power.
    Words emitters;
    Cdf emitter_cdf;
    BrdfLut brdf_lut;
    vec3 anchor;
    uint emitter_count;
    uint nodes_per_world;
    uint leaves_per_world;
    // scene_of() takes these from a view.
    LightRange light_range;
    EnvironmentMaps environment;
};

// Returns the part of the scene that a view sees. Its instances count from the view's first.
RayScene scene_of(RayScene scene, View view) {
    uint world = view.first_instance / max(view.instance_count, 1);
    scene.tables.instances = Instances(uint64_t(scene.tables.instances) + 64ul * view.first_instance);
    scene.tables.instance_shading = InstanceShadings(uint64_t(scene.tables.instance_shading) + 16ul * view.first_instance);
    scene.tlas_nodes = BvhNodes(uint64_t(scene.tlas_nodes) + 64ul * world * scene.nodes_per_world);
    scene.tlas_leaves = TlasLeaves(uint64_t(scene.tlas_leaves) + 64ul * world * scene.leaves_per_world);
    scene.light_range = view.lights;
    scene.environment = view.environment;
    return scene;
}
