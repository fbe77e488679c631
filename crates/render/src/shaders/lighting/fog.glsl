// Exponential height fog between the eye and what it sees. Nothing shades the fog itself.
#include "lighting/environment.glsl"
#include "lighting/illumination.glsl"

// The environment is this far away.
const float FOG_HORIZON = 1e15;
// This is the asymmetry of the Henyey-Greenstein phase function, by which fog glows around a sun.
const float FOG_ANISOTROPY = 0.4;

// Returns the light that the fog adds along a stretch of a ray, and its transmittance. `start` is relative to the eye.
vec4 fog_along(HeightFog fog, Lights lights, View view, vec3 start, vec3 direction, float distance) {
    float rise = direction.y * distance * fog.inverse_falloff, span = abs(rise);
    float densest = exp(min((fog.height - view.eye.y - start.y) * fog.inverse_falloff - min(rise, 0.0), 40.0));
    float transmittance = exp(-fog.density * densest * distance * (span > 0.01 ? (1.0 - exp(-span)) / span : 1.0 - span / 2.0));

    const vec3 up = vec3(0.0, 1.0, 0.0);
    vec3 light = vec3(0.0);
    if (view.environment.brightness > 0.0) light = (diffuse_environment_light(view.environment, up) + diffuse_environment_light(view.environment, -up)) / 2.0;
    for (uint index = 0; index < view.lights.directional_count; index++) {
        Light sun = lights.at[view.lights.first + min(index, view.lights.directional_count - 1)];
        const float g = FOG_ANISOTROPY;
        light += sun.intensity * (1.0 - g * g) / (4.0 * PI * pow(1.0 + g * g + 2.0 * g * dot(sun.direction, direction), 1.5));
    }
    return vec4(fog.albedo * light * (1.0 - transmittance), transmittance);
}

// The same for the stretch from the eye to a `position` that is relative to it.
vec4 fog_before(HeightFog fog, Lights lights, View view, vec3 position) {
    vec3 direction = -direction_to_eye(view, position);
    float distance = max(dot(position, direction), 0.0);
    return fog_along(fog, lights, view, position - direction * distance, direction, distance);
}

// Returns the exposed light that the fog adds before a point, and its transmittance.
vec4 exposed_fog(Illumination illumination, View view, vec3 position) {
    if (!HAS_OPTION(OPTION_FOG)) return vec4(0.0, 0.0, 0.0, 1.0);
    vec4 fog = fog_before(illumination.fog, illumination.lights, view, position);
    return vec4(min(fog.rgb * illumination.exposure, HALF_MAX), fog.a);
}
