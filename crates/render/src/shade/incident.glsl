// The punctual light that arrives at a point. The parameters must hold `scene`, `camera` and
// `illumination`.
#include "punctual.glsl"

struct Point {
    uvec2 pixel;
    // Relative to the eye.
    vec3 position;
    vec3 to_eye;
    vec3 face_normal;
    vec3 bulge;
    // How far light from behind may have come through the object itself.
    float girth;
};

// A place among the lights that may reach one point.
struct LightWalk {
    uint unranged;
    uint tile;
    uint slice;
    uint word;
    uint bits;
};

LightWalk walk_lights(Point point) {
    LightCells cells = illumination.cells;
    uvec2 tile = point.pixel / LIGHT_TILE;
    uint slice = HAS_OPTION(OPTION_RANGED_LIGHTS) ? slice_at(cells, dot(point.position, camera.view.forward)) : 0;
    return LightWalk(0, (LIGHT_SLICES + tile.y * cells.tiles_across + tile.x) * cells.words, slice * cells.words, 0, 0);
}

// Skips what is out of range, so that threads with different lights still shade in step.
bool next_light(inout LightWalk walk, Point point, out uint index) {
    index = walk.unranged;
    if (walk.unranged < scene.unranged_light_count) {
        walk.unranged++;
        return true;
    }
    bool found = false;
    while (HAS_OPTION(OPTION_RANGED_LIGHTS) && !found && (walk.bits != 0 || walk.word < illumination.cells.words)) {
        if (walk.bits == 0) {
            walk.bits = illumination.cells.masks.at[walk.tile + walk.word] & illumination.cells.masks.at[walk.slice + walk.word];
            walk.word++;
        } else {
            index = walk.unranged + 32 * (walk.word - 1) + findLSB(walk.bits);
            walk.bits &= walk.bits - 1;
            vec3 offset = scene.lights.at[index].position - camera.view.eye - point.position;
            found = dot(offset, offset) * scene.lights.at[index].inverse_range2 < 1.0;
        }
    }
    return found;
}

bool is_sun(uint index) {
    return !HAS_OPTION(OPTION_LOCAL_LIGHTS) || index < scene.directional_light_count;
}

vec3 illuminance(uint index, Point point, out vec3 to_light) {
    Light light = scene.lights.at[index];
    return illuminance_from(light, is_sun(index), light.position - camera.view.eye - point.position, to_light);
}

// `side` is -1 for light that comes through the surface from behind.
float share_past_shadows(uint index, Point point, vec3 to_light, float side) {
    if (!HAS_OPTION(OPTION_SHADOWS)) return 1.0;
    // Facets shade each other only near the terminator, and elsewhere shadows stay in place.
    float grazing = saturate(1.5 - 4.0 * dot(point.face_normal, to_light));
    Receiver receiver = Receiver(camera.view.eye, point.position + (side < 0.0 ? to_light * point.girth : point.bulge * grazing), point.face_normal * side);
    float pixel_width = camera.view.pixel_width * affine_dot(camera.view.clip_from_relative[3], point.position);
    receiver.position += receiver.normal * (illumination.shadows.receiver_error * pixel_width);
    float lit = unshadowed(illumination.shadows, index, is_sun(index), receiver, to_light);
    float depth = dot(point.position, camera.view.forward) / illumination.shadows.sun_reach;
    return is_sun(index) ? mix(lit, 1.0, saturate(10.0 * depth - 9.0)) : lit;
}
