// The scene as the GPU mirrors it.

#include "prelude.glsl"

// A vertex is its position's bits, then its normal in 16 + 16 octahedral bits.
CONSTANT_ARRAY(Vertices, uvec4, 16);
// A triangle is three bytes, each counting from its cluster's first vertex.
CONSTANT_ARRAY(Triangles, uint, 4);
// Octahedral like a normal. The lowest bit is set where the bitangent is negated.
CONSTANT_ARRAY(Tangents, uint, 4);
CONSTANT_ARRAY(Uvs, vec2, 8);
// Four 16-bit fractions.
CONSTANT_ARRAY(VertexColors, uvec2, 8);

struct Cluster {
    vec4 sphere;
    uint first_vertex;
    uint first_triangle;
    uint triangle_count;
    uint padding;
};
CONSTANT_ARRAY(Clusters, Cluster, 16);

const uint HAS_NORMALS = 1;
const uint HAS_TANGENTS = 2;
const uint HAS_COLORS = 4;

struct Geometry {
    vec4 sphere;
    uint cluster_count;
    uint vertex_count;
    uint uv_set_count;
    uint flags;
    Clusters clusters;
    Vertices vertices;
    Triangles triangles;
    Tangents tangents;
    // One set after the other.
    Uvs uvs;
    VertexColors colors;
};
CONSTANT_ARRAY(Geometries, Geometry, 16);

const uint SAMPLER_INDEX_MASK = 0x7FFF;
const uint SAMPLER_IS_SMOOTH = 0x8000;

struct TextureUse {
    // The columns of a 2×2 matrix.
    vec4 uv_matrix;
    vec2 uv_offset;
    uint image;
    // The sampler in the low half, and the set of coordinates in the high half.
    uint sampler_and_set;
};

const uint SLOT_BASE_COLOR = 0;
const uint SLOT_METALLIC_ROUGHNESS = 1;
const uint SLOT_NORMAL = 2;
const uint SLOT_OCCLUSION = 3;
const uint SLOT_EMISSIVE = 4;
const uint SLOT_COUNT = 5;

// What a material needs of the shader. Materials that need the same make a class.
const uint FEATURE_TEXTURES = 1;
// Set where samplers cannot be trusted with anisotropy.
const uint FEATURE_SHADER_ANISOTROPY = 2;

// Each list of triangles is rasterized by a variant of its own.
const uint LIST_OPAQUE = 0;
const uint LIST_MASKED = 1;
const uint LIST_COUNT = 2;

struct Material {
    vec4 base_color;
    vec3 emissive;
    float metallic;
    float roughness;
    float normal_scale;
    float occlusion_strength;
    float alpha_cutoff;
    // A bit for each slot that has a texture.
    uint texture_mask;
    uint double_sided;
    uint list;
    uint shading_class;
    TextureUse textures[SLOT_COUNT];
};
CONSTANT_ARRAY(Materials, Material, 16);

struct Instance {
    // Rows.
    vec4 world_from_local[3];
    // NONE in a free slot.
    uint geometry;
    uint material;
    // At least the factor by which it stretches any length. Negative if it mirrors.
    float signed_scale;
    uint padding;
};
CONSTANT_ARRAY(Instances, Instance, 16);

struct Light {
    vec3 position;
    // 0 for no limit.
    float inverse_range2;
    vec3 intensity;
    // The cone fades as saturate(cosine * cone_scale + cone_offset)².
    float cone_scale;
    // Where it shines.
    vec3 direction;
    float cone_offset;
};
CONSTANT_ARRAY(Lights, Light, 16);

struct SceneTables {
    Instances instances;
    Geometries geometries;
    Materials materials;
    // Directional ones first.
    Lights lights;
    uint directional_light_count;
    uint light_count;
};

vec3 decode_direction(uint bits) {
    vec2 folded = unpackSnorm2x16(bits);
    vec3 v = vec3(folded, 1.0 - abs(folded.x) - abs(folded.y));
    float overhang = max(-v.z, 0.0);
    v.xy += mix(vec2(overhang), vec2(-overhang), greaterThanEqual(v.xy, vec2(0.0)));
    return normalize(v);
}

// `precise`, so that every triangle around a vertex gets the same bits for it and none cracks.
float affine_dot(vec4 row, vec3 p) {
    precise float result = fma(row.x, p.x, fma(row.y, p.y, fma(row.z, p.z, row.w)));
    return result;
}

// Relative to `eye`, which is taken off first so that small things far away keep their shape.
vec3 relative_position(Instance instance, vec3 eye, vec3 local) {
    precise vec4 x = instance.world_from_local[0] - vec4(0.0, 0.0, 0.0, eye.x);
    precise vec4 y = instance.world_from_local[1] - vec4(0.0, 0.0, 0.0, eye.y);
    precise vec4 z = instance.world_from_local[2] - vec4(0.0, 0.0, 0.0, eye.z);
    return vec3(affine_dot(x, local), affine_dot(y, local), affine_dot(z, local));
}
