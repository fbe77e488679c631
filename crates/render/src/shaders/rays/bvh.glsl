// A four-wide bounding volume hierarchy with quantized boxes: Ylitie et al., "Efficient Incoherent Ray
// Traversal on GPUs Through Compressed Wide BVHs", 2017. Instances and triangles have the same kind.
#include "prelude.glsl"

const uint BVH_MAX_DEPTH = 20;
// A child is the index of a node, or NONE, or this flag with a leaf's length less one, and its first primitive.
const uint BVH_LEAF = 0x80000000;
const uint BVH_COUNT_SHIFT = 29;
const uint BVH_FIRST_MASK = (1 << BVH_COUNT_SHIFT) - 1;

// Each word of `least` and `greatest` has a byte for each child: a number of steps from the origin.
struct BvhNode {
    vec3 origin;
    // This is 0 if the node holds nothing.
    vec3 step;
    uvec3 least;
    uvec3 greatest;
    uvec4 children;
};
ARRAY(BvhNodes, BvhNode, 16);

// A BLAS is its nodes and then its triangles, which are counted from the start of the nodes.
struct BvhTriangle {
    vec3 a;
    // This is its number in its geometry.
    uint number;
    vec3 b;
    // This says whose it is, if its BLAS is the merged one.
    uint member;
    vec3 c;
    uint padding;
};
ARRAY(BvhTriangles, BvhTriangle, 16);

// A target is an instance's slot with these flags, or NONE for a member that has left the merged BLAS.
const uint TARGET_SLOT_MASK = 0x0FFFFFFF;
const uint TARGET_IS_MERGED = 1 << 28;
const uint TARGET_IS_MIRRORED = 1 << 29;
const uint TARGET_IS_DOUBLE_SIDED = 1 << 30;
const uint TARGET_NEEDS_ALPHA_TEST = 0x80000000;

struct TlasLeaf {
    // These are the rows of the inverse of the linear part. Their last column is the instance's position.
    vec4 local_from_world[3];
    BvhNodes blas;
    uint target;
    uint padding;
};
ARRAY(TlasLeaves, TlasLeaf, 16);

struct Ray {
    vec3 origin;
    vec3 direction;
    float t_max;
};

vec3 safe_inverse(vec3 direction) {
    float least = 1e-12 * max_component(abs(direction));
    return 1.0 / mix(direction, vec3(least), lessThan(abs(direction), vec3(least)));
}

// Returns 1024 more than each byte. Going through half floats avoids the slow conversion from integers.
vec4 biased_bytes(uint bytes) {
    vec2 even = unpackHalf2x16(bytes & 0x00FF00FFu | 0x64006400u), odd = unpackHalf2x16(bytes >> 8 & 0x00FF00FFu | 0x64006400u);
    return vec4(even.x, odd.x, even.y, odd.y);
}

// Returns where a ray enters each child's box, and sets the `children` that it misses to NONE.
vec4 intersect_children(BvhNode node, vec3 origin, vec3 inverse_direction, float t_max, out uvec4 children) {
    vec3 scale = node.step * inverse_direction, bias = (node.origin - origin) * inverse_direction - 1024.0 * scale;
    bvec3 is_backwards = lessThan(inverse_direction, vec3(0.0));
    uvec3 near = mix(node.least, node.greatest, is_backwards), far = mix(node.greatest, node.least, is_backwards);
    vec4 enters = vec4(0.0), leaves = vec4(t_max);
    [[unroll]] for (int axis = 0; axis < 3; axis++) {
        enters = max(enters, biased_bytes(near[axis]) * scale[axis] + bias[axis]);
        leaves = min(leaves, biased_bytes(far[axis]) * scale[axis] + bias[axis]);
    }
    // Ize, "Robust BVH Ray Traversal", 2013.
    children = mix(uvec4(NONE), node.children, lessThanEqual(enters, leaves * 1.000002));
    return enters;
}

// Returns the matrix that takes a ray's direction to +z, for intersect_triangle().
mat3 ray_shear(vec3 direction) {
    vec3 size = abs(direction);
    vec3 z = size.x >= max(size.y, size.z) ? vec3(1.0, 0.0, 0.0) : size.y >= size.z ? vec3(0.0, 1.0, 0.0) : vec3(0.0, 0.0, 1.0);
    vec3 x = z.zxy, y = z.yzx, along = z / dot(z, direction);
    // Swapping the sides keeps the winding.
    float side = sign(dot(z, direction));
    return mat3((x - along * dot(x, direction)) * side, y - along * dot(y, direction), along);
}

vec3 sheared(mat3 shear, vec3 point) {
    precise vec3 result = fma(vec3(point.x), vec3(shear[0].x, shear[1].x, shear[2].x),
        fma(vec3(point.y), vec3(shear[0].y, shear[1].y, shear[2].y), point.z * vec3(shear[0].z, shear[1].z, shear[2].z)));
    return result;
}

// Woop et al., "Watertight Ray/Triangle Intersection", 2013. Returns the last two barycentric coordinates and
// the distance, which is not above 0 for a miss.
vec3 intersect_triangle(BvhTriangle triangle, vec3 origin, mat3 shear, out bool is_back) {
    vec3 a = sheared(shear, triangle.a - origin), b = sheared(shear, triangle.b - origin), c = sheared(shear, triangle.c - origin);
    precise vec3 areas = vec3(b.x * c.y - b.y * c.x, c.x * a.y - c.y * a.x, a.x * b.y - a.y * b.x);
    float total = areas.x + areas.y + areas.z;
    is_back = total > 0.0;
    if (total == 0.0 || (max_component(areas) > 0.0 && max_component(-areas) > 0.0)) return vec3(0.0);
    areas /= total;
    return vec3(areas.yz, dot(areas, vec3(a.z, b.z, c.z)));
}
