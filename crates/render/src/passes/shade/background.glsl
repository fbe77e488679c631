// The environment, as it shows where there is no surface.
#include "lighting/fog.glsl"

// Returns the exposed light behind a pixel. It is transparent where the maps stand for darkness.
vec4 environment_behind(Illumination illumination, View view, uvec2 pixel) {
    if (view.environment.brightness == 0.0) return vec4(0.0);
    vec2 center = vec2(pixel) + 0.5;
    vec3 direction = -direction_to_eye(view, unproject(view, center, 1.0)), light = environment_in_view(view.environment, direction);
    if (HAS_OPTION(OPTION_FOG)) {
        vec4 fog = fog_along(illumination.fog, illumination.lights, view, unproject(view, center, 0.0), direction, FOG_HORIZON);
        light = fog.rgb + fog.a * light;
    }
    return vec4(min(light * illumination.exposure, HALF_MAX), 1.0);
}
