// The punctual light that arrives at a point. The parameters must hold `scene`, `camera` and
// `illumination`.
#include "lighting/punctual.glsl"

struct ShadingPoint {
    uvec2 pixel;
    // Relative to the eye.
    vec3 position;
    vec3 to_eye;
    vec3 face_normal;
    vec3 terminator_offset;
    // How far light from behind may have come through the object itself.
    float object_diameter;
};

// A place among the lights that may reach one point.
struct LightIterator {
    uint unranged;
    uint tile;
    uint slice;
    uint word;
    uint bits;
};

LightIterator iterate_lights(ShadingPoint point) {
    LightGrid cells = illumination.cells;
    uvec2 tile = point.pixel / LIGHT_TILE;
    uint slice = HAS_OPTION(OPTION_RANGED_LIGHTS) ? slice_at(cells, dot(point.position, camera.view.forward)) : 0;
    return LightIterator(0, (LIGHT_SLICES + tile.y * cells.tiles_across + tile.x) * cells.words, slice * cells.words, 0, 0);
}

// Skips what is out of range, so that threads with different lights still shade in step.
bool next_light(inout LightIterator iterator, ShadingPoint point, out uint index) {
    index = iterator.unranged;
    if (iterator.unranged < scene.unranged_light_count) {
        iterator.unranged++;
        return true;
    }
    bool found = false;
    while (HAS_OPTION(OPTION_RANGED_LIGHTS) && !found && (iterator.bits != 0 || iterator.word < illumination.cells.words)) {
        if (iterator.bits == 0) {
            iterator.bits = illumination.cells.masks.at[iterator.tile + iterator.word] & illumination.cells.masks.at[iterator.slice + iterator.word];
            iterator.word++;
        } else {
            index = iterator.unranged + 32 * (iterator.word - 1) + findLSB(iterator.bits);
            iterator.bits &= iterator.bits - 1;
            vec3 offset = scene.lights.at[index].position - camera.view.eye - point.position;
            found = dot(offset, offset) * scene.lights.at[index].inverse_range2 < 1.0;
        }
    }
    return found;
}

bool is_sun(uint index) {
    return !HAS_OPTION(OPTION_LOCAL_LIGHTS) || index < scene.directional_light_count;
}

vec3 illuminance(uint index, ShadingPoint point, out vec3 to_light) {
    Light light = scene.lights.at[index];
    return illuminance_from(light, is_sun(index), light.position - camera.view.eye - point.position, to_light);
}

// `side` is -1 for light that comes through the surface from behind.
float shadow_factor(uint index, ShadingPoint point, vec3 to_light, float side) {
    if (!HAS_OPTION(OPTION_SHADOWS)) return 1.0;
    // Facets shade each other only near the terminator, and elsewhere shadows stay in place.
    float grazing = saturate(1.5 - 4.0 * dot(point.face_normal, to_light));
    Receiver receiver = Receiver(camera.view.eye, point.position + (side < 0.0 ? to_light * point.object_diameter : point.terminator_offset * grazing), point.face_normal * side);
    float pixel_width = camera.view.pixel_width * affine_dot(camera.view.clip_from_relative[3], point.position);
    receiver.position += receiver.normal * (illumination.shadows.receiver_error * pixel_width);
    float lit = sample_shadow_maps(illumination.shadows, index, is_sun(index), receiver, to_light);
    float depth = dot(point.position, camera.view.forward) / illumination.shadows.shadow_distance;
    return is_sun(index) ? mix(lit, 1.0, saturate(10.0 * depth - 9.0)) : lit;
}
