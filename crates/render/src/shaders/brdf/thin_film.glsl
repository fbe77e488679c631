// The reflectance of a thin film over a base: Belcour and Barla, "A Practical Extension to
// Microfacet Theory for the Modeling of Varying Iridescence", 2017, as KHR_materials_iridescence
// simplifies it.
#include "brdf/microfacet.glsl"

// The Fourier transform of the CIE 1931 curves, fitted with Gaussians, in linear sRGB.
vec3 interference(float path_nm, vec3 shift) {
    const vec4 scales = vec4(5.4856e-13, 4.4201e-13, 5.2481e-13, 9.7470e-14) / 1.0685e-7;
    const vec4 centers = vec4(1.6810e6, 1.7953e6, 2.2084e6, 2.2399e6);
    const vec4 variances = vec4(4.3278e9, 9.3046e9, 6.6121e9, 4.5282e9);
    float phase = 2.0 * PI * 1e-9 * path_nm;
    vec4 lobes = scales * sqrt(2.0 * PI * variances) * cos(centers * phase + shift.xyzx) * exp(-variances * square(phase));
    vec3 xyz = lobes.xyz + vec3(lobes.w, 0.0, 0.0);
    return xyz * mat3(3.2404542, -1.5371385, -0.4985314, -0.9692660, 1.8760108, 0.0415560, 0.0556434, -0.2040259, 1.0572252);
}

vec3 thin_film(float cosine, float film_ior, float thickness_nm, vec3 base_f0) {
    float inner_cosine = sqrt(saturate(1.0 - (1.0 - square(cosine)) / square(film_ior)));
    float top = mix(square((film_ior - 1.0) / (film_ior + 1.0)), 1.0, schlick_weight(cosine));

    vec3 amplitude = sqrt(clamp(base_f0, 0.0, 0.9999));
    vec3 base_ior = (1.0 + amplitude) / (1.0 - amplitude), contrast = (base_ior - film_ior) / (base_ior + film_ior);
    vec3 bottom = mix(contrast * contrast, vec3(1.0), schlick_weight(inner_cosine));
    // The phase shifts by half a wave where it reflects off a lower index.
    vec3 shift = PI + PI * vec3(lessThan(base_ior, vec3(film_ior)));

    vec3 round_trip = clamp(top * bottom, 1e-5, 0.9999);
    vec3 through_film = square(1.0 - top) * bottom / (1.0 - round_trip);
    vec3 reflectance = top + through_film, strength = through_film - (1.0 - top);
    for (float order = 1.0; order <= 2.0; order++) {
        strength *= sqrt(round_trip);
        reflectance += 2.0 * strength * interference(order * 2.0 * film_ior * thickness_nm * inner_cosine, order * shift);
    }
    return clamp(reflectance, 0.0, 1.0);
}
