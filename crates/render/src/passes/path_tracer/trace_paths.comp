#version 460
// Follows paths from the eye, and adds their light to the film.
#include "common/backdrop.glsl"
#include "common/camera.glsl"
#include "lighting/fog.glsl"
#include "rays/path.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

layout(constant_id = 2) const bool HAS_GROUND = false;
layout(constant_id = 3) const bool HAS_GUIDES = false;

// The sums of each pixel's paths, as [view, row, column].
struct Film {
    // The light is premultiplied, and not exposed.
    Colors light;
    // These guide the denoiser, and are null without it.
    Colors albedo;
    Colors normals;
};

PARAMETERS TracePaths {
    ViewBatch views;
    RayScene rays;
    Film film;
    ListSizesPointer list_sizes;
    HeightFog fog;
    uint first_row;
    uint end_row;
    uint first_sample;
    uint end_sample;
    uint bounces;
    uint seed;
    float lens_radius;
    // At 0, each view focuses on the scene's centre, or failing that at the default distance.
    float focus_distance;
    vec3 scene_center;
    float default_focus_distance;
    // How far samples spread over their pixel: 0 or 1.
    float jitter;
    float radiance_clamp;
    float exposure;
    uint shows_environment;
    uint is_transparent;
    uint padding;
};

// The ray cone's width is in pixels. The jitter of the samples does the rest of the filtering.
const float PRIMARY_FOOTPRINT = 0.25;
const uint GROUND_CANDIDATES = 8;

struct PathResult {
    vec4 light;
    vec3 albedo;
    vec3 normal;
    bool has_guides;
};

float focus_distance_of(View view) {
    float to_center = dot(scene_center - view.eye, view.forward);
    return focus_distance > 0.0 ? focus_distance : to_center > 0.0 ? to_center : default_focus_distance;
}

Ray thin_lens_ray(View view, vec2 position, vec2 u) {
    float focus = focus_distance_of(view);
    vec2 on_lens = sample_disc(u) * lens_radius;
    vec3 start = unproject(view, position, 0.0) + normalize(view.per_x) * on_lens.x + normalize(view.per_y) * on_lens.y;
    vec3 step = (unproject(view, position, focus) - start) / focus;
    return Ray(view.eye - rays.anchor + start + step * view.near, normalize(step), min((view.far - view.near) * length(step), INFINITE_DISTANCE));
}

// Estimates the fraction of the ground's light that the scene blocks.
float ground_shadow(RayScene scene, View view, Ray ray, inout Sampler rng) {
    float height = ray.origin.y - (view.eye.y - scene.anchor.y - view.height_above_ground);
    if (!(view.height_above_ground > 0.0 && height > 0.0 && ray.direction.y < -1e-4)) return 0.0;
    vec3 position = ray.origin - ray.direction * (height / ray.direction.y);
    // A model stands on the ground, so the ray must start just below it.
    position.y -= max_component(abs(position) + abs(ray.origin)) / float(1 << 20);
    LightSample chosen;
    float total = 0.0, unshadowed = 0.0, u = next_2d(rng).x;
    if (HAS_OPTION(OPTION_ENVIRONMENT)) unshadowed = PI * luminance(diffuse_environment_light(scene.environment, vec3(0.0, 1.0, 0.0)));
    for (uint candidate = 0; candidate <= GROUND_CANDIDATES; candidate++) {
        bool is_light = candidate == GROUND_CANDIDATES;
        if (!HAS_OPTION(is_light ? OPTION_LIGHTS : OPTION_ENVIRONMENT)) continue;
        // Neighbours in the sequence cover the sky evenly between them.
        Sampler candidate_rng = Sampler(rng.seed + uint(is_light), rng.index * GROUND_CANDIDATES + candidate);
        vec2 point = next_2d(candidate_rng);
        LightSample light_sample = is_light ? sample_lights(scene, position, vec3(0.0, 1.0, 0.0), next_2d(candidate_rng), point) : sample_environment(scene, point);
        float light = luminance(light_sample.light) * max(light_sample.direction.y, 0.0);
        if (is_light) unshadowed += light;
        if (reservoir_update(is_light ? light : light / GROUND_CANDIDATES, total, u)) chosen = light_sample;
    }
    if (!(total > 0.0 && unshadowed > 0.0)) return 0.0;
    float clarity = HAS_OPTION(OPTION_FOG) ? fog_before(fog, scene.lights, view, position + scene.anchor - view.eye).a : 1.0;
    return clarity * total / unshadowed * (1.0 - saturate(luminance(shadow_ray_transmittance(scene, Ray(position, chosen.direction, chosen.distance), true, rng))));
}

void add_light(inout PathResult result, vec3 light, uint bounces_taken) {
    light = finite_or_black(light);
    float strength = max_component(light);
    result.light.rgb += bounces_taken > 1 && strength > radiance_clamp ? light * (radiance_clamp / strength) : light;
}

void write_denoiser_guides(inout PathResult result, vec3 albedo, vec3 normal) {
    if (!HAS_GUIDES || result.has_guides) return;
    result = PathResult(result.light, clamp(albedo, 0.0, 1.0), normal, true);
}

void add_fog(inout PathResult result, inout Path path, RayScene scene, View view, float distance) {
    if (!HAS_OPTION(OPTION_FOG)) return;
    vec4 scattered = fog_along(fog, scene.lights, view, path.ray.origin + scene.anchor - view.eye, path.ray.direction, distance);
    add_light(result, scattered.rgb, 0);
    path.throughput *= scattered.a;
}

PathResult shade_background(RayScene scene, View view, Path path, inout Sampler rng) {
    PathResult result = PathResult(vec4(0.0), vec3(0.0), vec3(0.0), false);
    if (HAS_OPTION(OPTION_ENVIRONMENT) && shows_environment != 0) {
        add_fog(result, path, scene, view, FOG_HORIZON);
        result.light += vec4(path.throughput * environment_in_view(scene.environment, path.ray.direction), 1.0);
    }
    write_denoiser_guides(result, result.light.rgb, vec3(0.0));
    if (HAS_GROUND) result.light = mix(result.light, vec4(0.0, 0.0, 0.0, 1.0), ground_shadow(scene, view, path.ray, rng));
    return result;
}

PathResult trace_path(RayScene scene, View view, uvec2 pixel, Sampler rng) {
    vec2 position = vec2(pixel) + 0.5 + (next_2d(rng) - 0.5) * jitter;
    vec2 cone = (is_orthographic(view) ? vec2(1.0, 0.0) : vec2(view.near, 1.0)) * view.pixel_width * PRIMARY_FOOTPRINT;
    Path path = new_path(thin_lens_ray(view, position, next_2d(rng)), 0.0, cone);
    path.sees_through_glass = HAS_FEATURE(FEATURE_TRANSMISSION) && is_transparent != 0;
    PathResult result = PathResult(vec4(0.0, 0.0, 0.0, 1.0), vec3(0.0), vec3(0.0), false);
    vec3 ahead = path.ray.direction;
    bool starts_at_glass = false;
    for (uint bounce = 0;; bounce++) {
        rng.seed++;
        // The eye sees past the back of a single-sided face, as in the rasterizer. Light does not.
        Hit hit = trace(scene, path.ray, bounce == 0 ? RAY_CULLS_BACK_FACES : 0, random_bits(rng));
        if (bounce == 0) {
            if (hit.instance == NONE) return shade_background(scene, view, path, rng);
            add_fog(result, path, scene, view, hit.t);
        } else {
            add_light(result, area_lights_along(scene, path, hit.t), bounce);
        }
        if (hit.instance == NONE) {
            bool has_left_glass = path.is_direct && path.sees_through_glass;
            // No shadow ray has shared this light.
            if (has_left_glass) path.pdf = 0.0;
            // A path that comes back out of the glass is a reflection.
            if (has_left_glass && dot(path.ray.direction, ahead) > 0.0) {
                vec4 glass = see_through(finite_or_black(path.throughput));
                result.light += vec4(glass.rgb / exposure, -glass.a);
            } else {
                vec3 light = escaped_light(scene, path);
                write_denoiser_guides(result, light, vec3(0.0));
                add_light(result, light, bounce);
            }
            break;
        }
        PathVertex vertex = shade_hit(scene, hit, path, bounce, bounce == bounces, rng);
        if (bounce == 0) starts_at_glass = vertex.is_glass;
        // A mirror or clear glass is guided by what it shows.
        if (!vertex.is_smooth) write_denoiser_guides(result, vertex.albedo, vertex.normal);
        add_light(result, vertex.emitted, bounce);
        add_light(result, unoccluded(scene, vertex.direct, rng), bounce + 1);
        if (!vertex.continues) break;
    }
    // A highlight must not be lost in a faint alpha. The mean of the samples is clamped later.
    if (path.sees_through_glass && starts_at_glass && result.light.a == 1.0) result.light.a = max(max_component(result.light.rgb) * exposure, 1.0);
    return result;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy + uvec2(0, first_row), image_pixel = pixel + uvec2(view.crop_origin);
    if (pixel.x >= view.size.x || pixel.y >= end_row) return;
    RayScene scene = scene_of(rays, view);
    uint index = pixel_index(view, pixel), pixel_seed = hash(image_pixel.x + hash(image_pixel.y + hash(seed)));
    // Each sample is added to the film in turn, so the sum is the same however the samples are split.
    for (uint number = first_sample; number < end_sample; number++) {
        PathResult result = trace_path(scene, view, pixel, Sampler(pixel_seed, number));
        film.light.at[index] = result.light + (number > 0 ? film.light.at[index] : vec4(0.0));
        if (HAS_GUIDES) {
            film.albedo.at[index] = vec4(result.albedo, 0.0) + (number > 0 ? film.albedo.at[index] : vec4(0.0));
            film.normals.at[index] = vec4(result.normal, 0.0) + (number > 0 ? film.normals.at[index] : vec4(0.0));
        }
    }
    atomicAdd(list_sizes.value.rays, ray_count);
}
