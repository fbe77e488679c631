// Samples the environment, punctual lights and emissive triangles.
#include "hit.glsl"
#include "scene/surface.glsl"
#include "common/color.glsl"
#include "lighting/environment.glsl"
#include "lighting/punctual.glsl"

const float INFINITE_DISTANCE = 1e30;
// With more punctual lights than this, a stratified subset are the candidates.
const uint MAX_LIGHT_CANDIDATES = 32;

struct LightSample {
    vec3 direction;
    float distance;
    // The light is divided by its density, or for a punctual light by its probability.
    vec3 light;
    // This is 0 for a punctual light.
    float pdf;
};

vec3 environment_radiance(PathScene scene, vec3 direction) {
    return panorama_light(scene.environment.panorama, direction);
}

LightSample sample_environment(PathScene scene, vec2 u) {
    float pdf;
    vec3 direction = sample_environment_cdf(scene.environment_cdf, u, pdf);
    return LightSample(direction, INFINITE_DISTANCE, environment_radiance(scene, direction) / pdf, pdf);
}

// `normal` is 0 where light from behind counts too.
LightSample sample_punctual_lights(PathScene scene, LightRange range, vec3 position, vec3 normal, vec2 u) {
    LightSample chosen = LightSample(vec3(0.0, 1.0, 0.0), 0.0, vec3(0.0), 0.0);
    uint suns = range.directional_count, stride = div_ceil(range.count - suns, MAX_LIGHT_CANDIDATES);
    uint offset = uint(u.x * stride);
    float total = 0.0, chosen_weight = 1.0;
    for (uint index = suns > 0 ? 0 : offset; index < range.count; index += index < suns ? (index + 1 == suns ? 1 + offset : 1) : stride) {
        Light light = scene.lights.at[range.first + index];
        vec3 direction, to_light = light.position - scene.anchor - position;
        vec3 lux = illuminance_from(light, index < suns, to_light, direction) * (index < suns ? 1.0 : stride);
        // The weight has a floor for the sake of a clear coat, whose normal may differ.
        float weight = max_component(lux) * (normal == vec3(0.0) ? 1.0 : max(dot(normal, direction), 0.01));
        if (reservoir_update(weight, total, u.y)) {
            chosen = LightSample(direction, index < suns ? INFINITE_DISTANCE : length(to_light), lux, 0.0);
            chosen_weight = weight;
        }
    }
    chosen.light *= total / chosen_weight;
    return chosen;
}

// Only a double-sided surface glows on its back.
vec3 emission(Surface s, Triangle triangle, bool is_back) {
    bool emits = !is_back || (triangle.material.row.flags & MATERIAL_IS_DOUBLE_SIDED) != 0;
    return emits ? s.emissive * (HAS_FEATURE(FEATURE_CLEARCOAT) ? 1.0 - 0.04 * s.clearcoat : 1.0) : vec3(0.0);
}

// Returns the solid-angle density with which sample_emitters() picks a point that is `offset` away.
float emitter_pdf(PathScene scene, Triangle triangle, uint number, vec3 offset) {
    RayInstanceData emitter = scene.instances.at[triangle.instance_index];
    if (emitter.probability == 0.0) return 0.0;
    float distance = length(offset), projected_area = abs(dot(area_normal(triangle), offset / distance)) / 2.0;
    return projected_area > 0.0 ? emitter.probability * cdf_probability(emitter.areas, number) * distance / projected_area * distance : 0.0;
}

LightSample sample_emitters(PathScene scene, vec3 position, vec2 choice, vec2 u) {
    float probability;
    uint instance = scene.emitters.at[sample_cdf(scene.emitter_cdf, 0, scene.emitter_count, choice.x, probability)];
    RayInstanceData emitter = scene.instances.at[instance];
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
