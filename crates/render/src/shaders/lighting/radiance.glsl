// The radiance that leaves a surface towards the eye.
#include "brdf/bsdf.glsl"
#include "common/camera.glsl"
#include "lighting/direct.glsl"
#include "lighting/environment.glsl"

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
    vec3 diffuse = (lobes.diffuse + lobes.multi_scatter) * environment_light(environment, s.normal, 1.0);
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        diffuse += lobes.diffuse_from_behind * environment_light(environment, -s.normal, 1.0);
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

// Returns the exposed radiance, without what is refracted from behind the surface.
vec3 radiance(Illumination illumination, View view, Surface s, Lobes lobes, ShadingPoint point, float ambient_visibility) {
    vec3 sum = s.emissive * (1.0 - lobes.clearcoat_albedo);
    if (s.is_unlit) return clamp((sum + s.base_color) * illumination.exposure, 0.0, HALF_MAX);
    if (HAS_OPTION(OPTION_ENVIRONMENT)) sum += image_based_light(view.environment, s, lobes, point.to_eye, ambient_visibility);
    LightIterator iterator = iterate_lights(illumination, view, point);
    for (uint index; next_light(iterator, illumination, view, point, index);) {
        vec3 to_light, light = illuminance(illumination, view, index, point, to_light);
        light *= eval_bsdf(s, lobes, point.to_eye, to_light);
        if (HAS_OPTION(OPTION_SHADOWS) && max_component(light) > 0.0) {
            bool is_transmitted = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION | FEATURE_TRANSMISSION) && dot(s.normal, to_light) < 0.0;
            light *= shadow_factor(illumination, view, index, point, to_light, is_transmitted ? -1.0 : 1.0);
        }
        sum += light;
    }
    return clamp(sum * illumination.exposure, 0.0, HALF_MAX);
}

Surface surface_at_pixel(Illumination illumination, View view, Triangle triangle, Barycentrics barycentrics, uvec2 pixel, out ShadingPoint point) {
    vec3 position = position_at(triangle, barycentrics), to_eye = direction_to_eye(view, position);
    ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
    float terminator_height = may_graze(illumination, view, frame.face_normal) ? length(terminator_offset_at(triangle, barycentrics, frame)) : 0.0;
    // A sheet has two sides. Anything else is closed, and its far wall must not shade its near one.
    bool is_closed = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION) && ((triangle.material.row.flags & MATERIAL_IS_DOUBLE_SIDED) == 0 || triangle.material.row.thickness > 0.0);
    float object_diameter = is_closed ? 2.0 * triangle.geometry.row.sphere.w * abs(triangle.instance.signed_scale) : 0.0;
    point = ShadingPoint(pixel, position, to_eye, frame.face_normal, terminator_height, object_diameter);
    return evaluate_material(triangle, barycentrics, frame, to_eye);
}
