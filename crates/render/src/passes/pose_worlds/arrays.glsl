// Reads the user's arrays, which are [world, column, component] with any strides.
#include "common/quaternion.glsl"
#include "prelude.glsl"

struct WorldArray {
    // This is the first value of the batch's first world. It is valid even if the array is absent.
    Words first;
    // The strides are in bytes.
    ivec3 strides;
    // This is 0 if the array is absent.
    uint element_bytes;
};

// A pose is a position and then a quaternion, whose real part is component 3 or 6.
struct PoseArray {
    WorldArray values;
    uint real_part;
    uint padding;
};

struct RigidPose {
    vec3 position;
    vec4 rotation;
};

const RigidPose IDENTITY_POSE = RigidPose(vec3(0.0), vec4(0.0, 0.0, 0.0, 1.0));

bool has_column(WorldArray array, uint column) {
    return array.element_bytes != 0 && column != NONE;
}

// Lavapipe may load in a branch that is not taken, so NONE reads the first column.
uint64_t address_of(WorldArray array, uint world, uint column, uint component) {
    i64vec3 steps = i64vec3(array.strides) * i64vec3(world, column == NONE ? 0 : column, component);
    return uint64_t(array.first) + uint64_t(steps.x + steps.y + steps.z);
}

float float_at(WorldArray array, uint world, uint column, uint component) {
    return uintBitsToFloat(Words(address_of(array, world, column, component)).at[0]);
}

vec3 vector_at(WorldArray array, uint world, uint column, uint first) {
    return vec3(float_at(array, world, column, first), float_at(array, world, column, first + 1), float_at(array, world, column, first + 2));
}

int64_t integer_at(WorldArray array, uint world, uint column) {
    uint64_t address = address_of(array, world, column, 0);
    Words words = Words(address & ~3ul);
    uint low = words.at[0], high = words.at[array.element_bytes / 8];
    if (array.element_bytes == 1) return int64_t(bitfieldExtract(low, 8 * int(address & 3ul), 8));
    return array.element_bytes == 8 ? int64_t(pack64(uvec2(low, high))) : int64_t(int(low));
}

// Returns which of `count` things a world has chosen, or NONE.
uint choice_at(WorldArray array, uint world, uint column, uint count) {
    int64_t index = integer_at(array, world, column);
    return has_column(array, column) && index >= 0 && index < int64_t(count) ? uint(index) : NONE;
}

// The bits are tested, since a driver may assume that no value is NaN.
bool is_finite(vec4 values) {
    return all(lessThan(floatBitsToUint(values) & 0x7FFFFFFFu, uvec4(0x7F800000u)));
}

// Returns false, and the identity, unless the pose is finite and its quaternion has a direction.
bool load_pose(PoseArray poses, uint world, uint column, out RigidPose pose) {
    vec3 position = vector_at(poses.values, world, column, 0);
    vec4 rotation = vec4(vector_at(poses.values, world, column, poses.real_part == 3 ? 4 : 3), float_at(poses.values, world, column, poses.real_part));
    float length2 = dot(rotation, rotation);
    bool is_valid = is_finite(vec4(position, length2)) && length2 > 1e-30;
    pose = is_valid ? RigidPose(position, rotation / sqrt(length2)) : IDENTITY_POSE;
    return is_valid;
}

RigidPose compose(RigidPose outer, RigidPose inner) {
    vec4 a = outer.rotation, b = inner.rotation;
    vec4 rotation = vec4(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
    return RigidPose(outer.position + rotate(a, inner.position), rotation);
}

struct Aabb {
    vec3 center;
    vec3 half_size;
};
ARRAY(Aabbs, Aabb, 8);
