// Samples the environment, the lights and emissive triangles.
#include "common/color.glsl"
#include "lighting/area_lights.glsl"
#include "lighting/environment.glsl"
#include "rays/bsdf.glsl"
#include "rays/environment_sampling.glsl"
#include "rays/hit.glsl"

// With more local lights than this, a stratified subset are the candidates.
const uint MAX_LIGHT_CANDIDATES = 32;

struct LightSample {
    vec3 direction;
    float distance;
    // The light is divided by its density, or for a punctual light by its probability.
    vec3 light;
    // This is 0 for a punctual light.
    float pdf;
};

float environment_pdf(RayScene scene, vec3 direction) {
    return environment_pdf(scene.environment.distribution, panorama_from_world(scene.environment, direction));
}

LightSample sample_environment(RayScene scene, vec2 u) {
    float pdf;
    vec3 direction = world_from_panorama(scene.environment, sample_environment_cdf(scene.environment.distribution, u, pdf));
    return LightSample(direction, INFINITE_DISTANCE, environment_radiance(scene.environment, direction) / pdf, pdf);
}

// Returns the solid angle of a cone, from the square of the sine of its half angle.
float cone_solid_angle(float sine2) {
    return 2.0 * PI * sine2 / (1.0 + sqrt(1.0 - sine2));
}

vec3 sample_cone(vec3 axis, float sine2, vec2 u) {
    float drop = u.x * cone_solid_angle(sine2) / (2.0 * PI);
    return orthonormal_basis(axis) * vec3(sqrt(drop * (2.0 - drop)) * on_circle(u.y), 1.0 - drop);
}

// Returns the distance at which a ray meets an area light that is `offset` away, or 0 for a miss. `pdf` is the
// solid-angle density with which sample_area_light() picks that point.
float intersect_area_light(Light light, vec3 offset, vec3 direction, out float pdf) {
    if (light.shape == SHAPE_SPHERE) {
        float radius2 = square(light.half_size.x), sine2 = radius2 / dot(offset, offset), along = dot(offset, direction);
        vec3 aside = offset - direction * along;
        pdf = 1.0 / cone_solid_angle(min(sine2, 1.0));
        return sine2 < 1.0 && along > 0.0 && dot(aside, aside) <= radius2 ? along - sqrt(radius2 - dot(aside, aside)) : 0.0;
    }
    float cosine = -dot(light.direction, direction), distance = -dot(light.direction, offset) / cosine;
    vec2 place = abs((direction * distance - offset) * half_axes(light)) / (light.half_size * light.half_size);
    pdf = square(distance) / (cosine * projected_area_of(light));
    return cosine > 0.0 && distance > 0.0 && (light.shape == SHAPE_DISC ? length(place) : max(place.x, place.y)) <= 1.0 ? distance : 0.0;
}

LightSample sample_area_light(Light light, vec3 offset, vec2 u) {
    vec3 direction = light.shape == SHAPE_SPHERE
        ? sample_cone(normalize(offset), min(square(light.half_size.x) / dot(offset, offset), 1.0), u)
        : normalize(offset + half_axes(light) * (light.shape == SHAPE_DISC ? sample_disc(u) : 2.0 * u - 1.0));
    float pdf, distance = intersect_area_light(light, offset, direction, pdf);
    // A light that lies flat on a ceiling must not be hidden by it.
    return distance > 0.0 ? LightSample(direction, distance * 0.9999, luminance_of(light, offset) / pdf, pdf) : LightSample(direction, 0.0, vec3(0.0), 1.0);
}

// `choice` picks a light, and `u` a point on it. `normal` is 0 where light from behind counts too.
LightSample sample_lights(RayScene scene, vec3 position, vec3 normal, vec2 choice, vec2 u) {
    LightRange range = scene.light_range;
    uint suns = range.directional_count, stride = div_ceil(range.count - suns, MAX_LIGHT_CANDIDATES);
    uint start = uint(choice.x * stride), chosen = 0;
    float total = 0.0, chosen_weight = 1.0;
    for (uint index = suns > 0 ? 0 : start; index < range.count; index += index < suns ? (index + 1 == suns ? 1 + start : 1) : stride) {
        Light light = scene.lights.at[range.first + min(index, range.count - 1)];
        vec3 direction, lux = illuminance_from(light, index < suns, light.position - scene.anchor - position, direction);
        // The weight has a floor for the sake of a clear coat, whose normal may differ, and of a light that is partly set.
        float weight = max_component(lux) * (normal == vec3(0.0) ? 1.0 : max(dot(normal, direction), 0.01));
        if (reservoir_update(weight * (index < suns ? 1.0 : stride), total, choice.y)) {
            chosen = index;
            chosen_weight = weight;
        }
    }
    Light light = scene.lights.at[range.first + chosen];
    vec3 direction, offset = light.position - scene.anchor - position, lux = illuminance_from(light, chosen < suns, offset, direction);
    LightSample result = LightSample(direction, chosen < suns ? INFINITE_DISTANCE : length(offset), lux, 0.0);
    if (HAS_OPTION(OPTION_SIZED_LIGHTS) && chosen < suns) result.direction = normalize(direction + half_axes(light) * sample_disc(u));
    if (has_area(light, offset)) result = sample_area_light(light, offset, u);
    result.light = total > 0.0 ? result.light * (total / chosen_weight) : vec3(0.0);
    return result;
}

// Only a double-sided surface glows on its back.
vec3 emission(Surface s, Triangle triangle, bool is_back) {
    bool emits = !is_back || (triangle.material.row.flags & MATERIAL_IS_DOUBLE_SIDED) != 0;
    return emits ? s.emissive * (HAS_FEATURE(FEATURE_CLEARCOAT) ? 1.0 - 0.04 * s.clearcoat : 1.0) : vec3(0.0);
}

// Returns the solid-angle density with which sample_emitters() picks a point that is `offset` away.
float emitter_pdf(RayScene scene, Triangle triangle, uint number, vec3 offset) {
    uint place = 0;
    for (uint span = scene.emitter_count; span > 1; span -= span / 2) {
        if (scene.emitters.at[place + span / 2] <= triangle.instance_index) place += span / 2;
    }
    if (scene.emitters.at[place] != triangle.instance_index) return 0.0;
    RayGeometry emitter = scene.geometries.at[triangle.instance.geometry];
    float probability = cdf_probability(scene.emitter_cdf, place) * cdf_probability(emitter.areas, number);
    float distance = length(offset), projected_area = abs(dot(area_normal(triangle), offset / distance)) / 2.0;
    return projected_area > 0.0 ? probability * distance / projected_area * distance : 0.0;
}

LightSample sample_emitters(RayScene scene, vec3 position, vec2 choice, vec2 u) {
    float probability;
    uint instance = scene.emitters.at[sample_cdf(scene.emitter_cdf, 0, scene.emitter_count, choice.x, probability)];
    uint geometry = scene.tables.instances.at[instance].geometry;
    // One of many worlds may hide it.
    if (geometry == NONE) return LightSample(vec3(0.0, 1.0, 0.0), 0.0, vec3(0.0), 1.0);
    RayGeometry emitter = scene.geometries.at[geometry];
    uint number = sample_cdf(emitter.areas, 0, emitter.triangle_count, choice.y, probability);
    Triangle triangle = traced_triangle(scene, instance, number);
    Barycentrics barycentrics = unfiltered_barycentrics(sample_triangle(u));
    vec3 offset = position_at(triangle, barycentrics) - position, direction = normalize_or(offset, vec3(0.0, 1.0, 0.0));
    ShadingFrame frame = shading_frame_at(triangle, barycentrics, -direction);
    float pdf = emitter_pdf(scene, triangle, number, offset), facing = -dot(frame.face_normal * frame.side, direction);
    if (!(pdf > 0.0)) return LightSample(direction, 0.0, vec3(0.0), 1.0);
    vec3 light = emission(evaluate_material(triangle, barycentrics, frame, -direction), triangle, facing < 0.0) * coverage(triangle, barycentrics);
    float distance = length(offset) * (1.0 - 1e-5) - 2.0 * ray_offset(triangle, scene.anchor, frame.face_normal) / abs(facing);
    return LightSample(direction, distance, light / pdf, pdf);
}
