// Evaluates a surface's BSDF for one direction of light.
#include "brdf/lobes.glsl"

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

// Returns the BSDF times n·l.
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
