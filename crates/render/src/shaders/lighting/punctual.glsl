// The light of one source, taken as a point.
#include "lighting/options.glsl"
#include "scene/tables.glsl"

bool is_planar(Light light) {
    return HAS_OPTION(OPTION_AREA_LIGHTS) && light.shape >= SHAPE_RECTANGLE;
}

// Returns the area that a light shows along its axis.
float projected_area_of(Light light) {
    return light.half_size.x * light.half_size.y * (light.shape == SHAPE_RECTANGLE ? 4.0 : PI);
}

// This is the falloff towards a light's range that KHR_lights_punctual recommends.
float range_window(Light light, float distance2) {
    return saturate(1.0 - square(distance2 * light.inverse_range2));
}

// Returns the illuminance on a surface that faces the light. `offset` leads from the surface to the light.
vec3 illuminance_from(Light light, bool is_directional, vec3 offset, out vec3 to_light) {
    to_light = -light.direction;
    if (is_directional) return light.intensity;
    float distance2 = max(dot(offset, offset), 1e-20);
    to_light = offset * inversesqrt(distance2);
    float window = range_window(light, distance2), cone = saturate(light.cone_offset - dot(light.direction, to_light) * light.cone_scale);
    // The area's term is exact on the axis of a disc.
    if (is_planar(light)) return light.intensity * (window * cone / (distance2 + projected_area_of(light) / PI));
    return light.intensity * (window * square(cone) / distance2);
}
