// How a point scatters light: a mixture of lobes to evaluate and to sample. The shader must define
// HAS_FEATURE().
#include "material_row.glsl"
#include "microfacet.glsl"
#include "random.glsl"

// Sharp enough for a mirror, and blunt enough for the precision of a direction.
const float LEAST_ALPHA = 1e-4;

const uint LOBE_DIFFUSE = 0;
const uint LOBE_SPECULAR = 1;
const uint LOBE_COAT = 2;
const uint LOBE_BEHIND = 3;
const uint LOBE_GLASS = 4;

struct Scatterer {
    // The normal is the last column, and `to_eye` is in these axes.
    mat3 axes;
    vec3 to_eye;
    vec2 alphas;
    vec3 f0;
    vec3 f90;
    vec3 diffuse;
    vec3 behind;
    vec3 sheen;
    float sheen_roughness;
    // In the same axes.
    vec3 coat_normal;
    float coat;
    float coat_alpha;
    float glass;
    vec3 glass_tint;
    float glass_alpha;
    // The index beyond over that before, or 1 for a thin wall.
    float eta;
    // From outside, the specular lobe is what glass reflects. From inside, the glass lobe reflects too.
    bool is_inside;
    // They sum to 1.
    float chances[5];
};

mat3 axes_about(vec3 normal) {
    vec3 tangent = any_perpendicular(normal);
    return mat3(tangent, cross(normal, tangent), normal);
}

vec3 mirrored(vec3 direction) {
    return vec3(direction.xy, -direction.z);
}

// The density of visible_normal(), over the cosine between the eye and the microfacet.
float visible_density(vec3 to_eye, vec3 halfway, vec2 alphas) {
    vec3 stretch = vec3(alphas, 1.0), stretched = halfway / stretch;
    float distribution = 1.0 / (PI * alphas.x * alphas.y * square(dot(stretched, stretched)));
    return halfway.z > 0.0 ? 2.0 * distribution / (to_eye.z + length(to_eye * stretch)) : 0.0;
}

// A GGX lobe times n·l without its Fresnel term, and the density of reflecting into it.
vec2 reflection(vec3 to_eye, vec3 to_light, vec3 halfway, vec2 alphas) {
    float value = to_light.z > 0.0 ? anisotropic_ggx(to_eye, to_light, halfway, alphas) * to_light.z : 0.0;
    return vec2(value, visible_density(to_eye, halfway, alphas) / 4.0);
}

// The share that a smooth boundary reflects.
float fresnel(float cosine, float eta) {
    float beyond2 = square(eta) - 1.0 + square(cosine);
    if (beyond2 <= 0.0) return 1.0;
    float beyond = sqrt(beyond2);
    return (square((cosine - beyond) / (cosine + beyond)) + square((square(eta) * cosine - beyond) / (square(eta) * cosine + beyond))) / 2.0;
}

// The chance that a microfacet of glass sends a ray by way of reflection, which a thin wall then mirrors.
float glass_reflectance(Scatterer s, float cosine) {
    return s.eta == 1.0 ? 1.0 : s.is_inside || s.eta < 1.0 ? fresnel(cosine, s.eta) : 0.0;
}

// Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007.
float glass_density_unfolded(Scatterer s, vec3 to_light, bool refracts) {
    vec3 sum = s.to_eye + to_light * (refracts ? s.eta : 1.0), halfway = normalize_or(refracts && sum.z < 0.0 ? -sum : sum, vec3(0.0, 0.0, -1.0));
    float near = dot(s.to_eye, halfway), far = dot(to_light, halfway);
    float density = visible_density(s.to_eye, halfway, vec2(s.glass_alpha)), reflectance = glass_reflectance(s, near);
    if (!refracts) return density * reflectance / 4.0;
    return near > 0.0 && far < 0.0 ? density * near * (1.0 - reflectance) * square(s.eta) * -far / dot(sum, sum) : 0.0;
}

// What leaves a microfacet on the wrong side is folded back, so rough glass loses no light.
float glass_density(Scatterer s, vec3 to_light) {
    bool passes = to_light.z < 0.0;
    if (s.eta == 1.0 && !passes) return 0.0;
    bool refracts = passes && s.eta != 1.0;
    return glass_density_unfolded(s, to_light, refracts) + glass_density_unfolded(s, mirrored(to_light), refracts);
}

// The share of radiance from `direction` that reaches the eye for each steradian, and the density with
// which scatter() picks that direction.
vec3 evaluate(Scatterer s, vec3 direction, out float density) {
    vec3 to_light = direction * s.axes, halfway = normalize_or(s.to_eye + to_light, vec3(0.0, 0.0, -1.0));
    float grazing = schlick_weight(dot(s.to_eye, halfway)), above = max(to_light.z, 0.0) / PI;
    vec2 lobe = reflection(s.to_eye, to_light, halfway, s.alphas);
    vec3 value = s.diffuse * above + mix(s.f0, s.f90, grazing) * lobe.x;
    density = s.chances[LOBE_DIFFUSE] * above + s.chances[LOBE_SPECULAR] * lobe.y;
    if (HAS_FEATURE(FEATURE_SHEEN) && above > 0.0) value += s.sheen * sheen_lobe(to_light.z, s.to_eye.z, halfway.z, s.sheen_roughness);
    if (HAS_FEATURE(FEATURE_CLEARCOAT) && s.coat > 0.0) {
        mat3 axes = axes_about(s.coat_normal);
        lobe = reflection(s.to_eye * axes, to_light * axes, halfway * axes, vec2(s.coat_alpha));
        value += s.coat * mix(0.04, 1.0, grazing) * lobe.x;
        density += s.chances[LOBE_COAT] * lobe.y;
    }
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        float below = max(-to_light.z, 0.0) / PI;
        value += s.behind * below;
        density += s.chances[LOBE_BEHIND] * below;
    }
    if (HAS_FEATURE(FEATURE_TRANSMISSION) && s.glass > 0.0) {
        float own = glass_density(s, to_light);
        value += s.glass * own * (to_light.z < 0.0 ? s.glass_tint : vec3(1.0));
        density += s.chances[LOBE_GLASS] * own;
    }
    return value;
}

// `choice.x` picks the lobe, `choice.y` between reflecting and refracting, and `u` the direction.
vec3 scatter(Scatterer s, vec2 choice, vec2 u, out uint lobe) {
    lobe = LOBE_DIFFUSE;
    float start = 0.0;
    [[unroll]] for (uint own = 0; own <= LOBE_GLASS; own++) {
        if (s.chances[own] > 0.0 && choice.x >= start) lobe = own;
        start += s.chances[own];
    }
    if (lobe == LOBE_DIFFUSE || lobe == LOBE_BEHIND) {
        return s.axes * vec3(on_disc(u), sqrt(1.0 - u.x) * (lobe == LOBE_BEHIND ? -1.0 : 1.0));
    }
    bool is_coat = HAS_FEATURE(FEATURE_CLEARCOAT) && lobe == LOBE_COAT, is_glass = HAS_FEATURE(FEATURE_TRANSMISSION) && lobe == LOBE_GLASS;
    mat3 axes = is_coat ? axes_about(s.coat_normal) : mat3(1.0);
    vec2 alphas = is_coat ? vec2(s.coat_alpha) : is_glass ? vec2(s.glass_alpha) : s.alphas;
    vec3 halfway = axes * visible_normal(s.to_eye * axes, alphas, on_circle(u.y), 1.0 - u.x), to_light = reflect(-s.to_eye, halfway);
    if (is_glass) {
        bool refracts = choice.y >= glass_reflectance(s, dot(s.to_eye, halfway));
        if (refracts) to_light = refract(-s.to_eye, halfway, 1.0 / s.eta);
        to_light.z = abs(to_light.z) * (refracts || s.eta == 1.0 ? -1.0 : 1.0);
    }
    return s.axes * to_light;
}
