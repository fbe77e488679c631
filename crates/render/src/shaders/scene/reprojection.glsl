// Where a point of a surface was in the last frame.
#include "scene/motion.glsl"
#include "scene/triangle.glsl"

// The point's position in the last frame, relative to that frame's eye.
vec3 previous_position(Motions motions, uint motion_count, Triangle triangle, Barycentrics barycentrics, vec3 eye, vec3 previous_eye) {
    Instance instance = triangle.instance;
    if (!has_moved(motions, motion_count, instance, triangle.instance_index)) {
        return position_at(triangle, barycentrics) + (eye - previous_eye);
    }
    Motion motion = motions.at[instance.motion];
    Vertices vertices = uint64_t(motion.vertices) != 0 ? motion.vertices : triangle.geometry.row.vertices;
    vec3 local = vec3(0.0);
    [[unroll]] for (int i = 0; i < 3; i++) local += barycentrics.lambda[i] * uintBitsToFloat(vertices.at[triangle.indices[i]].xyz);
    instance.world_from_local = motion.world_from_local;
    return relative_position(instance, previous_eye, local);
}
