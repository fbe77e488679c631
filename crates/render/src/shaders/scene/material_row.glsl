// A row of the material table. The fields are those of `pyrolith_assets::Material`.
#include "prelude.glsl"

const uint SAMPLER_INDEX_MASK = 0x7FFF;
const uint SAMPLER_IS_SMOOTH = 0x8000;

struct TextureUse {
    // These are the columns of a 2×2 matrix.
    vec4 uv_matrix;
    vec2 uv_offset;
    uint image;
    // The low half is the sampler, and the high half is the set of coordinates.
    uint sampler_and_set;
};

const uint SLOT_BASE_COLOR = 0;
const uint SLOT_METALLIC_ROUGHNESS = 1;
const uint SLOT_NORMAL = 2;
const uint SLOT_OCCLUSION = 3;
const uint SLOT_EMISSIVE = 4;
const uint SLOT_SPECULAR = 5;
const uint SLOT_SPECULAR_COLOR = 6;
const uint SLOT_SPECULAR_GLOSSINESS = 7;
const uint SLOT_CLEARCOAT = 8;
const uint SLOT_CLEARCOAT_ROUGHNESS = 9;
const uint SLOT_CLEARCOAT_NORMAL = 10;
const uint SLOT_SHEEN_COLOR = 11;
const uint SLOT_SHEEN_ROUGHNESS = 12;
const uint SLOT_TRANSMISSION = 13;
const uint SLOT_THICKNESS = 14;
const uint SLOT_IRIDESCENCE = 15;
const uint SLOT_IRIDESCENCE_THICKNESS = 16;
const uint SLOT_ANISOTROPY = 17;
const uint SLOT_DIFFUSE_TRANSMISSION = 18;
const uint SLOT_DIFFUSE_TRANSMISSION_COLOR = 19;
const uint SLOT_OPACITY = 20;
const uint SLOT_COUNT = 21;

// Features say what a material needs of the shader. Materials with the same features form a class.
// A shader with more features than a material needs must give the same result.
const uint FEATURE_TEXTURES = 1;
// This is set where samplers cannot be trusted with anisotropy.
const uint FEATURE_SHADER_ANISOTROPY = 1 << 1;
// This is set for all classes if the scene has any point or line.
const uint FEATURE_POINTS_AND_LINES = 1 << 2;
const uint FEATURE_UNLIT = 1 << 3;
const uint FEATURE_SPECULAR = 1 << 4;
const uint FEATURE_SPECULAR_GLOSSINESS = 1 << 5;
const uint FEATURE_CLEARCOAT = 1 << 6;
const uint FEATURE_SHEEN = 1 << 7;
const uint FEATURE_IRIDESCENCE = 1 << 8;
const uint FEATURE_ANISOTROPY = 1 << 9;
const uint FEATURE_DIFFUSE_TRANSMISSION = 1 << 10;
const uint FEATURE_TRANSMISSION = 1 << 11;
const uint FEATURE_VOLUME = 1 << 12;
const uint FEATURE_DISPERSION = 1 << 13;
// This may be set for all classes if no material has any texture but its base colour.
const uint FEATURE_ONE_TEXTURE = 1 << 14;

// Each list of triangles is rasterized by a variant of its own.
const uint LIST_OPAQUE = 0;
const uint LIST_MASKED = 1;
// Layered surfaces are blended or transmissive.
const uint LIST_LAYERED = 2;
const uint LIST_COUNT = 3;

const uint MATERIAL_IS_DOUBLE_SIDED = 1;
const uint MATERIAL_BLENDS = 2;
// The material's textures are on the GPU, and the frame has the pipelines that it needs.
const uint MATERIAL_IS_READY = 4;

// These are the types of a custom material's parameters. A slot that keeps its default has 0.
const uint KIND_BOOL = 1;
const uint KIND_INT = 2;
const uint KIND_UINT = 3;
const uint KIND_FLOAT = 4;
const uint KIND_VEC2 = 5;
const uint KIND_VEC3 = 6;
const uint KIND_VEC4 = 7;
const uint KIND_TEXTURE = 8;

// A parameter is up to four numbers, or the fields of a TextureUse.
struct MaterialParameter {
    uvec4 bits;
    vec2 uv_offset;
    uint image;
    uint sampler_and_set;
    uint kind;
    uvec3 padding;
};
CONSTANT_ARRAY(MaterialParameters, MaterialParameter, 16);

struct Material {
    vec4 base_color;
    vec3 emissive;
    float metallic;
    float roughness;
    float normal_scale;
    float occlusion_strength;
    float alpha_cutoff;
    // The mask has a bit for each slot that has a texture.
    uint texture_mask;
    uint flags;
    uint list;
    uint shading_class;
    TextureUse textures[SLOT_COUNT];

    vec3 specular_color;
    float specular;
    vec3 sheen_color;
    float sheen_roughness;
    vec3 diffuse_transmission_color;
    float diffuse_transmission;
    // This is the volume's absorption coefficient, per metre.
    vec3 absorption;
    float thickness;
    float transmission;
    float ior;
    float dispersion;
    float glossiness;
    float clearcoat;
    float clearcoat_roughness;
    float clearcoat_normal_scale;
    uint features;
    vec2 iridescence_thickness;
    float iridescence;
    float iridescence_ior;
    // These are the cosine and the sine of the rotation.
    vec2 anisotropy_direction;
    float anisotropy;
    // This is 0 for a material with no shader of its own.
    uint custom_shader;
    MaterialParameters parameters;
    uint parameter_count;
    uint padding;
};
CONSTANT_ARRAY(Materials, Material, 16);
ROW_POINTER(MaterialPointer, Material);
