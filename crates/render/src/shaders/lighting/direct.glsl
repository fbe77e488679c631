// The direct light that arrives at a point. A light's index counts from its view's first light.
#include "common/camera.glsl"
#include "lighting/illumination.glsl"
#include "lighting/punctual.glsl"
#include "lighting/shadows.glsl"

struct ShadingPoint {
    uvec2 pixel;
    // The position is relative to the eye.
    vec3 position;
    vec3 to_eye;
    vec3 face_normal;
    // The height of the curved surface that the normals describe, above the flat triangle.
    float terminator_height;
    // How far light from behind may have come through the object itself.
    float object_diameter;
};

// Iterates over the lights that may reach one point: those with no range, and then its cluster's.
struct LightIterator {
    uint unranged;
    uint tile;
    uint slice;
    uint word;
    uint bits;
};

LightIterator iterate_lights(Illumination illumination, View view, ShadingPoint point) {
    LightGrid grid = illumination.grid;
    uvec2 tile = point.pixel / LIGHT_TILE;
    uint tile_cell = LIGHT_SLICES + tile.y * grid.tiles_across + tile.x;
    uint slice = HAS_OPTION(OPTION_RANGED_LIGHTS) ? slice_at(view, dot(point.position, view.forward)) : 0;
    return LightIterator(0, mask_index(grid, view.layer, tile_cell), mask_index(grid, view.layer, slice), 0, 0);
}

// It skips lights that are out of range, so that threads with different lights still shade in step.
bool next_light(inout LightIterator iterator, Illumination illumination, View view, ShadingPoint point, out uint index) {
    index = iterator.unranged;
    if (iterator.unranged < view.lights.unranged_count) {
        iterator.unranged++;
        return true;
    }
    LightGrid grid = illumination.grid;
    bool found = false;
    while (HAS_OPTION(OPTION_RANGED_LIGHTS) && !found && (iterator.bits != 0 || iterator.word < grid.words)) {
        if (iterator.bits == 0) {
            iterator.bits = grid.masks.at[iterator.tile + iterator.word] & grid.masks.at[iterator.slice + iterator.word];
            iterator.word++;
        } else {
            index = iterator.unranged + 32 * (iterator.word - 1) + findLSB(iterator.bits);
            iterator.bits &= iterator.bits - 1;
            uint row = view.lights.first + index;
            vec3 offset = illumination.lights.at[row].position - view.eye - point.position;
            found = dot(offset, offset) * illumination.lights.at[row].inverse_range2 < 1.0;
        }
    }
    // Lavapipe loads the light even after the last, so the index must stay within the table.
    if (!found) index = 0;
    return found;
}

bool is_directional(View view, uint index) {
    return !HAS_OPTION(OPTION_LOCAL_LIGHTS) || index < view.lights.directional_count;
}

vec3 illuminance(Illumination illumination, View view, uint index, ShadingPoint point, out vec3 to_light) {
    Light light = illumination.lights.at[view.lights.first + index];
    return illuminance_from(light, is_directional(view, index), light.position - view.eye - point.position, to_light);
}

// Facets shade each other only near the terminator, and elsewhere shadows stay in place.
float grazing(vec3 face_normal, vec3 to_light) {
    return saturate(1.5 - 4.0 * dot(face_normal, to_light));
}

// Returns false if a face is certain to be far from the terminator of every light that casts shadows.
bool may_graze(Illumination illumination, View view, vec3 face_normal) {
    if (!HAS_OPTION(OPTION_SHADOWS)) return false;
    return HAS_OPTION(OPTION_LOCAL_LIGHTS) || view.lights.count > 1 || grazing(face_normal, -illumination.lights.at[view.lights.first].direction) > 0.0;
}

// The fraction of a light that passes the shadows. `side` is -1 for light that comes through the
// surface from behind.
float shadow_factor(Illumination illumination, View view, uint index, ShadingPoint point, vec3 to_light, float side) {
    if (!HAS_OPTION(OPTION_SHADOWS)) return 1.0;
    ShadowMaps shadows = illumination.shadows;
    vec3 offset = side < 0.0 ? to_light * point.object_diameter : point.face_normal * (point.terminator_height * grazing(point.face_normal, to_light));
    Receiver receiver = Receiver(view.eye, point.position + offset, point.face_normal * side, 0.0);
    float pixel_width = footprint_at(view, dot(point.position, view.forward));
    receiver.position += receiver.normal * (shadows.receiver_error * pixel_width);
    bool is_sun = is_directional(view, index);
    if (HAS_OPTION(OPTION_SIZED_LIGHTS)) {
        Light light = illumination.lights.at[view.lights.first + index];
        float foreshortening = is_planar(light) ? abs(dot(light.direction, to_light)) : 1.0;
        receiver.light_size = sqrt(projected_area_of(light) * foreshortening / PI) / (is_sun ? 1.0 : distance(light.position - view.eye, point.position));
    }
    bool is_fitted = HAS_OPTION(OPTION_FITTED_SHADOWS);
    if (is_fitted && index >= shadows.lights_per_view) return 1.0;
    float lit = sample_shadow_maps(shadows, view.layer * shadows.lights_per_view + index, is_sun, is_fitted, receiver, to_light);
    float depth = dot(point.position, view.forward) / shadows.shadow_distance;
    return is_sun ? mix(lit, 1.0, saturate(10.0 * depth - 9.0)) : lit;
}

// The fraction of the environment that the opaque surface in a pixel sees.
float ambient_visibility_at(Illumination illumination, View view, uvec2 pixel) {
    return HAS_OPTION(OPTION_OCCLUSION) ? fetch_layer(illumination.occlusion, ivec2(pixel), view.layer).r : 1.0;
}
