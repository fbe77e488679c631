// Weights a surface's layers by albedo scaling. Each layer takes its directional albedo and leaves
// the rest to the layers below, so that their sum never exceeds 1.
#include "brdf/brdf_lut.glsl"
#include "brdf/thin_film.glsl"
#include "scene/surface.glsl"

// Each weight includes what the layers above let through.
struct Lobes {
    float n_dot_v;
    vec3 f0;
    vec3 f90;
    // These make up the specular lobe's albedo. Multiple scattering is treated as diffuse.
    vec3 single_scatter;
    vec3 multi_scatter;
    vec3 diffuse;
    vec3 diffuse_from_behind;
    // These are the fraction that enters glass, and the same fraction tinted.
    float transmitted;
    vec3 transmittance;
    vec3 sheen;
    vec3 sheen_albedo;
    float clearcoat;
    float clearcoat_albedo;
};

const float CLEARCOAT_F0 = 0.04;

float clamped_n_dot_v(vec3 normal, vec3 to_eye) {
    return clamp(dot(normal, to_eye), 1e-3, 1.0);
}

// The factor that adds all further bounces between microfacets to the first: Fdez-Agüera, "A
// Multiple-Scattering Microfacet Model for Real-Time Image-based Lighting", 2019.
vec3 energy_compensation(vec3 f0, vec3 f90, vec2 single) {
    return 1.0 / (1.0 - min(mix(f0, f90, 1.0 / 21.0), 1.0) * (1.0 - single.x - single.y));
}

Lobes lobe_weights(BrdfLut lut, Surface s, vec3 to_eye) {
    Lobes lobes;
    lobes.n_dot_v = clamped_n_dot_v(s.normal, to_eye);
    float remaining = 1.0;
    lobes.clearcoat_albedo = 0.0;
    if (HAS_FEATURE(FEATURE_CLEARCOAT)) {
        vec2 single = directional_albedo(lut, clamped_n_dot_v(s.clearcoat_normal, to_eye), s.clearcoat_roughness).xy;
        lobes.clearcoat = s.clearcoat * energy_compensation(vec3(CLEARCOAT_F0), vec3(1.0), single).x;
        lobes.clearcoat_albedo = lobes.clearcoat * (CLEARCOAT_F0 * single.x + single.y);
        remaining -= lobes.clearcoat_albedo;
    }
    if (HAS_FEATURE(FEATURE_SHEEN)) {
        lobes.sheen = s.sheen_color * remaining;
        lobes.sheen_albedo = lobes.sheen * directional_albedo(lut, lobes.n_dot_v, s.sheen_roughness).z;
        remaining = max(remaining - max_component(lobes.sheen_albedo), 0.0);
    }

    // The columns are f0 and f90.
    mat2x3 dielectric = mat2x3(s.f0, vec3(s.f90)), metal = mat2x3(s.base_color, vec3(1.0));
    if (HAS_FEATURE(FEATURE_IRIDESCENCE) && s.iridescence > 0.0) {
        vec3 film = thin_film(lobes.n_dot_v, s.iridescence_ior, s.iridescence_thickness_nm, s.f0);
        dielectric += (mat2x3(film, film) - dielectric) * s.iridescence;
        film = thin_film(lobes.n_dot_v, s.iridescence_ior, s.iridescence_thickness_nm, s.base_color);
        metal += (mat2x3(film, film) - metal) * s.iridescence;
    }
    vec2 single = directional_albedo(lut, lobes.n_dot_v, s.roughness).xy;
    vec3 dielectric_compensation = energy_compensation(dielectric[0], dielectric[1], single), metal_compensation = energy_compensation(metal[0], metal[1], single);
    lobes.f0 = remaining * mix(dielectric[0] * dielectric_compensation, metal[0] * metal_compensation, s.metallic);
    lobes.f90 = remaining * mix(dielectric[1] * dielectric_compensation, metal[1] * metal_compensation, s.metallic);
    lobes.single_scatter = remaining * mix(dielectric * single, metal * single, s.metallic);
    lobes.multi_scatter = max(lobes.f0 * single.x + lobes.f90 * single.y - lobes.single_scatter, 0.0);
    remaining *= (1.0 - s.metallic) * saturate(1.0 - max_component(dielectric * single * dielectric_compensation));

    lobes.transmitted = 0.0;
    lobes.transmittance = vec3(0.0);
    if (HAS_FEATURE(FEATURE_TRANSMISSION)) {
        lobes.transmitted = remaining * s.transmission;
        lobes.transmittance = lobes.transmitted * s.base_color * s.attenuation;
        remaining *= 1.0 - s.transmission;
    }
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        lobes.diffuse_from_behind = remaining * s.diffuse_transmission * s.diffuse_transmission_color * s.attenuation;
        remaining *= 1.0 - s.diffuse_transmission;
    }
    lobes.diffuse = remaining * s.base_color;
    return lobes;
}

// Microfacets scatter what they transmit by as much as they bend it, and not at all at an index of 1.
float transmission_roughness(Surface s) {
    return s.roughness * saturate(2.0 * s.ior - 2.0);
}
