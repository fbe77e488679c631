// The light that comes from all around: from the prefiltered environment, or as rays have found it.
#include "brdf/lobes.glsl"
#include "lighting/environment.glsl"
#include "lighting/illumination.glsl"

// Occluders are taken to be no brighter than this, which keeps the creases of a white model readable.
const float MAX_OCCLUDER_ALBEDO = 0.6;

vec3 reflected_environment(EnvironmentMaps environment, vec3 normal, vec3 to_eye, float roughness) {
    // A rough lobe leans from the mirror direction towards the normal.
    vec3 direction = mix(reflect(-to_eye, normal), normal, square(square(roughness)));
    return environment_light(environment, direction, max(roughness, MIN_ROUGHNESS));
}

// Grooves stretch a reflection as a cylinder would: the bent normal of KHR_materials_anisotropy.
vec3 reflecting_normal(Surface s, vec3 to_eye) {
    if (!HAS_FEATURE(FEATURE_ANISOTROPY)) return s.normal;
    vec3 groove = cross(s.normal, s.anisotropy_direction), across = to_eye - groove * dot(groove, to_eye);
    return normalize_or(mix(across, s.normal, square(square(1.0 - s.anisotropy * (1.0 - s.roughness)))), s.normal);
}

// `ambient_visibility` is the fraction of the environment that the point sees.
vec3 image_based_light(EnvironmentMaps environment, Surface s, Lobes lobes, vec3 to_eye, float ambient_visibility) {
    vec3 diffuse = (lobes.diffuse + lobes.multi_scatter) * diffuse_environment_light(environment, s.normal);
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        diffuse += lobes.diffuse_from_behind * diffuse_environment_light(environment, -s.normal);
    }
    vec3 specular = lobes.single_scatter * reflected_environment(environment, reflecting_normal(s, to_eye), to_eye, s.roughness);
    if (HAS_FEATURE(FEATURE_SHEEN)) specular += lobes.sheen_albedo * reflected_environment(environment, s.normal, to_eye, s.sheen_roughness);
    if (HAS_FEATURE(FEATURE_CLEARCOAT)) {
        specular += lobes.clearcoat_albedo * reflected_environment(environment, s.clearcoat_normal, to_eye, s.clearcoat_roughness);
    }
    if (HAS_OPTION(OPTION_OCCLUSION)) {
        // The occluders are taken to be as bright as the surface, and to hand light on among themselves.
        vec3 albedo = min(lobes.diffuse + lobes.multi_scatter + lobes.single_scatter, MAX_OCCLUDER_ALBEDO);
        diffuse *= ambient_visibility / (1.0 - albedo * (1.0 - ambient_visibility));
        // Lagarde and de Rousiers, "Moving Frostbite to Physically Based Rendering", 2014.
        specular *= mix(albedo, vec3(1.0), saturate(pow(lobes.n_dot_v + ambient_visibility, exp2(-16.0 * square(s.roughness) - 1.0)) - 1.0 + ambient_visibility));
    }
    return (diffuse + specular) * s.occlusion;
}

// Rays follow one specular lobe of a surface, which is its coat where it has one.
bool traces_clearcoat(Surface s) {
    return HAS_FEATURE(FEATURE_CLEARCOAT) && s.clearcoat > 0.25 && s.clearcoat_roughness < s.roughness;
}

// The nearest layer that covers more than this of its pixel is the one whose light rays find.
const float MIN_TRACED_COVERAGE = 0.1;

// Paths find all the light of such a surface, which then stands in for its reflection.
bool is_traced_glass(Surface s, float alpha) {
    return HAS_OPTION(OPTION_TRACED_GLASS) && HAS_FEATURE(FEATURE_TRANSMISSION) && s.transmission > 0.5 && s.thickness > 0.0 && alpha == 1.0 && !s.is_unlit;
}

// Returns exposed light. Rays have found the occlusion, so the material's own is left out.
vec3 indirect_light(Illumination illumination, View view, Surface s, Lobes lobes, uvec2 pixel) {
    vec3 diffuse = fetch_layer(illumination.indirect_diffuse, ivec2(pixel), view.layer).rgb;
    vec3 specular = fetch_layer(illumination.indirect_specular, ivec2(pixel), view.layer).rgb;
    vec3 albedo = lobes.diffuse;
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) albedo += lobes.diffuse_from_behind;
    if (HAS_FEATURE(FEATURE_SHEEN)) albedo += lobes.sheen_albedo;
    // The rougher a lobe is than the traced one, the more of the diffuse light it takes.
    float blur = traces_clearcoat(s) ? saturate(4.0 * (s.roughness - s.clearcoat_roughness)) : 0.0;
    return albedo * diffuse + (lobes.single_scatter + lobes.multi_scatter) * mix(specular, diffuse, blur) + lobes.clearcoat_albedo * specular;
}
