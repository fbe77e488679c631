// Samples a material's textures, and evaluates its alpha.
#include "scene/triangle.glsl"
#include "scene/texture_sampling.glsl"

// The texture footprint is in pixels. A mip level's box and the bilinear tent together blur by more than the footprint
// that they are asked for, so asking for a whole pixel would lose detail that the image can show.
const float FOOTPRINT = 0.7;

bool has_texture(Triangle triangle, uint slot) {
    bool may_have = HAS_FEATURE(FEATURE_TEXTURES) && (slot == SLOT_BASE_COLOR || !HAS_FEATURE(FEATURE_ONE_TEXTURE));
    return may_have && (triangle.material.row.texture_mask & (1u << slot)) != 0;
}

// A missing set of coordinates falls back to the last that there is.
mat3x2 corner_uvs(Triangle triangle, TextureUse use) {
    uint set_count = triangle.geometry.row.uv_set_count;
    if (set_count == 0) return mat3x2(vec2(0.0), vec2(0.0), vec2(0.0));
    uint first = min(use.sampler_and_set >> 16, set_count - 1) * triangle.geometry.row.vertex_count;
    Uvs uvs = triangle.geometry.row.uvs;
    uvec3 at = first + triangle.indices;
    return mat3x2(uvs.at[at.x], uvs.at[at.y], uvs.at[at.z]);
}

// Returns white if the material has no texture in `slot`.
vec4 sample_slot(Triangle triangle, Barycentrics barycentrics, uint slot) {
    if (!has_texture(triangle, slot)) return vec4(1.0);
    TextureUse use = triangle.material.row.textures[slot];
    mat3x2 uvs = corner_uvs(triangle, use);
    mat2 transform = mat2(use.uv_matrix);
    // Edges are interpolated rather than corners, since the derivatives sum to zero only roughly.
    mat2 edges = transform * mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    vec2 uv = transform * uvs[0] + use.uv_offset + edges * barycentrics.lambda.yz;
    return sample_texture(use, uv, edges * barycentrics.ddx.yz * FOOTPRINT, edges * barycentrics.ddy.yz * FOOTPRINT);
}

vec4 base_color(Triangle triangle, Barycentrics barycentrics) {
    // A float texture can hold more than a surface can reflect.
    vec4 color = triangle.material.row.base_color * clamp(sample_slot(triangle, barycentrics, SLOT_BASE_COLOR), 0.0, 1.0);
    if ((triangle.geometry.row.flags & HAS_COLORS) != 0) {
        vec4 tint = vec4(0.0);
        [[unroll]] for (int i = 0; i < 3; i++) {
            uvec2 bits = triangle.geometry.row.colors.at[triangle.indices[i]];
            tint += barycentrics.lambda[i] * vec4(unpackUnorm2x16(bits.x), unpackUnorm2x16(bits.y));
        }
        color *= tint;
    }
    return color;
}

// Custom materials are appended to the shader, if the scene has any.
#ifdef HAS_CUSTOM_MATERIALS
#define NEEDS_CUSTOM_MATERIALS
float custom_alpha(Triangle triangle, Barycentrics barycentrics);
#endif

// Coverage is 0 in a hole, 1 where the surface is solid, and alpha where it is blended.
float coverage(Triangle triangle, Barycentrics barycentrics) {
    float alpha = base_color(triangle, barycentrics).a * sample_slot(triangle, barycentrics, SLOT_OPACITY).a;
#ifdef HAS_CUSTOM_MATERIALS
    alpha *= custom_alpha(triangle, barycentrics);
#endif
    return (triangle.material.row.flags & MATERIAL_BLENDS) != 0 ? saturate(alpha) : step(triangle.material.row.alpha_cutoff, alpha);
}

// Shadow maps and motion vectors hold one surface in each pixel, so they need a yes or a no.
bool is_mostly_opaque(Triangle triangle, Barycentrics barycentrics) {
    float blocked = coverage(triangle, barycentrics);
    if (HAS_FEATURE(FEATURE_TRANSMISSION) && triangle.material.row.transmission > 0.0) {
        float metallic = triangle.material.row.metallic * sample_slot(triangle, barycentrics, SLOT_METALLIC_ROUGHNESS).b;
        blocked *= 1.0 - triangle.material.row.transmission * sample_slot(triangle, barycentrics, SLOT_TRANSMISSION).r * (1.0 - metallic);
    }
    return blocked >= 0.5;
}
