// Distributions of microfacets, as the glTF specification and its extensions give them.
#include "prelude.glsl"

// Below this, the reflection of a small, bright light falls between pixels and sparkles.
const float MIN_ROUGHNESS = 0.06;

float schlick_weight(float cosine) {
    float x = saturate(1.0 - cosine);
    return square(square(x)) * x;
}

float ggx_distribution(float n_dot_h, float alpha) {
    return square(alpha / (square(n_dot_h) * (square(alpha) - 1.0) + 1.0)) / PI;
}

// The height-correlated Smith term, over 4 (n·l) (n·v).
float ggx_visibility(float n_dot_l, float n_dot_v, float alpha) {
    float alpha2 = square(alpha);
    return 0.5 / (n_dot_l * sqrt(mix(square(n_dot_v), 1.0, alpha2)) + n_dot_v * sqrt(mix(square(n_dot_l), 1.0, alpha2)));
}

// Returns D times V, with one roughness along x and another along y. The normal is z.
float ggx_anisotropic_dv(vec3 to_eye, vec3 to_light, vec3 half_vector, vec2 alphas) {
    vec3 stretch = vec3(alphas, 1.0), stretched = half_vector / stretch;
    float distribution = 1.0 / (PI * alphas.x * alphas.y * square(dot(stretched, stretched)));
    return distribution * 0.5 / (to_light.z * length(to_eye * stretch) + to_eye.z * length(to_light * stretch));
}

// Samples the distribution of visible normals: Dupuy and Benyoub, "Sampling Visible GGX Normals
// with Spherical Caps", 2023. `around` is a unit vector, and `height` is from 0 to 1.
vec3 sample_ggx_vndf(vec3 to_eye, vec2 alphas, vec2 around, float height) {
    vec3 stretch = vec3(alphas, 1.0), stretched = normalize(to_eye * stretch);
    float z = mix(-stretched.z, 1.0, height);
    return normalize((vec3(around * sqrt(saturate(1.0 - z * z)), z) + stretched) * stretch);
}

// Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF", 2017: their fit, and their table 1.
float sheen_fit(float x, float alpha) {
    float t = square(1.0 - alpha);
    return mix(21.5473, 25.3245, t) / (1.0 + mix(3.82987, 3.32435, t) * pow(max(x, 1e-6), mix(0.19823, 0.16801, t)))
        + mix(-1.97760, -1.27393, t) * x + mix(-4.32054, -4.85967, t);
}

float sheen_masking(float cosine, float alpha) {
    return exp(cosine < 0.5 ? sheen_fit(cosine, alpha) : 2.0 * sheen_fit(0.5, alpha) - sheen_fit(1.0 - cosine, alpha));
}

// The sheen lobe times n·l.
float sheen_lobe(float n_dot_l, float n_dot_v, float n_dot_h, float roughness) {
    // Smoother fibres reflect only at an angle that no pixel resolves.
    float alpha = square(max(roughness, 0.07));
    float distribution = (2.0 + 1.0 / alpha) * pow(max(1.0 - square(n_dot_h), 1e-8), 0.5 / alpha) / (2.0 * PI);
    return distribution / ((1.0 + sheen_masking(n_dot_v, alpha) + sheen_masking(n_dot_l, alpha)) * 4.0 * n_dot_v);
}
