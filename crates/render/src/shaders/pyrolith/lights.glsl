// For a user's pass: lights, shadows, the environment, and the engine's own shading.
#include "pyrolith/geometry.glsl"
#include "lighting/radiance.glsl"

struct Incident {
    vec3 to_light;
    // The illuminance is in lux, on a surface that faces the light, and before shadows.
    vec3 illuminance;
    // This runs from 0 in full shadow to 1 in none.
    float unshadowed;
};

uint light_count() {
    return pyrolith_frame.view.lights.count;
}

// What one light gives to a point of a surface that has this normal.
Incident light_at(uint index, vec3 position, vec3 normal) {
    ShadingPoint point = ShadingPoint(uvec2(0), position - eye_position(), normal, normal, 0.0, 0.0);
    Incident incident;
    incident.illuminance = illuminance(pyrolith_frame.illumination, pyrolith_frame.view, index, point, incident.to_light);
    incident.unshadowed = shadow_factor(pyrolith_frame.illumination, pyrolith_frame.view, index, point, incident.to_light, 1.0);
    return incident;
}

// The environment's light in nits. At a roughness of 1 it is what lights a matt surface that faces that way.
vec3 environment_at(vec3 direction, float roughness) {
    return HAS_OPTION(OPTION_ENVIRONMENT) ? environment_light(pyrolith_frame.view.environment, direction, roughness) : vec3(0.0);
}

// The fraction of the environment that the pixel's surface sees.
float openness_at(ivec2 pixel) {
    return ambient_visibility_at(pyrolith_frame.illumination, pyrolith_frame.view, uvec2(within_frame(pixel)));
}

// The colour that the engine gives to `s` at the place that the pixel shows.
vec3 shaded(ivec2 pixel, Surface s) {
    if (!has_surface(pixel)) return vec3(0.0);
    View view = pyrolith_frame.view;
    Illumination illumination = pyrolith_frame.illumination;
    uvec2 inside = uvec2(within_frame(pixel));
    Triangle triangle = visible_triangle(pixel);
    ShadingPoint point;
    surface_at_pixel(pyrolith_frame.illumination, view, triangle, barycentrics_at(triangle, inside, view.size), inside, point);
    return radiance(illumination, view, s, lobe_weights(illumination.brdf_lut, s, point.to_eye), point, openness_at(pixel));
}
