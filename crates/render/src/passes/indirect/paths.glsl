// Follows a path from a lobe of the G-buffer, as the path tracer would from its first bounce on.
#include "first_bounce.glsl"
#include "radiance_cache.glsl"

layout(constant_id = 2) const bool HAS_CACHE = false;

// A path that updates the cache deposits its light at this many vertices, and may end in the cache after them.
const uint UPDATED_VERTICES = 3;
// After a lobe as wide as this roughness makes it, a path need not see detail.
const float WIDE_ROUGHNESS = 0.45;
const uint MAX_GLASS_BOUNCES = 12;

// All that a pass of paths is given.
struct IndirectPaths {
    ViewBatch views;
    RayScene rays;
    GBuffer g_buffer;
    RadianceCache cache;
    ListSizesPointer list_sizes;
    float exposure;
    uint bounces;
};

// A vertex that awaits its light, with what the path had gathered since the one before.
struct OpenVertex {
    uint entry;
    vec3 gathered;
    vec3 throughput;
};

// These are the luminances that this thread has deposited, and those that their cells held.
vec2 deposited_and_held = vec2(0.0);

uvec2 cell_of_hit(IndirectPaths paths, RayScene scene, View view, Ray ray, Hit hit) {
    vec3 position = ray.origin + ray.direction * hit.t;
    vec3 normal = normalize_or(area_normal(traced_triangle(scene, hit.instance, hit.triangle)), ray.direction);
    return cell_at(paths.cache, view, position, distance(position, view.eye - scene.anchor), faceforward(normal, ray.direction, normal), ray.direction, hit.t);
}

// Returns the exposed radiance that arrives through the lobe, and how far its ray went.
vec4 follow_path(IndirectPaths paths, View view, Lobe lobe, bool updates_cache, Sampler rng) {
    RayScene scene = scene_of(paths.rays, view);
    ShadowRay direct = updates_cache || lobe.is_glass ? NO_LIGHT : sample_next_event(scene, lobe, true, rng);
    vec3 direction = sample_lobe(lobe, next_2d(rng)), light = vec3(0.0);
    float pdf = max(lobe_pdf(lobe, direction), 1e-9), first_distance = INFINITE_DISTANCE;
    float pixel_spread = is_orthographic(view) ? 0.0 : view.pixel_width;
    Path path = new_path(Ray(lobe.origin, direction, INFINITE_DISTANCE), pdf, vec2(lobe.footprint, max(pixel_spread, MAX_CONE_SPREAD * inversesqrt(max(pdf, 1.0)))));
    if (lobe.is_glass) path = new_path(Ray(lobe.origin, -(lobe.axes * lobe.to_eye), INFINITE_DISTANCE), 0.0, vec2(lobe.footprint, pixel_spread));
    OpenVertex open[UPDATED_VERTICES];
    uint open_count = 0;
    bool continues = true;
    for (uint bounce = 1;; bounce++) {
        light += finite_or_black(unoccluded(scene, direct, rng));
        if (!continues) break;
        rng.seed++;
        Hit hit = trace(scene, path.ray, 0, random_bits(rng));
        if (bounce == 1) first_distance = hit.t; else light += finite_or_black(area_lights_along(scene, path, hit.t));
        if (hit.instance == NONE) {
            light += finite_or_black(bounce == 1 && !lobe.is_glass ? environment_in_lobe(scene, direction, pdf) : escaped_light(scene, path));
            break;
        }
        // What follows a lobe need be no sharper than the lobe: Kaplanyan and Dachsbacher, "Path Space Regularization", 2013.
        if (path.pdf > 0.0) path.min_roughness = clamp(pow(4.0 * PI * path.pdf, -0.25), path.min_roughness, WIDE_ROUGHNESS);
        // A caustic that is seen directly keeps its shape.
        if (bounce > 1 && path.min_roughness == WIDE_ROUGHNESS) path.min_glass_roughness = WIDE_ROUGHNESS;
        if (HAS_CACHE && path.min_roughness == WIDE_ROUGHNESS && path.absorption == vec3(0.0)) {
            uvec2 cell = cell_of_hit(paths, scene, view, path.ray, hit);
            vec3 cached;
            if (updates_cache && open_count < UPDATED_VERTICES) {
                open[open_count++] = OpenVertex(find_or_insert(paths.cache, cell), light, path.throughput);
                light = vec3(0.0);
                path.throughput = vec3(1.0);
            } else if (look_up(paths.cache, cell, cached)) {
                light += path.throughput * cached / paths.exposure;
                break;
            }
        }
        PathVertex vertex = shade_hit(scene, hit, path, bounce, bounce >= (path.is_direct ? MAX_GLASS_BOUNCES : paths.bounces), rng);
        light += finite_or_black(vertex.emitted);
        direct = vertex.direct;
        continues = vertex.continues;
    }
    while (updates_cache && open_count > 0) {
        OpenVertex vertex = open[--open_count];
        deposit(paths.cache, vertex.entry, light * paths.exposure, next_2d(rng).x);
        CacheEntry held = paths.cache.entries.at[vertex.entry != NONE ? vertex.entry : 0];
        if (open_count == 0 && vertex.entry != NONE && held.weight > 0.0) {
            deposited_and_held = vec2(luminance(min(light * paths.exposure, CACHE_MAX_LIGHT)), luminance(mean_of(held)));
        }
        light = vertex.gathered + finite_or_black(vertex.throughput * light);
    }
    atomicAdd(paths.list_sizes.value.rays, ray_count);
    return vec4(min(light * paths.exposure, HALF_MAX), first_distance);
}
