// A material's surface(): its factors and textures at one point, as the glTF extensions define them.
#include "scene/shading_frame.glsl"

// Directions are in world space. The fields of a feature that the shader lacks are not set.
struct Surface {
    vec3 base_color;
    float metallic;
    float roughness;
    float occlusion;
    vec3 emissive;
    vec3 normal;
    bool is_unlit;

    // The dielectric's reflectance, head on and at a grazing angle.
    vec3 f0;
    float f90;
    float ior;

    float clearcoat;
    float clearcoat_roughness;
    vec3 clearcoat_normal;

    vec3 sheen_color;
    float sheen_roughness;

    float iridescence;
    float iridescence_ior;
    float iridescence_thickness_nm;

    float anisotropy;
    vec3 anisotropy_direction;

    float diffuse_transmission;
    vec3 diffuse_transmission_color;

    float transmission;
    float dispersion;
    // In world units. 0 for a thin wall.
    float thickness;
    // The share of light that crosses the volume.
    vec3 attenuation;
};

#define TEXEL(slot) sample_slot(triangle, barycentrics, slot)
#define USES(feature) (HAS_FEATURE(feature) && (MATERIAL.features & (feature)) != 0)

void add_reflectance(inout Surface s, Triangle triangle, Barycentrics barycentrics) {
    s.ior = 1.5;
    s.f0 = vec3(0.04);
    s.f90 = 1.0;
    if (HAS_FEATURE(FEATURE_SPECULAR)) {
        s.ior = MATERIAL.ior;
        s.f90 = MATERIAL.specular * TEXEL(SLOT_SPECULAR).a;
        vec3 tint = MATERIAL.specular_color * TEXEL(SLOT_SPECULAR_COLOR).rgb;
        s.f0 = min(square((s.ior - 1.0) / (s.ior + 1.0)) * tint, 1.0) * s.f90;
    }
    if (USES(FEATURE_SPECULAR_GLOSSINESS)) {
        vec4 texel = TEXEL(SLOT_SPECULAR_GLOSSINESS);
        s.f0 = min(MATERIAL.specular_color * texel.rgb, 1.0);
        s.metallic = 0.0;
        s.roughness = saturate(1.0 - MATERIAL.glossiness * texel.a);
    }
}

void add_anisotropy(inout Surface s, Triangle triangle, Barycentrics barycentrics, ShadingFrame frame) {
    vec3 texel = has_texture(triangle, SLOT_ANISOTROPY) ? TEXEL(SLOT_ANISOTROPY).rgb : vec3(1.0, 0.5, 1.0);
    vec2 turn = MATERIAL.anisotropy_direction;
    vec2 flat_direction = mat2(turn, -turn.y, turn.x) * (texel.rg * 2.0 - 1.0);
    vec3 direction = tangent_frame(triangle, barycentrics, frame, SLOT_ANISOTROPY) * vec3(flat_direction, 0.0);
    s.anisotropy = saturate(MATERIAL.anisotropy * texel.b);
    s.anisotropy_direction = normalize_or(direction - s.normal * dot(s.normal, direction), any_perpendicular(s.normal));
}

void add_volume(inout Surface s, Triangle triangle, Barycentrics barycentrics) {
    s.thickness = 0.0;
    s.attenuation = vec3(1.0);
    if (!HAS_FEATURE(FEATURE_VOLUME)) return;
    // The material's thickness is in the mesh's own units, and is measured along the normal.
    vec3 local_normal = normalize_or(s.normal * linear_part(triangle.instance), s.normal);
    float scale = length(linear_part(triangle.instance) * local_normal);
    s.thickness = MATERIAL.thickness * TEXEL(SLOT_THICKNESS).g * scale;
    s.attenuation = exp(-MATERIAL.absorption * s.thickness);
}

Surface surface(Triangle triangle, Barycentrics barycentrics, ShadingFrame frame) {
    vec2 metallic_roughness = TEXEL(SLOT_METALLIC_ROUGHNESS).bg;
    Surface s;
    s.base_color = base_color(triangle, barycentrics).rgb * scene.instance_shading.at[triangle.instance_index].tint;
    s.metallic = saturate(MATERIAL.metallic * metallic_roughness.x);
    s.roughness = saturate(MATERIAL.roughness * metallic_roughness.y);
    s.occlusion = mix(1.0, TEXEL(SLOT_OCCLUSION).r, MATERIAL.occlusion_strength);
    s.emissive = MATERIAL.emissive * TEXEL(SLOT_EMISSIVE).rgb;
    s.normal = mapped_normal(triangle, barycentrics, frame, SLOT_NORMAL, MATERIAL.normal_scale);
    bool has_no_sides = (GEOMETRY.flags & (IS_LINES | IS_POINTS)) != 0 && (GEOMETRY.flags & HAS_NORMALS) == 0;
    s.is_unlit = USES(FEATURE_UNLIT) || (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && has_no_sides);
    add_reflectance(s, triangle, barycentrics);
    add_volume(s, triangle, barycentrics);

    if (HAS_FEATURE(FEATURE_CLEARCOAT)) {
        s.clearcoat = saturate(MATERIAL.clearcoat * TEXEL(SLOT_CLEARCOAT).r);
        s.clearcoat_roughness = saturate(MATERIAL.clearcoat_roughness * TEXEL(SLOT_CLEARCOAT_ROUGHNESS).g);
        s.clearcoat_normal = mapped_normal(triangle, barycentrics, frame, SLOT_CLEARCOAT_NORMAL, MATERIAL.clearcoat_normal_scale);
    }
    if (HAS_FEATURE(FEATURE_SHEEN)) {
        s.sheen_color = MATERIAL.sheen_color * TEXEL(SLOT_SHEEN_COLOR).rgb;
        s.sheen_roughness = saturate(MATERIAL.sheen_roughness * TEXEL(SLOT_SHEEN_ROUGHNESS).a);
    }
    if (HAS_FEATURE(FEATURE_IRIDESCENCE)) {
        vec2 range = MATERIAL.iridescence_thickness;
        s.iridescence_thickness_nm = mix(range.x, range.y, TEXEL(SLOT_IRIDESCENCE_THICKNESS).g);
        s.iridescence = s.iridescence_thickness_nm > 0.0 ? saturate(MATERIAL.iridescence * TEXEL(SLOT_IRIDESCENCE).r) : 0.0;
        s.iridescence_ior = MATERIAL.iridescence_ior;
    }
    if (HAS_FEATURE(FEATURE_ANISOTROPY)) add_anisotropy(s, triangle, barycentrics, frame);
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        s.diffuse_transmission = saturate(MATERIAL.diffuse_transmission * TEXEL(SLOT_DIFFUSE_TRANSMISSION).a);
        s.diffuse_transmission_color = MATERIAL.diffuse_transmission_color * TEXEL(SLOT_DIFFUSE_TRANSMISSION_COLOR).rgb;
    }
    if (HAS_FEATURE(FEATURE_TRANSMISSION)) {
        s.transmission = saturate(MATERIAL.transmission * TEXEL(SLOT_TRANSMISSION).r);
        s.dispersion = MATERIAL.dispersion;
    }
    return s;
}

#ifdef HAS_CUSTOM_MATERIALS
void customize(Triangle triangle, Barycentrics barycentrics, vec3 to_eye, inout Surface s);
#endif

// With what the material's own shader makes of it.
Surface evaluate_material(Triangle triangle, Barycentrics barycentrics, ShadingFrame frame, vec3 to_eye) {
    Surface s = surface(triangle, barycentrics, frame);
#ifdef HAS_CUSTOM_MATERIALS
    customize(triangle, barycentrics, to_eye, s);
#endif
    return s;
}
