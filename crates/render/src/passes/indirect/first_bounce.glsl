// Sends rays into one lobe of a surface in the G-buffer. The lobe is white, since shading adds the material.
#include "g_buffer.glsl"
#include "rays/path.glsl"

// Where the environment's density is above this, and above the lobe's, it is aimed at. Elsewhere the lobe's own ray finds it,
// so a smooth environment costs no shadow rays.
const float MIN_AIMED_PDF = 1.5;

struct Lobe {
    vec3 origin;
    // The normal is the last column, and `to_eye` is in these axes.
    mat3 axes;
    vec3 to_eye;
    // This is 0 for the diffuse lobe.
    float alpha;
    float footprint;
    // The path comes from the eye, and takes all the light of the glass that lies just ahead.
    bool is_glass;
};

Lobe lobe_at(GBuffer g_buffer, View view, ivec2 pixel, GSurface surface, bool is_specular, vec3 anchor, inout Sampler rng) {
    uvec4 bits = g_buffer.origins.at[pixel_index(view, uvec2(pixel))];
    vec3 origin = uintBitsToFloat(bits.xyz), to_eye = direction_to_eye(view, origin);
    mat3 axes = orthonormal_basis(surface.normal);
    vec3 local = normalize(vec3((to_eye * axes).xy, clamped_n_dot_v(surface.normal, to_eye)));
    float alpha = is_specular ? path_alpha(roughness_of(surface)) : 0.0;
    bool is_glass = HAS_FEATURE(FEATURE_TRANSMISSION) && is_specular && (bits.w & ORIGIN_GLASS) != 0;
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION) && !is_specular && next_2d(rng).x * ORIGIN_TRANSLUCENCY < float(bits.w & ORIGIN_TRANSLUCENCY)) {
        // The origin lies a quarter of a pixel before the surface.
        origin -= decode_octahedral(bits.w) * (0.5 * footprint_at(view, surface.depth) + 1e-5 * max_component(abs(origin) + abs(view.eye - anchor)));
        axes[2] = -axes[2];
    }
    return Lobe(origin + (view.eye - anchor), axes, local, alpha, footprint_at(view, surface.depth), is_glass);
}

// Pixels in a square of 8 share a sequence, so that their rays cover a lobe evenly between them.
Sampler sampler_at(SamplePattern pattern, View view, uvec2 cell, uint stream) {
    cell += uvec2(view.crop_origin);
    uint within = 0;
    [[unroll]] for (int bit = 0; bit < 3; bit++) within |= (cell.x >> bit & 1u) << 2 * bit | (cell.y >> bit & 1u) << 2 * bit + 1;
    return Sampler(hash(cell.x / 8 + hash(cell.y / 8 + hash(4 * stream + 2 * pattern.phase.y + pattern.phase.x))), 64 * pattern.number + within);
}

// A reflection that goes below the horizon is folded back.
vec3 sample_lobe(Lobe lobe, vec2 u) {
    if (lobe.alpha == 0.0) return lobe.axes * vec3(sample_disc(u), sqrt(1.0 - u.x));
    vec3 reflected = reflect(-lobe.to_eye, sample_ggx_vndf(lobe.to_eye, vec2(lobe.alpha), on_circle(u.y), 1.0 - u.x));
    return lobe.axes * vec3(reflected.xy, abs(reflected.z));
}

float lobe_pdf(Lobe lobe, vec3 direction) {
    vec3 local = direction * lobe.axes;
    if (lobe.alpha == 0.0 || local.z <= 0.0) return max(local.z, 0.0) / PI;
    const vec3 below = vec3(0.0, 0.0, -1.0);
    return (ggx_vndf_pdf(lobe.to_eye, normalize_or(lobe.to_eye + local, below), vec2(lobe.alpha))
        + ggx_vndf_pdf(lobe.to_eye, normalize_or(lobe.to_eye + mirrored(local), below), vec2(lobe.alpha))) / 4.0;
}

bool is_aimed_at(float environment_density, float lobe_density) {
    return environment_density > max(lobe_density, MIN_AIMED_PDF);
}

// Returns the light of the environment, for a ray of the lobe that meets nothing.
vec3 environment_in_lobe(RayScene scene, vec3 direction, float pdf) {
    if (!HAS_OPTION(OPTION_ENVIRONMENT) || is_aimed_at(environment_pdf(scene, direction), pdf)) return vec3(0.0);
    return environment_radiance(scene.environment, direction);
}

// Aims at a bright part of the environment, or at an emissive surface. The lights are the rasterizer's to shade.
ShadowRay sample_next_event(RayScene scene, Lobe lobe, bool aims_at_emitters, inout Sampler rng) {
    LightSample chosen = LightSample(vec3(0.0), 0.0, vec3(0.0), 0.0);
    vec2 u = next_2d(rng), choice = next_2d(rng);
    if (HAS_OPTION(OPTION_ENVIRONMENT)) {
        chosen = sample_environment(scene, u);
        float pdf = lobe_pdf(lobe, chosen.direction);
        chosen.light *= is_aimed_at(chosen.pdf, pdf) ? pdf : 0.0;
    }
    if (HAS_OPTION(OPTION_EMITTERS) && aims_at_emitters) {
        LightSample emitter = sample_emitters(scene, lobe.origin, next_2d(rng), u);
        float pdf = lobe_pdf(lobe, emitter.direction), total = max_component(chosen.light);
        emitter.light *= pdf * power_heuristic(emitter.pdf, pdf);
        if (reservoir_update(max_component(emitter.light), total, choice.x)) chosen = emitter;
        if (total > 0.0) chosen.light *= total / max_component(chosen.light);
    }
    return ShadowRay(Ray(lobe.origin, chosen.direction, max(chosen.distance, 0.0)), chosen.light, false);
}
