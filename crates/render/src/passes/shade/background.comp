#version 460
// Paints the pixels that show no surface: the environment, and the shadows on the ground.
#include "background.glsl"
#include "common/camera.glsl"
#include "common/color.glsl"
#include "lighting/direct.glsl"
#include "lighting/environment.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS PaintBackground {
    ViewBatch views;
    Illumination illumination;
    WordPairs pixels;
    uint shows_environment;
    uint color;
};

// The ground is a shadow catcher: it is unseen, and shows the fraction of its light that the scene takes.
float ground_shadow(View view, ShadingPoint point) {
    const vec3 up = vec3(0.0, 1.0, 0.0);
    float total = 0.0, lost = 0.0;
    if (HAS_OPTION(OPTION_ENVIRONMENT)) total = PI * luminance(diffuse_environment_light(view.environment, up));
    if (HAS_OPTION(OPTION_GROUND_OCCLUSION) && total > 0.0) lost = total * fetch_layer(illumination.indirect_diffuse, ivec2(point.pixel), view.layer).r;
    else if (HAS_OPTION(OPTION_OCCLUSION)) lost = total * (1.0 - ambient_visibility_at(illumination, view, point.pixel));
    LightIterator iterator = iterate_lights(illumination, view, point);
    for (uint index; next_light(iterator, illumination, view, point, index);) {
        vec3 to_light;
        float light = luminance(illuminance(illumination, view, index, point, to_light));
        light *= max(to_light.y, 0.0);
        total += light;
        if (light > 0.0) lost += light * (1.0 - shadow_factor(illumination, view, index, point, to_light, 1.0));
    }
    return total > 0.0 ? saturate(lost / total) : 0.0;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel) || pixels.at[pixel_index(view, pixel)].y != 0) return;
    vec2 center = vec2(pixel) + 0.5;
    vec3 to_eye = direction_to_eye(view, unproject(view, center, 1.0));
    vec4 result = vec4(0.0);
    if (HAS_OPTION(OPTION_ENVIRONMENT) && shows_environment != 0) result = environment_behind(illumination, view, pixel);
    float distance;
    if (intersects_ground(view, center, distance)) {
        ShadingPoint point = ShadingPoint(pixel, unproject(view, center, distance), to_eye, vec3(0.0, 1.0, 0.0), 0.0, 0.0);
        float clarity = exposed_fog(illumination, view, point.position).a;
        result = mix(result, vec4(0.0, 0.0, 0.0, 1.0), ground_shadow(view, point) * clarity);
    }
    store_layer(color, pixel, view.layer, result);
}
