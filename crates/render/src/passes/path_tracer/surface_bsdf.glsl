// Turns a material's surface into a scatterer, with the weights that the rasterizer gives its layers.
#include "brdf/lobes.glsl"
#include "bsdf.glsl"

// Turns a normal just enough for its mirror image of the eye to lie above the face.
vec3 ensure_valid_reflection(vec3 normal, vec3 face, vec3 to_eye) {
    vec3 image = reflect(-to_eye, dot(normal, face) < 0.0 ? -normal : normal);
    float lack = min(0.01, 0.9 * dot(to_eye, face)) - dot(image, face);
    return normalize_or(to_eye + (lack > 0.0 ? normalize_or(image + face * lack, face) : image), face);
}

float path_alpha(float roughness) {
    return max(square(roughness), MIN_ALPHA);
}

// `ior` is 1 for a thin wall. Also gives all that it reflects and transmits.
Bsdf bsdf_of(BrdfLut lut, Surface s, vec3 face, vec3 to_eye, float ior, bool is_inside, out vec3 albedo) {
    s.normal = ensure_valid_reflection(s.normal, face, to_eye);
    // The path itself absorbs, by how far it really goes.
    s.attenuation = vec3(1.0);
    if (HAS_FEATURE(FEATURE_CLEARCOAT)) {
        s.clearcoat_normal = ensure_valid_reflection(s.clearcoat_normal, face, to_eye);
        s.clearcoat = is_inside ? 0.0 : s.clearcoat;
    }
    if (HAS_FEATURE(FEATURE_TRANSMISSION) && is_inside && s.transmission > 0.0) {
        s.f0 = vec3(0.0);
        s.f90 = s.iridescence = 0.0;
    }
    Lobes lobes = lobe_weights(lut, s, to_eye);

    Bsdf own;
    own.axes = orthonormal_basis(s.normal);
    own.alphas = vec2(path_alpha(s.roughness));
    if (HAS_FEATURE(FEATURE_ANISOTROPY) && s.anisotropy > 0.0) {
        vec3 across = normalize_or(cross(s.normal, s.anisotropy_direction), own.axes[1]);
        own.axes = mat3(cross(across, s.normal), across, s.normal);
        own.alphas.x = mix(own.alphas.y, 1.0, square(s.anisotropy));
    }
    own.to_eye = normalize(vec3((to_eye * own.axes).xy, lobes.n_dot_v));
    own.f0 = lobes.f0;
    own.f90 = lobes.f90;
    own.diffuse = lobes.diffuse;
    own.diffuse_transmission = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION) ? lobes.diffuse_from_behind : vec3(0.0);
    own.sheen = HAS_FEATURE(FEATURE_SHEEN) ? lobes.sheen : vec3(0.0);
    own.sheen_roughness = HAS_FEATURE(FEATURE_SHEEN) ? s.sheen_roughness : 1.0;
    own.coat = HAS_FEATURE(FEATURE_CLEARCOAT) ? lobes.clearcoat : 0.0;
    own.coat_normal = HAS_FEATURE(FEATURE_CLEARCOAT) ? s.clearcoat_normal * own.axes : vec3(0.0, 0.0, 1.0);
    own.coat_alpha = HAS_FEATURE(FEATURE_CLEARCOAT) ? path_alpha(s.clearcoat_roughness) : 1.0;
    own.glass = lobes.transmitted;
    // Light crosses a volume's surface twice, and takes its colour once.
    own.glass_tint = s.thickness > 0.0 ? sqrt(max(s.base_color, 0.0)) : s.base_color;
    own.eta = abs(ior - 1.0) < 0.01 ? 1.0 : is_inside ? 1.0 / ior : ior;
    own.glass_alpha = path_alpha(own.eta == 1.0 ? transmission_roughness(s) : s.roughness);
    own.is_inside = is_inside;

    vec3 matte = lobes.diffuse + (HAS_FEATURE(FEATURE_SHEEN) ? lobes.sheen_albedo : vec3(0.0));
    vec3 glossy = lobes.single_scatter + lobes.multi_scatter;
    albedo = matte + glossy + lobes.clearcoat_albedo + own.diffuse_transmission + own.glass * own.glass_tint;
    own.probabilities = float[](max_component(matte), max_component(glossy), lobes.clearcoat_albedo, max_component(own.diffuse_transmission), own.glass);
    float total = 1e-20;
    [[unroll]] for (uint lobe = 0; lobe <= LOBE_GLASS; lobe++) total += own.probabilities[lobe];
    [[unroll]] for (uint lobe = 0; lobe <= LOBE_GLASS; lobe++) own.probabilities[lobe] /= total;
    return own;
}

// As a punctual light is to see it, whose reflection in a mirror no ray would find.
Bsdf regularized(Bsdf s, bool lets_through) {
    float least = square(MIN_ROUGHNESS);
    s.alphas = max(s.alphas, least);
    s.coat_alpha = max(s.coat_alpha, least);
    s.glass_alpha = max(s.glass_alpha, least);
    if (!lets_through) s.glass_tint = vec3(0.0);
    return s;
}
