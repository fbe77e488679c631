#version 460
// How far, in pixels, what each pixel shows has moved since the last frame.
#include "layers.glsl"
#include "camera.glsl"
#include "../mirror/motion.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(constant_id = 0) const uint FEATURES = 0;
layout(constant_id = 1) const bool HAS_LAYERS = false;

PARAMETERS MeasureMotion {
    CameraView camera;
    // With this frame's jitter, which so cancels.
    View earlier_view;
    SceneTables scene;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    Motions motions;
    uint motion_count;
    uint vectors;
};

#include "material.glsl"

// What is seen through a faint veil or through glass matters more than they do.
uvec2 dominant_surface(uvec2 pixel) {
    uint index = pixel.y * camera.view.size.x + pixel.x;
    for (uint layer = HAS_LAYERS ? layers.heads.at[index] : 0; layer != 0; layer = layers.fragments.at[layer].next) {
        uvec2 seen = layers.fragments.at[layer].seen;
        Triangle triangle = LOAD_TRIANGLE(visible.clusters.at[seen.x >> TRIANGLE_BITS], seen.x, camera.view);
        if (blocks_light(triangle, weights_at(triangle, pixel, camera.view.size))) return seen;
    }
    return pixels.at[index];
}

vec3 earlier_position(Triangle triangle, Weights weights, uint instance_index) {
    Instance instance = triangle.instance;
    if (instance.motion >= motion_count || motions.at[instance.motion].instance != instance_index) {
        return position_at(triangle, weights) + (camera.view.eye - earlier_view.eye);
    }
    Motion motion = motions.at[instance.motion];
    Vertices vertices = uint64_t(motion.vertices) != 0 ? motion.vertices : scene.geometries.at[instance.geometry].vertices;
    vec3 local = vec3(0.0);
    [[unroll]] for (int i = 0; i < 3; i++) local += weights.value[i] * uintBitsToFloat(vertices.at[triangle.indices[i]].xyz);
    instance.world_from_local = motion.world_from_local;
    return relative_position(instance, earlier_view.eye, local);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, camera.view.size))) return;
    uvec2 seen = dominant_surface(pixel);

    vec2 center = vec2(pixel) + 0.5;
    vec4 now, before;
    float distance;
    if (seen.y != 0) {
        VisibleCluster cluster = visible.clusters.at[seen.x >> TRIANGLE_BITS];
        Triangle triangle = LOAD_TRIANGLE(cluster, seen.x, camera.view);
        Weights weights = weights_at(triangle, pixel, camera.view.size);
        now = vec4(position_at(triangle, weights), 1.0);
        before = vec4(earlier_position(triangle, weights, cluster.instance), 1.0);
    } else if (sees_ground(camera, center, distance)) {
        now = vec4(unproject(camera, center, distance), 1.0);
        before = now + vec4(camera.view.eye - earlier_view.eye, 0.0);
    } else {
        now = before = vec4(unproject(camera, center, 1.0), is_orthographic(camera) ? 1.0 : 0.0);
    }
    vec2 vector = clamp(project(camera.view, now) - project(earlier_view, before), -LARGEST_HALF, LARGEST_HALF);
    // The root spreads depths over the range of a half float.
    store(vectors, pixel, vec4(vector, sqrt(uintBitsToFloat(seen.y)), 0.0));
}
