// A material's two functions, coverage() and surface(). Every pass goes through them.
// The shader must define FEATURES, the material features that it is built for.

#include "triangle.glsl"

#define HAS_FEATURE(feature) ((FEATURES & (feature)) != 0)
#define MATERIAL scene.materials.at[triangle.instance.material]
#define GEOMETRY scene.geometries.at[triangle.instance.geometry]

#include "sampling.glsl"

// What lighting needs to know about a point. Directions are in world space.
struct Surface {
    vec3 base_color;
    float metallic;
    float roughness;
    float occlusion;
    vec3 emissive;
    vec3 normal;
};

bool has_texture(Triangle triangle, uint slot) {
    return HAS_FEATURE(FEATURE_TEXTURES) && (MATERIAL.texture_mask & (1u << slot)) != 0;
}

// A missing set of coordinates falls back to the last that there is.
mat3x2 corner_uvs(Triangle triangle, TextureUse use) {
    uint set_count = GEOMETRY.uv_set_count;
    if (set_count == 0) return mat3x2(vec2(0.0), vec2(0.0), vec2(0.0));
    uint first = min(use.sampler_and_set >> 16, set_count - 1) * GEOMETRY.vertex_count;
    Uvs uvs = GEOMETRY.uvs;
    uvec3 at = first + triangle.indices;
    return mat3x2(uvs.at[at.x], uvs.at[at.y], uvs.at[at.z]);
}

// White where the material has no texture in `slot`.
vec4 sample_slot(Triangle triangle, Weights weights, uint slot) {
    if (!has_texture(triangle, slot)) return vec4(1.0);
    TextureUse use = MATERIAL.textures[slot];
    mat3x2 uvs = corner_uvs(triangle, use);
    mat2 transform = mat2(use.uv_matrix);
    // Differences, since the weights' derivatives sum to zero only roughly.
    mat2 edges = transform * mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    vec2 uv = transform * uvs[0] + use.uv_offset + edges * weights.value.yz;
    return sample_texture(use, uv, edges * weights.per_x.yz, edges * weights.per_y.yz);
}

vec4 base_color(Triangle triangle, Weights weights) {
    vec4 color = MATERIAL.base_color * sample_slot(triangle, weights, SLOT_BASE_COLOR);
    if ((GEOMETRY.flags & HAS_COLORS) != 0) {
        vec4 tint = vec4(0.0);
        [[unroll]] for (int i = 0; i < 3; i++) {
            uvec2 bits = GEOMETRY.colors.at[triangle.indices[i]];
            tint += weights.value[i] * vec4(unpackUnorm2x16(bits.x), unpackUnorm2x16(bits.y));
        }
        color *= tint;
    }
    return color;
}

// 0 in a hole, and 1 where the surface is solid.
float coverage(Triangle triangle, Weights weights) {
    return step(MATERIAL.alpha_cutoff, base_color(triangle, weights).a);
}

#include "frame.glsl"

Surface surface(Triangle triangle, Weights weights, Frame frame) {
    vec2 metallic_roughness = sample_slot(triangle, weights, SLOT_METALLIC_ROUGHNESS).bg;
    float occlusion = sample_slot(triangle, weights, SLOT_OCCLUSION).r;
    Surface s;
    s.base_color = base_color(triangle, weights).rgb;
    s.metallic = saturate(MATERIAL.metallic * metallic_roughness.x);
    s.roughness = saturate(MATERIAL.roughness * metallic_roughness.y);
    s.occlusion = mix(1.0, occlusion, MATERIAL.occlusion_strength);
    s.emissive = MATERIAL.emissive * sample_slot(triangle, weights, SLOT_EMISSIVE).rgb;
    s.normal = mapped_normal(triangle, weights, frame, SLOT_NORMAL, MATERIAL.normal_scale);
    return s;
}
