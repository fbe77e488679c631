// For a user's pass: lights, shadows, the environment, and the engine's own shading.
#include "pyrolith/geometry.glsl"
#include "lighting/radiance.glsl"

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
    ShadingPoint point = ShadingPoint(uvec2(0), position - camera.view.eye, normal, normal, vec3(0.0), 0.0);
    Incident incident;
    incident.illuminance = illuminance(index, point, incident.to_light);
    incident.unshadowed = shadow_factor(index, point, incident.to_light, 1.0);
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
    ShadingPoint point;
    surface_at_pixel(triangle, barycentrics_at(triangle, inside, camera.view.size), inside, point);
    return radiance(s, lobe_weights(s, point.to_eye), point, openness_at(pixel));
}
