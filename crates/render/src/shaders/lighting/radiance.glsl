// How much light a surface sends to the eye. The parameters must hold `scene`, `camera`, `visible`
// and `illumination`.
#include "brdf/lobes.glsl"
#include "lighting/direct.glsl"

// Keeps the creases of a white model readable.
const float BRIGHTEST_OCCLUDER = 0.6;

float alpha_of(float roughness) {
    return square(max(roughness, MIN_ROUGHNESS));
}

// The GGX lobe times n·l, without its Fresnel term.
float ggx_specular(vec3 normal, vec3 to_eye, vec3 to_light, vec3 half_vector, float roughness) {
    float n_dot_l = saturate(dot(normal, to_light)), alpha = alpha_of(roughness);
    return ggx_distribution(saturate(dot(normal, half_vector)), alpha) * ggx_visibility(n_dot_l, clamped_n_dot_v(normal, to_eye), alpha) * n_dot_l;
}

float ggx_anisotropic(Surface s, Lobes lobes, vec3 to_eye, vec3 to_light, vec3 half_vector) {
    mat3 axes = mat3(s.anisotropy_direction, cross(s.normal, s.anisotropy_direction), s.normal);
    vec2 alphas = vec2(mix(alpha_of(s.roughness), 1.0, square(s.anisotropy)), alpha_of(s.roughness));
    vec3 local_light = to_light * axes;
    return ggx_anisotropic_dv(vec3((to_eye * axes).xy, lobes.n_dot_v), local_light, half_vector * axes, alphas) * local_light.z;
}

// What reaches the eye for each lux from one direction.
vec3 eval_bsdf(Surface s, Lobes lobes, vec3 to_eye, vec3 to_light) {
    vec3 half_vector = normalize_or(to_eye + to_light, s.normal), sum = vec3(0.0);
    float n_dot_l = dot(s.normal, to_light), grazing = schlick_weight(dot(to_eye, half_vector));
    if (n_dot_l > 0.0) {
        float lobe = HAS_FEATURE(FEATURE_ANISOTROPY)
            ? ggx_anisotropic(s, lobes, to_eye, to_light, half_vector)
            : ggx_specular(s.normal, to_eye, to_light, half_vector, s.roughness);
        sum = lobes.diffuse * (n_dot_l / PI) + mix(lobes.f0, lobes.f90, grazing) * lobe;
        if (HAS_FEATURE(FEATURE_SHEEN)) {
            sum += lobes.sheen * sheen_lobe(n_dot_l, lobes.n_dot_v, dot(s.normal, half_vector), s.sheen_roughness);
        }
    } else {
        if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) sum = lobes.diffuse_from_behind * (-n_dot_l / PI);
        if (HAS_FEATURE(FEATURE_TRANSMISSION)) {
            vec3 mirrored = reflect(to_light, s.normal);
            sum += lobes.transmittance * ggx_specular(s.normal, to_eye, mirrored, normalize_or(to_eye + mirrored, s.normal), transmission_roughness(s));
        }
    }
    if (HAS_FEATURE(FEATURE_CLEARCOAT)) {
        sum += lobes.clearcoat * mix(CLEARCOAT_F0, 1.0, grazing) * ggx_specular(s.clearcoat_normal, to_eye, to_light, half_vector, s.clearcoat_roughness);
    }
    return sum;
}

vec3 reflected_environment(vec3 normal, vec3 to_eye, float roughness) {
    // A rough lobe leans from the mirror direction towards the normal.
    vec3 direction = mix(reflect(-to_eye, normal), normal, square(square(roughness)));
    return environment_light(illumination.environment, direction, max(roughness, MIN_ROUGHNESS));
}

// Grooves stretch a reflection as a cylinder would: the bent normal of KHR_materials_anisotropy.
vec3 reflecting_normal(Surface s, vec3 to_eye) {
    if (!HAS_FEATURE(FEATURE_ANISOTROPY)) return s.normal;
    vec3 groove = cross(s.normal, s.anisotropy_direction), across = to_eye - groove * dot(groove, to_eye);
    return normalize_or(mix(across, s.normal, square(square(1.0 - s.anisotropy * (1.0 - s.roughness)))), s.normal);
}

// `ambient_visibility` is the share of the environment that the point sees.
vec3 image_based_light(Surface s, Lobes lobes, vec3 to_eye, float ambient_visibility) {
    vec3 diffuse = (lobes.diffuse + lobes.multi_scatter) * environment_light(illumination.environment, s.normal, 1.0);
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        diffuse += lobes.diffuse_from_behind * environment_light(illumination.environment, -s.normal, 1.0);
    }
    vec3 specular = lobes.single_scatter * reflected_environment(reflecting_normal(s, to_eye), to_eye, s.roughness);
    if (HAS_FEATURE(FEATURE_SHEEN)) specular += lobes.sheen_albedo * reflected_environment(s.normal, to_eye, s.sheen_roughness);
    if (HAS_FEATURE(FEATURE_CLEARCOAT)) {
        specular += lobes.clearcoat_albedo * reflected_environment(s.clearcoat_normal, to_eye, s.clearcoat_roughness);
    }
    if (HAS_OPTION(OPTION_OCCLUSION)) {
        // The occluders are taken to be as bright as the surface, and to hand light on among themselves.
        vec3 albedo = min(lobes.diffuse + lobes.multi_scatter + lobes.single_scatter, BRIGHTEST_OCCLUDER);
        diffuse *= ambient_visibility / (1.0 - albedo * (1.0 - ambient_visibility));
        // Lagarde and de Rousiers, "Moving Frostbite to Physically Based Rendering", 2014.
        specular *= mix(albedo, vec3(1.0), saturate(pow(lobes.n_dot_v + ambient_visibility, exp2(-16.0 * square(s.roughness) - 1.0)) - 1.0 + ambient_visibility));
    }
    return (diffuse + specular) * s.occlusion;
}

// All but what comes straight through glass, exposed.
vec3 radiance(Surface s, Lobes lobes, ShadingPoint point, float ambient_visibility) {
    vec3 sum = s.emissive * (1.0 - lobes.clearcoat_albedo);
    if (s.is_unlit) return clamp((sum + s.base_color) * illumination.exposure, 0.0, HALF_MAX);
    if (HAS_OPTION(OPTION_ENVIRONMENT)) sum += image_based_light(s, lobes, point.to_eye, ambient_visibility);
    LightIterator iterator = iterate_lights(point);
    for (uint index; next_light(iterator, point, index);) {
        vec3 to_light, light = illuminance(index, point, to_light);
        light *= eval_bsdf(s, lobes, point.to_eye, to_light);
        if (HAS_OPTION(OPTION_SHADOWS) && max_component(light) > 0.0) {
            bool comes_through = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION | FEATURE_TRANSMISSION) && dot(s.normal, to_light) < 0.0;
            light *= shadow_factor(index, point, to_light, comes_through ? -1.0 : 1.0);
        }
        sum += light;
    }
    return clamp(sum * illumination.exposure, 0.0, HALF_MAX);
}

Surface surface_at_pixel(Triangle triangle, Barycentrics barycentrics, uvec2 pixel, out ShadingPoint point) {
    vec3 position = position_at(triangle, barycentrics), to_eye = direction_to_eye(camera, position);
    ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
    vec3 terminator_offset = HAS_OPTION(OPTION_SHADOWS) ? terminator_offset_at(triangle, barycentrics, frame) : vec3(0.0);
    // A sheet has two sides. Anything else is closed, and its far wall must not shade its near one.
    bool is_closed = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION) && ((MATERIAL.flags & MATERIAL_IS_DOUBLE_SIDED) == 0 || MATERIAL.thickness > 0.0);
    float object_diameter = is_closed ? 2.0 * GEOMETRY.sphere.w * abs(triangle.instance.signed_scale) : 0.0;
    point = ShadingPoint(pixel, position, to_eye, frame.face_normal, terminator_offset, object_diameter);
    return evaluate_material(triangle, barycentrics, frame, to_eye);
}
