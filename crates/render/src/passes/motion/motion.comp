#version 460
// How far, in pixels, what each pixel shows has moved since the last frame.
#include "scene/layers.glsl"
#include "common/camera.glsl"
#include "scene/motion.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(constant_id = 0) const uint FEATURES = 0;
layout(constant_id = 1) const bool HAS_LAYERS = false;

PARAMETERS WriteMotionVectors {
    CameraView camera;
    // With this frame's jitter, which so cancels.
    View previous_view;
    SceneTables scene;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    Motions motions;
    uint motion_count;
    uint vectors;
};

#include "scene/material.glsl"

// What is seen through a faint veil or through glass matters more than they do.
uvec2 dominant_surface(uvec2 pixel) {
    uint index = pixel.y * camera.view.size.x + pixel.x;
    for (uint layer = HAS_LAYERS ? layers.heads.at[index] : 0; layer != 0; layer = layers.fragments.at[layer].next) {
        uvec2 id_depth = layers.fragments.at[layer].id_depth;
        Triangle triangle = LOAD_TRIANGLE(visible.clusters.at[id_depth.x >> TRIANGLE_BITS], id_depth.x, camera.view);
        if (is_mostly_opaque(triangle, barycentrics_at(triangle, pixel, camera.view.size))) return id_depth;
    }
    return pixels.at[index];
}

vec3 earlier_position(Triangle triangle, Barycentrics barycentrics, uint instance_index) {
    Instance instance = triangle.instance;
    if (instance.motion >= motion_count || motions.at[instance.motion].instance != instance_index) {
        return position_at(triangle, barycentrics) + (camera.view.eye - previous_view.eye);
    }
    Motion motion = motions.at[instance.motion];
    Vertices vertices = uint64_t(motion.vertices) != 0 ? motion.vertices : scene.geometries.at[instance.geometry].vertices;
    vec3 local = vec3(0.0);
    [[unroll]] for (int i = 0; i < 3; i++) local += barycentrics.lambda[i] * uintBitsToFloat(vertices.at[triangle.indices[i]].xyz);
    instance.world_from_local = motion.world_from_local;
    return relative_position(instance, previous_view.eye, local);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, camera.view.size))) return;
    uvec2 id_depth = dominant_surface(pixel);

    vec2 center = vec2(pixel) + 0.5;
    vec4 now, before;
    float distance;
    if (id_depth.y != 0) {
        VisibleCluster cluster = visible.clusters.at[id_depth.x >> TRIANGLE_BITS];
        Triangle triangle = LOAD_TRIANGLE(cluster, id_depth.x, camera.view);
        Barycentrics barycentrics = barycentrics_at(triangle, pixel, camera.view.size);
        now = vec4(position_at(triangle, barycentrics), 1.0);
        before = vec4(earlier_position(triangle, barycentrics, cluster.instance), 1.0);
    } else if (sees_ground(camera, center, distance)) {
        now = vec4(unproject(camera, center, distance), 1.0);
        before = now + vec4(camera.view.eye - previous_view.eye, 0.0);
    } else {
        now = before = vec4(unproject(camera, center, 1.0), is_orthographic(camera) ? 1.0 : 0.0);
    }
    vec2 vector = clamp(project(camera.view, now) - project(previous_view, before), -HALF_MAX, HALF_MAX);
    // The root spreads depths over the range of a half float.
    store(vectors, pixel, vec4(vector, sqrt(uintBitsToFloat(id_depth.y)), 0.0));
}
