// Turns a material's surface into a BSDF, with the weights that the rasterizer gives its layers.
#include "brdf/lobes.glsl"
#include "rays/bsdf.glsl"

// Bends a normal just enough for the reflected direction to lie above the face.
vec3 ensure_valid_reflection(vec3 normal, vec3 face, vec3 to_eye) {
    vec3 reflected = reflect(-to_eye, dot(normal, face) < 0.0 ? -normal : normal);
    float shortfall = min(0.01, 0.9 * dot(to_eye, face)) - dot(reflected, face);
    return normalize_or(to_eye + (shortfall > 0.0 ? normalize_or(reflected + face * shortfall, face) : reflected), face);
}

float path_alpha(float roughness) {
    return max(square(roughness), MIN_ALPHA);
}

// `ior` is 1 for a thin wall. `albedo` is all that the surface reflects and transmits.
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

    Bsdf bsdf;
    bsdf.axes = orthonormal_basis(s.normal);
    bsdf.alphas = vec2(path_alpha(s.roughness));
    if (HAS_FEATURE(FEATURE_ANISOTROPY) && s.anisotropy > 0.0) {
        vec3 across = normalize_or(cross(s.normal, s.anisotropy_direction), bsdf.axes[1]);
        bsdf.axes = mat3(cross(across, s.normal), across, s.normal);
        bsdf.alphas.x = mix(bsdf.alphas.y, 1.0, square(s.anisotropy));
    }
    bsdf.to_eye = normalize(vec3((to_eye * bsdf.axes).xy, lobes.n_dot_v));
    bsdf.f0 = lobes.f0;
    bsdf.f90 = lobes.f90;
    bsdf.diffuse = lobes.diffuse;
    bsdf.diffuse_transmission = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION) ? lobes.diffuse_from_behind : vec3(0.0);
    bsdf.sheen = HAS_FEATURE(FEATURE_SHEEN) ? lobes.sheen : vec3(0.0);
    bsdf.sheen_roughness = HAS_FEATURE(FEATURE_SHEEN) ? s.sheen_roughness : 1.0;
    bsdf.coat = HAS_FEATURE(FEATURE_CLEARCOAT) ? lobes.clearcoat : 0.0;
    bsdf.coat_normal = HAS_FEATURE(FEATURE_CLEARCOAT) ? s.clearcoat_normal * bsdf.axes : vec3(0.0, 0.0, 1.0);
    bsdf.coat_alpha = HAS_FEATURE(FEATURE_CLEARCOAT) ? path_alpha(s.clearcoat_roughness) : 1.0;
    bsdf.glass = lobes.transmitted;
    // Light crosses a volume's surface twice, and takes its colour once.
    bsdf.glass_tint = s.thickness > 0.0 ? sqrt(max(s.base_color, 0.0)) : s.base_color;
    bsdf.eta = abs(ior - 1.0) < 0.01 ? 1.0 : is_inside ? 1.0 / ior : ior;
    bsdf.glass_alpha = path_alpha(bsdf.eta == 1.0 ? transmission_roughness(s) : s.roughness);
    bsdf.is_inside = is_inside;

    vec3 diffuse = lobes.diffuse + (HAS_FEATURE(FEATURE_SHEEN) ? lobes.sheen_albedo : vec3(0.0));
    vec3 specular = lobes.single_scatter + lobes.multi_scatter;
    albedo = diffuse + specular + lobes.clearcoat_albedo + bsdf.diffuse_transmission + bsdf.glass * bsdf.glass_tint;
    bsdf.probabilities = float[](max_component(diffuse), max_component(specular), lobes.clearcoat_albedo, max_component(bsdf.diffuse_transmission), bsdf.glass);
    float total = 1e-20;
    [[unroll]] for (uint lobe = 0; lobe <= LOBE_GLASS; lobe++) total += bsdf.probabilities[lobe];
    [[unroll]] for (uint lobe = 0; lobe <= LOBE_GLASS; lobe++) bsdf.probabilities[lobe] /= total;
    return bsdf;
}

// Roughens the BSDF for a punctual light, whose reflection in a mirror no ray would find.
Bsdf regularized(Bsdf s, float min_roughness, bool transmits) {
    float min_alpha = square(max(min_roughness, MIN_ROUGHNESS));
    s.alphas = max(s.alphas, min_alpha);
    s.coat_alpha = max(s.coat_alpha, min_alpha);
    s.glass_alpha = max(s.glass_alpha, min_alpha);
    if (!transmits) s.glass_tint = vec3(0.0);
    return s;
}
