// Picks points on the sources of light.
#include "hit.glsl"
#include "surface.glsl"
#include "color.glsl"
#include "../shade/punctual.glsl"

const float FAR_AWAY = 1e30;
// Of more punctual lights than this, an even sample is weighed.
const uint MOST_CANDIDATES = 32;

struct Arrival {
    vec3 direction;
    float distance;
    // Over the density, or for a punctual light over its chance.
    vec3 light;
    // 0 for a punctual light.
    float density;
};

vec3 sky_light(vec3 direction) {
    return panorama_light(illumination.environment.panorama, direction);
}

Arrival from_sky(vec2 u) {
    float density;
    vec3 direction = sample_sky(illumination.sky, u, density);
    return Arrival(direction, FAR_AWAY, sky_light(direction) / density, density);
}

// `normal` is 0 where light from behind counts too.
Arrival from_punctual_lights(vec3 position, vec3 normal, vec2 u) {
    Arrival kept = Arrival(vec3(0.0, 1.0, 0.0), 0.0, vec3(0.0), 0.0);
    uint suns = scene.directional_light_count, stride = divide_up(illumination.punctual_count - suns, MOST_CANDIDATES);
    uint offset = uint(u.x * stride);
    float total = 0.0, kept_weight = 1.0;
    for (uint index = suns > 0 ? 0 : offset; index < illumination.punctual_count; index += index < suns ? (index + 1 == suns ? 1 + offset : 1) : stride) {
        Light light = scene.lights.at[index];
        vec3 direction, between = light.position - anchor - position;
        vec3 lux = illuminance_from(light, index < suns, between, direction) * (index < suns ? 1.0 : stride);
        // A little is left for a coat, whose normal may be another.
        float weight = max_component(lux) * (normal == vec3(0.0) ? 1.0 : max(dot(normal, direction), 0.01));
        if (replaces(weight, total, u.y)) {
            kept = Arrival(direction, index < suns ? FAR_AWAY : length(between), lux, 0.0);
            kept_weight = weight;
        }
    }
    kept.light *= total / kept_weight;
    return kept;
}

// Only a double-sided surface glows on its back.
vec3 emission(Surface s, Triangle triangle, bool is_back) {
    bool is_seen = !is_back || (MATERIAL.flags & MATERIAL_IS_DOUBLE_SIDED) != 0;
    return is_seen ? s.emissive * (HAS_FEATURE(FEATURE_CLEARCOAT) ? 1.0 - 0.04 * s.clearcoat : 1.0) : vec3(0.0);
}

// That with which from_emitters() picks a point of a triangle, for each steradian as seen from `between` away.
float emitter_density(Triangle triangle, uint number, vec3 between) {
    Traced own = traced.at[triangle.instance_index];
    if (own.chance == 0.0) return 0.0;
    float distance = length(between), projected_area = abs(dot(outward_area(triangle), between / distance)) / 2.0;
    return projected_area > 0.0 ? own.chance * chance_of(own.areas, number) * distance / projected_area * distance : 0.0;
}

Arrival from_emitters(vec3 position, vec2 choice, vec2 u) {
    float chance;
    uint instance = illumination.emitters.at[pick(illumination.powers, 0, illumination.emitter_count, choice.x, chance)];
    Traced own = traced.at[instance];
    uint number = pick(own.areas, 0, own.triangle_count, choice.y, chance);
    Triangle triangle = traced_triangle(instance, number);
    Weights weights = sharp_weights(on_triangle(u));
    vec3 between = position_at(triangle, weights) - position, direction = normalize_or(between, vec3(0.0, 1.0, 0.0));
    Frame frame = frame_at(triangle, weights, -direction);
    float density = emitter_density(triangle, number, between), facing = -dot(frame.face_normal * frame.side, direction);
    if (!(density > 0.0)) return Arrival(direction, 0.0, vec3(0.0), 1.0);
    vec3 light = emission(whole_surface(triangle, weights, frame, -direction), triangle, facing < 0.0) * coverage(triangle, weights);
    float distance = length(between) * (1.0 - 1e-5) - 2.0 * clearance(triangle, frame.face_normal) / abs(facing);
    return Arrival(direction, distance, light / density, density);
}
