// One bounce of a path, for the path tracer and for the rasterizer's indirect light alike.
#include "rays/light_sampling.glsl"
#include "rays/surface_bsdf.glsl"
#include "rays/trace.glsl"

// Russian roulette starts after this many bounces.
const uint ROULETTE_START = 2;
// After this many bounces, it ends even paths that lose no light, so that none holds up a submission.
const uint LATE_BOUNCE = 16;
const float LATE_SURVIVAL = 0.95;
// A cone spreads by this many radians after a diffuse bounce. That saves reading texels that would only be averaged.
const float MAX_CONE_SPREAD = 0.02;

#define HAS_VOLUMES HAS_FEATURE(FEATURE_VOLUME)
#define HAS_TRANSMISSION HAS_FEATURE(FEATURE_TRANSMISSION | FEATURE_DIFFUSE_TRANSMISSION)

// What a path carries from one bounce to the next.
struct Path {
    Ray ray;
    vec3 throughput;
    // This is the density of the last direction, or 0 at the eye.
    float pdf;
    // These are the ray cone's width and its spread.
    vec2 cone;
    // This is the absorption coefficient of the volume that the path is in.
    vec3 absorption;
    // Dispersion picks a hue, from -1 for red to 1 for blue.
    float hue;
    bool has_hue;
    // A direct path has done nothing but pass through glass.
    bool is_direct;
    // The environment is unseen through glass over a transparent background.
    bool sees_through_glass;
    // Opaque surfaces and solid glass count as at least this rough, which trades the shape of caustics for less noise.
    float min_roughness;
    float min_glass_roughness;
};

Path new_path(Ray ray, float pdf, vec2 cone) {
    return Path(ray, vec3(1.0), pdf, cone, vec3(0.0), 0.0, false, pdf == 0.0, false, 0.0, 0.0);
}

// A shadow ray, with the light that counts if it finds the way clear.
struct ShadowRay {
    Ray ray;
    vec3 light;
    bool passes_glass;
};

const ShadowRay NO_LIGHT = ShadowRay(Ray(vec3(0.0), vec3(0.0), 0.0), vec3(0.0), false);

// What a path finds at a surface. Its light and its albedo include the path's throughput.
struct PathVertex {
    vec3 emitted;
    ShadowRay direct;
    vec3 albedo;
    vec3 normal;
    // A mirror or clear glass has no look of its own.
    bool is_smooth;
    bool is_glass;
    bool continues;
};

// A degenerate triangle must not spoil a whole pixel.
vec3 finite_or_black(vec3 light) {
    float strength = max_component(light);
    return strength > 0.0 && strength < INFINITE_DISTANCE && !any(isnan(light)) ? light : vec3(0.0);
}

vec3 unoccluded(RayScene scene, ShadowRay direct, Sampler rng) {
    return max_component(direct.light) > 0.0 ? direct.light * shadow_ray_transmittance(scene, direct.ray, direct.passes_glass, rng) : vec3(0.0);
}

// Returns the MIS weight of light that a BSDF sample hit, and that light sampling picks with `light_pdf`.
float bsdf_mis_weight(Path path, float light_pdf) {
    if (path.pdf == 0.0 || light_pdf == 0.0 || HAS_OPTION(OPTION_BSDF_SAMPLING_ONLY)) return 1.0;
    return HAS_OPTION(OPTION_LIGHT_SAMPLING_ONLY) ? 0.0 : power_heuristic(path.pdf, light_pdf);
}

float light_mis_weight(float light_pdf, float bsdf_pdf) {
    if (light_pdf == 0.0 || HAS_OPTION(OPTION_LIGHT_SAMPLING_ONLY)) return 1.0;
    return HAS_OPTION(OPTION_BSDF_SAMPLING_ONLY) ? 0.0 : power_heuristic(light_pdf, bsdf_pdf);
}

// Returns the light of the area lights that a path passes within `distance`. They do not stop it.
vec3 area_lights_along(RayScene scene, Path path, float distance) {
    vec3 sum = vec3(0.0);
    LightRange range = scene.light_range;
    for (uint index = range.directional_count; HAS_OPTION(OPTION_AREA_LIGHTS) && index < range.count; index++) {
        Light light = scene.lights.at[range.first + min(index, range.count - 1)];
        vec3 offset = light.position - scene.anchor - path.ray.origin;
        if (!has_area(light, offset)) continue;
        float pdf, t = intersect_area_light(light, offset, path.ray.direction, pdf);
        if (t > 0.0 && t * 0.9999 < distance) sum += luminance_of(light, offset) * bsdf_mis_weight(path, pdf) * exp(-path.absorption * t);
    }
    return sum * path.throughput;
}

// Returns the light of the environment, for a path that has bounced and then met nothing.
vec3 escaped_light(RayScene scene, Path path) {
    if (!HAS_OPTION(OPTION_ENVIRONMENT)) return vec3(0.0);
    return path.throughput * environment_radiance(scene.environment, path.ray.direction) * bsdf_mis_weight(path, environment_pdf(scene, path.ray.direction));
}

// Resampled importance sampling, with one candidate from each kind of light. The result's `light`
// is its whole contribution, before shadowing.
LightSample resample_lights(RayScene scene, Path path, Bsdf bsdf, vec3 position, bool transmits_punctual, inout Sampler rng) {
    LightSample chosen = LightSample(vec3(0.0), 0.0, vec3(0.0), 0.0);
    vec2 u = next_2d(rng), choice = next_2d(rng);
    float total = 0.0;
    const uint kinds[3] = uint[](OPTION_ENVIRONMENT, OPTION_EMITTERS, OPTION_LIGHTS);
    [[unroll]] for (uint i = 0; i < 3; i++) {
        if (!HAS_OPTION(kinds[i])) continue;
        LightSample light_sample = kinds[i] == OPTION_ENVIRONMENT ? sample_environment(scene, u)
            : kinds[i] == OPTION_EMITTERS ? sample_emitters(scene, position, next_2d(rng), u)
            : sample_lights(scene, position, HAS_TRANSMISSION ? vec3(0.0) : bsdf.axes[2], next_2d(rng), u);
        Bsdf lit = kinds[i] == OPTION_LIGHTS && light_sample.pdf == 0.0 ? regularized(bsdf, path.min_roughness, transmits_punctual) : bsdf;
        if (kinds[i] == OPTION_ENVIRONMENT && path.is_direct && path.sees_through_glass) lit.glass_tint = vec3(0.0);
        float pdf;
        light_sample.light *= bsdf_eval(lit, light_sample.direction, pdf);
        light_sample.light *= light_mis_weight(light_sample.pdf, pdf);
        if (reservoir_update(max_component(light_sample.light), total, choice.x)) chosen = light_sample;
    }
    if (total > 0.0) chosen.light *= total / max_component(chosen.light);
    return chosen;
}

// The data that spawning a ray from a surface needs.
struct RayOrigin {
    vec3 position;
    vec3 face;
    vec3 normal;
    vec3 terminator_offset;
    float ray_offset;
    bool can_transmit;
};

bool is_transmitted(RayOrigin from, vec3 direction) {
    return HAS_TRANSMISSION && from.can_transmit && dot(direction, from.normal) < 0.0;
}

// Facets shade each other near the terminator, so rays start on the curved surface there.
Ray spawn_ray(RayOrigin from, vec3 direction, float t_max) {
    vec3 offset = is_transmitted(from, direction) ? -from.face * from.ray_offset
        : from.face * from.ray_offset + from.terminator_offset * saturate(1.5 - 4.0 * dot(from.face, direction));
    if (t_max >= INFINITE_DISTANCE) return Ray(from.position + offset, direction, INFINITE_DISTANCE);
    vec3 to_end = direction * t_max - offset;
    return Ray(from.position + offset, normalize_or(to_end, direction), t_max > 0.0 ? length(to_end) : 0.0);
}

// KHR_materials_dispersion gives 20 over the Abbe number.
float dispersed_ior(Surface s, inout Path path, float u) {
    if (!HAS_FEATURE(FEATURE_DISPERSION) || s.dispersion == 0.0) return s.ior;
    if (!path.has_hue) {
        path.has_hue = true;
        path.hue = 3.0 * u - 1.5;
        // Three tents, each with a mean of 1. The outer two lose an eighth at the ends.
        path.throughput *= max(1.0 - abs(path.hue - vec3(-1.0, 0.0, 1.0)), 0.0) * 3.0 / vec3(0.875, 1.0, 0.875);
    }
    return max(s.ior + path.hue * (s.ior - 1.0) * s.dispersion / 40.0, 1.0);
}

// Shades the surface that `path` has hit, and sends the path on from there unless the bounce `is_last`.
PathVertex shade_hit(RayScene scene, Hit hit, inout Path path, uint bounce, bool is_last, inout Sampler rng) {
    Triangle triangle = traced_triangle(scene, hit.instance, hit.triangle);
    Barycentrics barycentrics = unfiltered_barycentrics(barycentric(hit.barycentrics));
    vec3 position = position_at(triangle, barycentrics), to_eye = -path.ray.direction;
    float distance = distance(position, path.ray.origin);
    path.cone.x += path.cone.y * distance;
    if (HAS_FEATURE(FEATURE_TEXTURES)) barycentrics = ray_cone_barycentrics(triangle, barycentrics.lambda, path.cone.x);
    ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
    if (dot(frame.face_normal, to_eye) < 0.0) frame = ShadingFrame(-frame.face_normal, -frame.normal, -frame.side);
    Surface s = evaluate_material(triangle, barycentrics, frame, to_eye);

    bool is_volume = USES_FEATURE(triangle, FEATURE_VOLUME), is_inside = is_volume && frame.side < 0.0;
    if (HAS_VOLUMES) path.throughput *= exp(-(is_inside ? triangle.material.row.absorption : path.absorption) * distance);
    vec3 emitted = emission(s, triangle, frame.side < 0.0);
    if (HAS_OPTION(OPTION_EMITTERS) && emitted != vec3(0.0)) {
        emitted *= bsdf_mis_weight(path, emitter_pdf(scene, triangle, hit.triangle, position - path.ray.origin));
    }
    PathVertex vertex = PathVertex(path.throughput * (s.is_unlit ? emitted + s.base_color : emitted), NO_LIGHT, path.throughput * s.base_color, s.normal, false, false, false);
    if (s.is_unlit || is_last) return vertex;

    vec2 choice = next_2d(rng), u = next_2d(rng), roulette = next_2d(rng);
    s.thickness = is_volume ? 1.0 : 0.0;
    bool is_opaque = !HAS_FEATURE(FEATURE_TRANSMISSION) || s.transmission == 0.0;
    s.roughness = max(s.roughness, is_opaque ? path.min_roughness : is_volume ? path.min_glass_roughness : 0.0);
    if (HAS_FEATURE(FEATURE_CLEARCOAT)) s.clearcoat_roughness = max(s.clearcoat_roughness, path.min_roughness);
    float ior = is_volume && HAS_FEATURE(FEATURE_TRANSMISSION) ? dispersed_ior(s, path, roulette.y) : 1.0;
    Bsdf bsdf = bsdf_of(scene.brdf_lut, s, frame.face_normal, to_eye, ior, is_inside, vertex.albedo);
    vertex.albedo *= path.throughput;
    vertex.is_smooth = bsdf.probabilities[LOBE_DIFFUSE] <= 0.25 && s.roughness <= 0.15;
    vertex.is_glass = bsdf.probabilities[LOBE_GLASS] > 0.0;
    bool can_transmit = bsdf.probabilities[LOBE_GLASS] + bsdf.probabilities[LOBE_DIFFUSE_TRANSMISSION] > 0.0;
    vec3 terminator_offset = can_transmit ? vec3(0.0) : terminator_offset_at(triangle, barycentrics, frame);
    RayOrigin from = RayOrigin(position, frame.face_normal, bsdf.axes[2], terminator_offset, ray_offset(triangle, scene.anchor, frame.face_normal), can_transmit);

    // Any other path has had this light already, by way of a shadow ray through the glass.
    bool transmits_punctual = path.is_direct && (is_inside || !is_volume);
    LightSample light_sample = resample_lights(scene, path, bsdf, position, transmits_punctual, rng);
    light_sample.light *= path.throughput;
    Ray shadow_ray = spawn_ray(from, light_sample.direction, light_sample.distance);
    // Behind several panes, the path itself goes on to the last, and takes the light there.
    bool passes_glass = light_sample.pdf == 0.0 && !(is_transmitted(from, light_sample.direction) && bsdf.probabilities[LOBE_DIFFUSE_TRANSMISSION] == 0.0);
    vec3 absorption_beyond = HAS_VOLUMES && is_volume ? (is_inside ? vec3(0.0) : triangle.material.row.absorption) : path.absorption;
    if (HAS_VOLUMES && light_sample.distance < INFINITE_DISTANCE) {
        light_sample.light *= exp(-(is_transmitted(from, light_sample.direction) ? absorption_beyond : path.absorption) * max(light_sample.distance, 0.0));
    }
    vertex.direct = ShadowRay(shadow_ray, light_sample.light, passes_glass);

    uint lobe;
    vec3 direction = normalize_or(bsdf_sample(bsdf, choice, u, lobe), from.normal);
    vec3 value = bsdf_eval(bsdf, direction, path.pdf);
    path.throughput *= path.pdf > 0.0 ? value / path.pdf : vec3(0.0);
    path.ray = spawn_ray(from, direction, INFINITE_DISTANCE);
    path.cone.y = max(path.cone.y, MAX_CONE_SPREAD * inversesqrt(max(path.pdf, 1.0)));
    path.is_direct = path.is_direct && lobe == LOBE_GLASS;
    if (HAS_VOLUMES && is_transmitted(from, direction)) path.absorption = absorption_beyond;
    float survival = bounce < ROULETTE_START ? float(max_component(path.throughput) > 0.0) : min(max_component(path.throughput), bounce < LATE_BOUNCE ? 1.0 : LATE_SURVIVAL);
    vertex.continues = roulette.x < survival;
    path.throughput /= survival;
    return vertex;
}
