// The light of one punctual source.
#include "scene/tables.glsl"

// Returns the illuminance on a surface that faces the light, with the falloff that
// KHR_lights_punctual recommends. `offset` leads from the surface to the light.
vec3 illuminance_from(Light light, bool is_directional, vec3 offset, out vec3 to_light) {
    to_light = -light.direction;
    if (is_directional) return light.intensity;
    float distance2 = max(dot(offset, offset), 1e-20);
    to_light = offset * inversesqrt(distance2);
    float window = saturate(1.0 - square(distance2 * light.inverse_range2));
    float cone = square(saturate(light.cone_offset - dot(light.direction, to_light) * light.cone_scale));
    return light.intensity * (window * cone / distance2);
}
