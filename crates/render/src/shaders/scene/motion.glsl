// An instance's transform before the scene's last change.
#include "scene/tables.glsl"

const uint MOVE_GROUP = 128;

struct Motion {
    vec4 world_from_local[3];
    // These are the vertices of the earlier pose, if the pose changed.
    Vertices vertices;
    uint instance;
    // Only a move that is still to be applied uses this.
    float signed_scale;
};
ARRAY(Motions, Motion, 16);

// Takes a point of an instance, relative to `eye`, to where `motion` has it, relative to `other_eye`.
vec3 carry_point(Instance instance, vec3 eye, vec3 point, Motion motion, vec3 other_eye) {
    vec4 rows[3] = instance.world_from_local;
    float stretch = abs(instance.signed_scale);
    mat3 linear = transpose(mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz)) / stretch;
    vec3 offset = (point - relative_position(instance, eye, vec3(0.0))) / stretch;
    // An instance that is squashed flat has no inverse, and takes the nearest point that fits.
    vec3 local = abs(determinant(linear)) > 1e-7 ? inverse(linear) * offset : inverse(transpose(linear) * linear + mat3(1e-4)) * (offset * linear);
    instance.world_from_local = motion.world_from_local;
    return relative_position(instance, other_eye, local);
}

// Whether the scene's last change has moved an instance, which is in the row `index`.
bool has_moved(Motions motions, uint motion_count, Instance instance, uint index) {
    return instance.motion < motion_count && motions.at[instance.motion].instance == index;
}
