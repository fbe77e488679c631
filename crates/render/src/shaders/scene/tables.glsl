// The tables of geometries, instances and lights.

#include "scene/material_row.glsl"

// A vertex is its position's bits, then its normal in 16 + 16 octahedral bits.
CONSTANT_ARRAY(Vertices, uvec4, 16);
// A triangle is three bytes, each counting from its cluster's first vertex.
CONSTANT_ARRAY(Triangles, uint, 4);
// A tangent is octahedral, as a normal is. The lowest bit is set where the bitangent is negated.
CONSTANT_ARRAY(Tangents, uint, 4);
CONSTANT_ARRAY(Uvs, vec2, 8);
// A colour is four 16-bit fractions.
CONSTANT_ARRAY(VertexColors, uvec2, 8);

struct Cluster {
    vec4 sphere;
    uint first_vertex;
    // Clusters of points all share the first triangles, and have the bits of their points' radius here.
    uint first_triangle;
    uint triangle_count;
    uint vertex_count;
};
CONSTANT_ARRAY(Clusters, Cluster, 16);

// A cluster is drawn where its own error is too small to see, and its parent's is not.
struct LodCluster {
    vec4 sphere;
    vec4 parent_sphere;
    float error;
    float parent_error;
    uint cluster;
    uint padding;
};
CONSTANT_ARRAY(LodClusters, LodCluster, 16);

const uint HAS_NORMALS = 1;
const uint HAS_TANGENTS = 2;
const uint HAS_COLORS = 4;
// A line or a point is a pair of triangles with no area, which is widened on the screen.
const uint IS_LINES = 8;
const uint IS_POINTS = 16;
// The tangents were generated from the texture coordinates, and are not an author's.
const uint HAS_GENERATED_TANGENTS = 32;
// These are for clouds of splats.
const uint IS_ANTIALIASED = 0x100;
const uint IS_LINEAR_COLOR = 0x200;

struct Geometry {
    vec4 sphere;
    // This counts the clusters at full detail. Any coarser clusters follow them.
    uint cluster_count;
    uint vertex_count;
    uint uv_set_count;
    uint flags;
    Clusters clusters;
    Vertices vertices;
    Triangles triangles;
    Tangents tangents;
    // The sets are stored one after the other.
    Uvs uvs;
    VertexColors colors;
    // The bounding box has the sphere's centre.
    vec3 half_size;
    // This is 0 for a geometry with no levels of detail.
    uint lod_cluster_count;
    // They are sorted by falling parent error, so that a far instance needs only the first few.
    LodClusters lod_clusters;
    // A cloud has no clusters. Its vertices are the centres of its splats, each with its largest standard
    // deviation. In place of colours it has `splat_stride` times 16 bytes for each splat: its shape, and then its harmonics.
    uint splat_count;
    uint splat_stride;
};
CONSTANT_ARRAY(Geometries, Geometry, 16);
ROW_POINTER(GeometryPointer, Geometry);

struct Instance {
    // These are the rows of the matrix.
    vec4 world_from_local[3];
    // This is NONE if the instance is hidden or the slot is vacant.
    uint geometry;
    uint material;
    // This bounds how much the transform stretches any length. It is negative if the transform mirrors.
    float signed_scale;
    // This is a row of the motions. It is valid only if that row names this instance.
    uint motion;
};
CONSTANT_ARRAY(Instances, Instance, 16);

const uint INSTANCE_IS_OUTLINED = 1;

// The data that only shading needs has a table of its own, which keeps culling's rows small.
struct InstanceShading {
    vec3 tint;
    uint flags;
};
CONSTANT_ARRAY(InstanceShadings, InstanceShading, 16);
ROW_POINTER(InstanceShadingPointer, InstanceShading);

const uint SHAPE_POINT = 0;
const uint SHAPE_SPHERE = 1;
const uint SHAPE_RECTANGLE = 2;
const uint SHAPE_DISC = 3;

struct Light {
    vec3 position;
    // This is 0 for a light with no range.
    float inverse_range2;
    vec3 intensity;
    // The cone fades as saturate(cosine * cone_scale + cone_offset)².
    float cone_scale;
    // The light shines along this direction.
    vec3 direction;
    float cone_offset;
    // This is the radius twice, but for a rectangle. A directional light has it at a distance of 1.
    vec2 half_size;
    uint shape;
    // A rectangle's width is along this octahedral direction.
    uint tangent;
};
CONSTANT_ARRAY(Lights, Light, 16);

struct SceneTables {
    Instances instances;
    InstanceShadings instance_shading;
    Geometries geometries;
    Materials materials;
};

// Cigolle et al., "A Survey of Efficient Representations for Independent Unit Vectors", 2014.
vec2 fold_octahedron(vec3 direction) {
    vec3 v = direction / max(abs(direction.x) + abs(direction.y) + abs(direction.z), 1e-30);
    return v.z >= 0.0 ? v.xy : (1.0 - abs(v.yx)) * mix(vec2(-1.0), vec2(1.0), greaterThanEqual(v.xy, vec2(0.0)));
}

vec3 unfold_octahedron(vec2 folded) {
    vec3 v = vec3(folded, 1.0 - abs(folded.x) - abs(folded.y));
    float overhang = max(-v.z, 0.0);
    v.xy += mix(vec2(overhang), vec2(-overhang), greaterThanEqual(v.xy, vec2(0.0)));
    return normalize(v);
}

uint encode_octahedral(vec3 direction) {
    return packSnorm2x16(fold_octahedron(direction));
}

vec3 decode_octahedral(uint bits) {
    return unfold_octahedron(unpackSnorm2x16(bits));
}

// Returns a position relative to `eye`. The eye is subtracted first, so that small things far away keep their shape.
vec3 relative_position(Instance instance, vec3 eye, vec3 local) {
    precise vec4 x = instance.world_from_local[0] - vec4(0.0, 0.0, 0.0, eye.x);
    precise vec4 y = instance.world_from_local[1] - vec4(0.0, 0.0, 0.0, eye.y);
    precise vec4 z = instance.world_from_local[2] - vec4(0.0, 0.0, 0.0, eye.z);
    return vec3(affine_dot(x, local), affine_dot(y, local), affine_dot(z, local));
}
