// The BSDF of paths: a mixture of lobes to evaluate and to sample.
#include "scene/features.glsl"
#include "brdf/microfacet.glsl"
#include "common/random.glsl"

// This is sharp enough for a mirror, and no sharper than a direction's precision allows.
const float MIN_ALPHA = 1e-4;

const uint LOBE_DIFFUSE = 0;
const uint LOBE_SPECULAR = 1;
const uint LOBE_COAT = 2;
const uint LOBE_DIFFUSE_TRANSMISSION = 3;
const uint LOBE_GLASS = 4;

struct Bsdf {
    // The normal is the last column, and `to_eye` is in these axes.
    mat3 axes;
    vec3 to_eye;
    vec2 alphas;
    vec3 f0;
    vec3 f90;
    vec3 diffuse;
    vec3 diffuse_transmission;
    vec3 sheen;
    float sheen_roughness;
    // This is in the same axes.
    vec3 coat_normal;
    float coat;
    float coat_alpha;
    float glass;
    vec3 glass_tint;
    float glass_alpha;
    // The relative index of refraction is 1 for a thin wall.
    float eta;
    // From outside, the specular lobe is what glass reflects. From inside, the glass lobe reflects too.
    bool is_inside;
    // The probabilities of sampling each lobe sum to 1.
    float probabilities[5];
};

mat3 orthonormal_basis(vec3 normal) {
    vec3 tangent = any_perpendicular(normal);
    return mat3(tangent, cross(normal, tangent), normal);
}

vec3 mirrored(vec3 direction) {
    return vec3(direction.xy, -direction.z);
}

// The density of sample_ggx_vndf(), over the cosine between the eye and the microfacet.
float ggx_vndf_pdf(vec3 to_eye, vec3 half_vector, vec2 alphas) {
    vec3 stretch = vec3(alphas, 1.0), stretched = half_vector / stretch;
    float distribution = 1.0 / (PI * alphas.x * alphas.y * square(dot(stretched, stretched)));
    return half_vector.z > 0.0 ? 2.0 * distribution / (to_eye.z + length(to_eye * stretch)) : 0.0;
}

// A GGX lobe times n·l without its Fresnel term, and the density of reflecting into it.
vec2 ggx_reflection(vec3 to_eye, vec3 to_light, vec3 half_vector, vec2 alphas) {
    float value = to_light.z > 0.0 ? ggx_anisotropic_dv(to_eye, to_light, half_vector, alphas) * to_light.z : 0.0;
    return vec2(value, ggx_vndf_pdf(to_eye, half_vector, alphas) / 4.0);
}

// The Fresnel reflectance of a dielectric.
float fresnel(float cosine, float eta) {
    float g2 = square(eta) - 1.0 + square(cosine);
    if (g2 <= 0.0) return 1.0;
    float g = sqrt(g2);
    return (square((cosine - g) / (cosine + g)) + square((square(eta) * cosine - g) / (square(eta) * cosine + g))) / 2.0;
}

// Returns the probability that a microfacet of glass reflects. A thin wall transmits by mirroring that ray.
float glass_reflectance(Bsdf s, float cosine) {
    return s.eta == 1.0 ? 1.0 : s.is_inside || s.eta < 1.0 ? fresnel(cosine, s.eta) : 0.0;
}

// Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007.
float glass_pdf_unfolded(Bsdf s, vec3 to_light, bool refracts) {
    vec3 sum = s.to_eye + to_light * (refracts ? s.eta : 1.0), half_vector = normalize_or(refracts && sum.z < 0.0 ? -sum : sum, vec3(0.0, 0.0, -1.0));
    float v_dot_h = dot(s.to_eye, half_vector), l_dot_h = dot(to_light, half_vector);
    float pdf = ggx_vndf_pdf(s.to_eye, half_vector, vec2(s.glass_alpha)), reflectance = glass_reflectance(s, v_dot_h);
    if (!refracts) return pdf * reflectance / 4.0;
    return v_dot_h > 0.0 && l_dot_h < 0.0 ? pdf * v_dot_h * (1.0 - reflectance) * square(s.eta) * -l_dot_h / dot(sum, sum) : 0.0;
}

// A ray that leaves a microfacet on the wrong side is folded back, so that rough glass loses no light.
float glass_pdf(Bsdf s, vec3 to_light) {
    bool is_transmitted = to_light.z < 0.0;
    if (s.eta == 1.0 && !is_transmitted) return 0.0;
    bool refracts = is_transmitted && s.eta != 1.0;
    return glass_pdf_unfolded(s, to_light, refracts) + glass_pdf_unfolded(s, mirrored(to_light), refracts);
}

// Returns the BSDF times the cosine, and the density with which bsdf_sample() picks `direction`.
vec3 bsdf_eval(Bsdf s, vec3 direction, out float pdf) {
    vec3 to_light = direction * s.axes, half_vector = normalize_or(s.to_eye + to_light, vec3(0.0, 0.0, -1.0));
    float schlick = schlick_weight(dot(s.to_eye, half_vector)), above = max(to_light.z, 0.0) / PI;
    vec2 lobe = ggx_reflection(s.to_eye, to_light, half_vector, s.alphas);
    vec3 value = s.diffuse * above + mix(s.f0, s.f90, schlick) * lobe.x;
    pdf = s.probabilities[LOBE_DIFFUSE] * above + s.probabilities[LOBE_SPECULAR] * lobe.y;
    if (HAS_FEATURE(FEATURE_SHEEN) && above > 0.0) value += s.sheen * sheen_lobe(to_light.z, s.to_eye.z, half_vector.z, s.sheen_roughness);
    if (HAS_FEATURE(FEATURE_CLEARCOAT) && s.coat > 0.0) {
        mat3 axes = orthonormal_basis(s.coat_normal);
        lobe = ggx_reflection(s.to_eye * axes, to_light * axes, half_vector * axes, vec2(s.coat_alpha));
        value += s.coat * mix(0.04, 1.0, schlick) * lobe.x;
        pdf += s.probabilities[LOBE_COAT] * lobe.y;
    }
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        float below = max(-to_light.z, 0.0) / PI;
        value += s.diffuse_transmission * below;
        pdf += s.probabilities[LOBE_DIFFUSE_TRANSMISSION] * below;
    }
    if (HAS_FEATURE(FEATURE_TRANSMISSION) && s.glass > 0.0) {
        float density = glass_pdf(s, to_light);
        value += s.glass * density * (to_light.z < 0.0 ? s.glass_tint : vec3(1.0));
        pdf += s.probabilities[LOBE_GLASS] * density;
    }
    return value;
}

// `choice.x` picks the lobe, `choice.y` between reflecting and refracting, and `u` the direction.
vec3 bsdf_sample(Bsdf s, vec2 choice, vec2 u, out uint lobe) {
    lobe = LOBE_DIFFUSE;
    float start = 0.0;
    [[unroll]] for (uint candidate = 0; candidate <= LOBE_GLASS; candidate++) {
        if (s.probabilities[candidate] > 0.0 && choice.x >= start) lobe = candidate;
        start += s.probabilities[candidate];
    }
    if (lobe == LOBE_DIFFUSE || lobe == LOBE_DIFFUSE_TRANSMISSION) {
        return s.axes * vec3(sample_disc(u), sqrt(1.0 - u.x) * (lobe == LOBE_DIFFUSE_TRANSMISSION ? -1.0 : 1.0));
    }
    bool is_coat = HAS_FEATURE(FEATURE_CLEARCOAT) && lobe == LOBE_COAT, is_glass = HAS_FEATURE(FEATURE_TRANSMISSION) && lobe == LOBE_GLASS;
    mat3 axes = is_coat ? orthonormal_basis(s.coat_normal) : mat3(1.0);
    vec2 alphas = is_coat ? vec2(s.coat_alpha) : is_glass ? vec2(s.glass_alpha) : s.alphas;
    vec3 half_vector = axes * sample_ggx_vndf(s.to_eye * axes, alphas, on_circle(u.y), 1.0 - u.x), to_light = reflect(-s.to_eye, half_vector);
    if (is_glass) {
        bool refracts = choice.y >= glass_reflectance(s, dot(s.to_eye, half_vector));
        if (refracts) to_light = refract(-s.to_eye, half_vector, 1.0 / s.eta);
        to_light.z = abs(to_light.z) * (refracts || s.eta == 1.0 ? -1.0 : 1.0);
    }
    return s.axes * to_light;
}
