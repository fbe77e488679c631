// For a user's pass: lights, shadows, the environment, and the engine's own shading.
#include "geometry.glsl"
#include "../../shade/lighting.glsl"

struct Incident {
    vec3 to_light;
    // In lux, on a surface that faces the light, and before shadows.
    vec3 illuminance;
    // From 0 in full shadow to 1 in none.
    float unshadowed;
};

uint light_count() {
    return frame_light_count;
}

// What one light gives to a point of a surface that has this normal.
Incident light_at(uint index, vec3 position, vec3 normal) {
    Point point = Point(uvec2(0), position - camera.view.eye, normal, normal, vec3(0.0), 0.0);
    Incident incident;
    incident.illuminance = illuminance(index, point, incident.to_light);
    incident.unshadowed = share_past_shadows(index, point, incident.to_light, 1.0);
    return incident;
}

// In nits. At a roughness of 1 it is what lights a matt surface that faces that way.
vec3 environment_at(vec3 direction, float roughness) {
    return HAS_OPTION(OPTION_ENVIRONMENT) ? environment_light(illumination.environment, direction, roughness) : vec3(0.0);
}

// The share of the environment that the pixel's surface sees.
float openness_at(ivec2 pixel) {
    return HAS_OPTION(OPTION_OCCLUSION) ? fetch(illumination.occlusion, within_frame(pixel)).r : 1.0;
}

// The colour that the engine gives to `s` at the place that the pixel shows.
vec3 shaded(ivec2 pixel, Surface s) {
    if (!has_surface(pixel)) return vec3(0.0);
    uvec2 inside = uvec2(within_frame(pixel));
    Triangle triangle = triangle_seen(pixel);
    Point point;
    surface_seen(triangle, weights_at(triangle, inside, camera.view.size), inside, point);
    return radiance(s, lobes_of(s, point.to_eye), point, openness_at(pixel));
}
