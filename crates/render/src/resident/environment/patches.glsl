// The environment as a quadtree on each face of a cube. Its leaves are the cube's texels.
#include "lighting/environment.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

const uint LEAF_DEPTH = 8;

struct Patch {
    // This is radiance times solid angle.
    vec3 power;
    float solid_angle;
    // The direction is the mean of the light's, so that a sun keeps its place however coarse the patch.
    vec3 heading;
    float weight;
};
ARRAY(Patches, Patch, 16);

uint patch_index(uint depth, uvec3 at) {
    uint shallower = 2 * ((1u << (2 * depth)) - 1);
    return shallower + (((at.z << depth) + at.y) << depth) + at.x;
}

// Returns a point of the cube from -1 to 1, with the faces in Vulkan's order. `position` is in texels.
vec3 cube_point(uint face, vec2 position, uint side) {
    vec2 p = 2.0 * position / side - 1.0;
    float facing = (face & 1u) == 0 ? 1.0 : -1.0;
    return face < 2 ? vec3(facing, -p.y, -facing * p.x) : face < 4 ? vec3(p.x, facing, facing * p.y) : vec3(facing * p.x, -p.y, facing);
}
