// The functions that a custom material's shader can call. The engine includes this file for it.
#include "pyrolith/spot.glsl"

struct Texture {
    TextureUse internal_use;
};
const Texture NO_TEXTURE = Texture(TextureUse(vec4(0.0), vec2(0.0), NONE, 0));

// Samples a texture at any coordinates, given their derivatives. A texture that was not set is white.
vec4 texel(Texture image, vec2 uv, vec2 uv_per_x, vec2 uv_per_y) {
    TextureUse use = image.internal_use;
    if (use.image == NONE) return vec4(1.0);
    mat2 transform = mat2(use.uv_matrix);
    return sample_texture(use, transform * uv + use.uv_offset, transform * uv_per_x * FOOTPRINT, transform * uv_per_y * FOOTPRINT);
}

// Samples a texture at the spot, with the texture's own set of coordinates.
vec4 texel(Texture image, Spot spot) {
    mat3x2 uvs = corner_uvs(spot.internal_triangle, image.internal_use);
    mat2 edges = mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    Barycentrics barycentrics = spot.internal_barycentrics;
    return texel(image, uvs[0] + edges * barycentrics.lambda.yz, edges * barycentrics.ddx.yz, edges * barycentrics.ddy.yz);
}

// The rest is for the code that is generated around a material.

// Overloads that keep `value` unless the material gives one of the same kind.
#define DEFINE_LOAD(Type, own_kind, loaded) \
    void load_parameter(Triangle triangle, uint slot, inout Type value) { \
        if (slot >= triangle.material.row.parameter_count || triangle.material.row.parameters.at[slot].kind != own_kind) return; \
        MaterialParameter given = triangle.material.row.parameters.at[slot]; \
        value = loaded; \
    }
DEFINE_LOAD(bool, KIND_BOOL, given.bits.x != 0)
DEFINE_LOAD(int, KIND_INT, int(given.bits.x))
DEFINE_LOAD(uint, KIND_UINT, given.bits.x)
DEFINE_LOAD(float, KIND_FLOAT, uintBitsToFloat(given.bits.x))
DEFINE_LOAD(vec2, KIND_VEC2, uintBitsToFloat(given.bits.xy))
DEFINE_LOAD(vec3, KIND_VEC3, uintBitsToFloat(given.bits.xyz))
DEFINE_LOAD(vec4, KIND_VEC4, uintBitsToFloat(given.bits))
DEFINE_LOAD(Texture, KIND_TEXTURE, Texture(TextureUse(uintBitsToFloat(given.bits), given.uv_offset, given.image, given.sampler_and_set)))

// Lighting relies on these ranges.
void sanitize_surface(inout Surface s, vec3 normal) {
    s.metallic = saturate(s.metallic);
    s.roughness = saturate(s.roughness);
    s.normal = normalize_or(s.normal, normal);
}
