// Evaluates a material's factors and textures at one point, as the glTF extensions define them.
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

    // These are the dielectric's reflectances at normal and at grazing incidence.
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
    // The thickness is in world units, and is 0 for a thin wall.
    float thickness;
    // This is the volume's transmittance.
    vec3 attenuation;
};

#define USES_FEATURE(triangle, feature) (HAS_FEATURE(feature) && (triangle.material.row.features & (feature)) != 0)

void add_reflectance(inout Surface s, Triangle triangle, Barycentrics barycentrics) {
    s.ior = 1.5;
    s.f0 = vec3(0.04);
    s.f90 = 1.0;
#ifndef NO_MATERIAL_EXTENSIONS
    if (HAS_FEATURE(FEATURE_SPECULAR)) {
        s.ior = triangle.material.row.ior;
        s.f90 = triangle.material.row.specular * sample_slot(triangle, barycentrics, SLOT_SPECULAR).a;
        vec3 tint = triangle.material.row.specular_color * sample_slot(triangle, barycentrics, SLOT_SPECULAR_COLOR).rgb;
        s.f0 = min(square((s.ior - 1.0) / (s.ior + 1.0)) * tint, 1.0) * s.f90;
    }
    if (USES_FEATURE(triangle, FEATURE_SPECULAR_GLOSSINESS)) {
        vec4 texel = sample_slot(triangle, barycentrics, SLOT_SPECULAR_GLOSSINESS);
        s.f0 = min(triangle.material.row.specular_color * texel.rgb, 1.0);
        s.metallic = 0.0;
        s.roughness = saturate(1.0 - triangle.material.row.glossiness * texel.a);
    }
#endif
}

void add_anisotropy(inout Surface s, Triangle triangle, Barycentrics barycentrics, ShadingFrame frame) {
    vec3 texel = has_texture(triangle, SLOT_ANISOTROPY) ? sample_slot(triangle, barycentrics, SLOT_ANISOTROPY).rgb : vec3(1.0, 0.5, 1.0);
    vec2 rotation = triangle.material.row.anisotropy_direction;
    vec2 flat_direction = mat2(rotation, -rotation.y, rotation.x) * (texel.rg * 2.0 - 1.0);
    vec3 direction = tangent_frame(triangle, barycentrics, frame, SLOT_ANISOTROPY) * vec3(flat_direction, 0.0);
    s.anisotropy = saturate(triangle.material.row.anisotropy * texel.b);
    s.anisotropy_direction = normalize_or(direction - s.normal * dot(s.normal, direction), any_perpendicular(s.normal));
}

void add_volume(inout Surface s, Triangle triangle, Barycentrics barycentrics) {
    s.thickness = 0.0;
    s.attenuation = vec3(1.0);
#ifndef NO_MATERIAL_EXTENSIONS
    if (!HAS_FEATURE(FEATURE_VOLUME)) return;
    // The material's thickness is in the mesh's own units, and is measured along the normal.
    vec3 local_normal = normalize_or(s.normal * linear_part(triangle.instance), s.normal);
    float scale = length(linear_part(triangle.instance) * local_normal);
    s.thickness = triangle.material.row.thickness * sample_slot(triangle, barycentrics, SLOT_THICKNESS).g * scale;
    s.attenuation = exp(-triangle.material.row.absorption * s.thickness);
#endif
}

Surface surface(Triangle triangle, Barycentrics barycentrics, ShadingFrame frame) {
    vec2 metallic_roughness = sample_slot(triangle, barycentrics, SLOT_METALLIC_ROUGHNESS).bg;
    Surface s;
    s.base_color = base_color(triangle, barycentrics).rgb * triangle.shading.row.tint;
    s.metallic = saturate(triangle.material.row.metallic * metallic_roughness.x);
    s.roughness = saturate(triangle.material.row.roughness * metallic_roughness.y);
    s.occlusion = mix(1.0, sample_slot(triangle, barycentrics, SLOT_OCCLUSION).r, triangle.material.row.occlusion_strength);
    s.emissive = triangle.material.row.emissive * sample_slot(triangle, barycentrics, SLOT_EMISSIVE).rgb;
    s.normal = mapped_normal(triangle, barycentrics, frame, SLOT_NORMAL, triangle.material.row.normal_scale);
    bool has_no_sides = (triangle.geometry.row.flags & (IS_LINES | IS_POINTS)) != 0 && (triangle.geometry.row.flags & HAS_NORMALS) == 0;
    s.is_unlit = USES_FEATURE(triangle, FEATURE_UNLIT) || (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && has_no_sides);
    add_reflectance(s, triangle, barycentrics);
    add_volume(s, triangle, barycentrics);

#ifndef NO_MATERIAL_EXTENSIONS
    if (HAS_FEATURE(FEATURE_CLEARCOAT)) {
        s.clearcoat = saturate(triangle.material.row.clearcoat * sample_slot(triangle, barycentrics, SLOT_CLEARCOAT).r);
        s.clearcoat_roughness = saturate(triangle.material.row.clearcoat_roughness * sample_slot(triangle, barycentrics, SLOT_CLEARCOAT_ROUGHNESS).g);
        s.clearcoat_normal = mapped_normal(triangle, barycentrics, frame, SLOT_CLEARCOAT_NORMAL, triangle.material.row.clearcoat_normal_scale);
    }
    if (HAS_FEATURE(FEATURE_SHEEN)) {
        s.sheen_color = triangle.material.row.sheen_color * sample_slot(triangle, barycentrics, SLOT_SHEEN_COLOR).rgb;
        s.sheen_roughness = saturate(triangle.material.row.sheen_roughness * sample_slot(triangle, barycentrics, SLOT_SHEEN_ROUGHNESS).a);
    }
    if (HAS_FEATURE(FEATURE_IRIDESCENCE)) {
        vec2 range = triangle.material.row.iridescence_thickness;
        s.iridescence_thickness_nm = mix(range.x, range.y, sample_slot(triangle, barycentrics, SLOT_IRIDESCENCE_THICKNESS).g);
        s.iridescence = s.iridescence_thickness_nm > 0.0 ? saturate(triangle.material.row.iridescence * sample_slot(triangle, barycentrics, SLOT_IRIDESCENCE).r) : 0.0;
        s.iridescence_ior = triangle.material.row.iridescence_ior;
    }
    if (HAS_FEATURE(FEATURE_ANISOTROPY)) add_anisotropy(s, triangle, barycentrics, frame);
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        s.diffuse_transmission = saturate(triangle.material.row.diffuse_transmission * sample_slot(triangle, barycentrics, SLOT_DIFFUSE_TRANSMISSION).a);
        s.diffuse_transmission_color = triangle.material.row.diffuse_transmission_color * sample_slot(triangle, barycentrics, SLOT_DIFFUSE_TRANSMISSION_COLOR).rgb;
    }
    if (HAS_FEATURE(FEATURE_TRANSMISSION)) {
        s.transmission = saturate(triangle.material.row.transmission * sample_slot(triangle, barycentrics, SLOT_TRANSMISSION).r);
        s.dispersion = triangle.material.row.dispersion;
    }
#endif
    return s;
}

#ifdef HAS_CUSTOM_MATERIALS
void customize(Triangle triangle, Barycentrics barycentrics, vec3 to_eye, inout Surface s);
#endif

// Evaluates the standard material, and then its custom shader if it has one.
Surface evaluate_material(Triangle triangle, Barycentrics barycentrics, ShadingFrame frame, vec3 to_eye) {
    Surface s = surface(triangle, barycentrics, frame);
#ifdef HAS_CUSTOM_MATERIALS
    customize(triangle, barycentrics, to_eye, s);
#endif
    return s;
}
