#version 460
// Paints the pixels that show no surface: the environment, and the shadows on the ground.
#include "lighting/illumination.glsl"
#include "common/color.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS PaintBackground {
    CameraView camera;
    SceneTables scene;
    Illumination illumination;
    WordPairs pixels;
    uint shows_environment;
    uint color;
};

#include "lighting/direct.glsl"

// The share of its light that the scene takes from a point of the ground, which is itself unseen.
float ground_shadow(ShadingPoint point) {
    const vec3 up = vec3(0.0, 1.0, 0.0);
    float whole = 0.0, lost = 0.0;
    if (HAS_OPTION(OPTION_ENVIRONMENT)) whole = PI * luminance(environment_light(illumination.environment, up, 1.0));
    if (HAS_OPTION(OPTION_OCCLUSION)) lost = whole * (1.0 - fetch(illumination.occlusion, ivec2(point.pixel)).r);
    LightIterator iterator = iterate_lights(point);
    for (uint index; next_light(iterator, point, index);) {
        vec3 to_light;
        float light = luminance(illuminance(index, point, to_light));
        light *= max(to_light.y, 0.0);
        whole += light;
        if (light > 0.0) lost += light * (1.0 - shadow_factor(index, point, to_light, 1.0));
    }
    return whole > 0.0 ? saturate(lost / whole) : 0.0;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, camera.view.size)) || pixels.at[pixel.y * camera.view.size.x + pixel.x].y != 0) return;
    vec2 center = vec2(pixel) + 0.5;
    vec3 to_eye = direction_to_eye(camera, unproject(camera, center, 1.0));
    vec4 result = vec4(0.0);
    if (HAS_OPTION(OPTION_ENVIRONMENT) && shows_environment != 0) {
        result = vec4(min(panorama_light(illumination.environment.panorama, -to_eye) * illumination.exposure, HALF_MAX), 1.0);
    }
    float distance;
    if (sees_ground(camera, center, distance)) {
        ShadingPoint point = ShadingPoint(pixel, unproject(camera, center, distance), to_eye, vec3(0.0, 1.0, 0.0), vec3(0.0), 0.0);
        result = mix(result, vec4(0.0, 0.0, 0.0, 1.0), ground_shadow(point));
    }
    store(color, pixel, result);
}
