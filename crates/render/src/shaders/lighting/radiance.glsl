// The radiance that leaves a surface towards the eye.
#include "brdf/bsdf.glsl"
#include "common/camera.glsl"
#include "lighting/ambient.glsl"
#ifndef NO_SIZED_LIGHTS
#include "lighting/area_lights.glsl"
#endif
#include "lighting/direct.glsl"
#include "lighting/fog.glsl"

// Returns the radiance that a surface sends to the eye of one light, before shadows.
vec3 reflected_light(Illumination illumination, View view, uint index, Surface s, Lobes lobes, ShadingPoint point, out vec3 to_light) {
    vec3 lux = illuminance(illumination, view, index, point, to_light);
    Light light = illumination.lights.at[view.lights.first + index];
#ifndef NO_SIZED_LIGHTS
    vec3 offset = light.position - view.eye - point.position;
    if (has_area(light, offset)) return reflected_area_light(light, offset, s, lobes, point.to_eye);
#endif
    if (HAS_OPTION(OPTION_SIZED_LIGHTS) && is_directional(view, index)) {
        // A sun's disc widens its highlight.
        s.roughness = sqrt(length(vec2(square(s.roughness), light.half_size.x / 2.0)));
        if (HAS_FEATURE(FEATURE_CLEARCOAT)) s.clearcoat_roughness = sqrt(length(vec2(square(s.clearcoat_roughness), light.half_size.x / 2.0)));
    }
    return lux * eval_bsdf(s, lobes, point.to_eye, to_light);
}

// Returns the exposed radiance, without what is refracted from behind the surface.
vec3 radiance(Illumination illumination, View view, Surface s, Lobes lobes, ShadingPoint point, float ambient_visibility) {
    vec3 sum = s.emissive * (1.0 - lobes.clearcoat_albedo);
    if (s.is_unlit) return clamp((sum + s.base_color) * illumination.exposure, 0.0, HALF_MAX);
    if (HAS_OPTION(OPTION_INDIRECT)) {
        sum += indirect_light(illumination, view, s, lobes, point.pixel) / illumination.exposure;
    } else if (HAS_OPTION(OPTION_ENVIRONMENT)) {
        sum += image_based_light(view.environment, s, lobes, point.to_eye, ambient_visibility);
    }
    LightIterator iterator = iterate_lights(illumination, view, point);
    for (uint index; next_light(iterator, illumination, view, point, index);) {
        vec3 to_light, light = reflected_light(illumination, view, index, s, lobes, point, to_light);
        if (HAS_OPTION(OPTION_SHADOWS) && max_component(light) > 0.0) {
            bool is_transmitted = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION | FEATURE_TRANSMISSION) && dot(s.normal, to_light) < 0.0;
            light *= shadow_factor(illumination, view, index, point, to_light, is_transmitted ? -1.0 : 1.0);
        }
        sum += light;
    }
    return clamp(sum * illumination.exposure, 0.0, HALF_MAX);
}

Surface surface_at_pixel(Illumination illumination, View view, Triangle triangle, Barycentrics barycentrics, uvec2 pixel, out ShadingPoint point) {
    vec3 position = position_at(triangle, barycentrics), to_eye = direction_to_eye(view, position);
    ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
    float terminator_height = may_graze(illumination, view, frame.face_normal) ? length(terminator_offset_at(triangle, barycentrics, frame)) : 0.0;
    // A sheet has two sides. Anything else is closed, and its far wall must not shade its near one.
    bool is_closed = HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION) && ((triangle.material.row.flags & MATERIAL_IS_DOUBLE_SIDED) == 0 || triangle.material.row.thickness > 0.0);
    float object_diameter = is_closed ? 2.0 * triangle.geometry.row.sphere.w * abs(triangle.instance.signed_scale) : 0.0;
    point = ShadingPoint(pixel, position, to_eye, frame.face_normal, terminator_height, object_diameter);
    if (HAS_OPTION(OPTION_UPSCALING)) {
        barycentrics.ddx *= illumination.footprint;
        barycentrics.ddy *= illumination.footprint;
    }
    return evaluate_material(triangle, barycentrics, frame, to_eye);
}
