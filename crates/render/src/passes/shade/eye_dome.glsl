// Eye-dome lighting, which shades points by how far their neighbours on the screen rise above them:
// Boucheny, "Visualisation scientifique de grands volumes de données", 2009.
#include "common/camera.glsl"
#include "scene/material.glsl"
#include "scene/points.glsl"

const int EYE_DOME_SAMPLES = 24;
// The samples reach this many radii of the point, which evens out the steps between discs, and at
// least this share of the image's height.
const float EYE_DOME_RADII = 2.5;
const float EYE_DOME_MIN_REACH = 1.0 / 200.0;
// The dome leans towards the top left of the picture by this slope, as if the light came from there.
const vec2 EYE_DOME_TILT = vec2(-0.3, -0.45);
const float EYE_DOME_STRENGTH = 3.0;
const float GOLDEN_ANGLE = 2.39996323;

// Returns whether a triangle is of a point that only its depth can give a shape.
bool is_plain_point(Triangle triangle) {
    return (triangle.geometry.row.flags & (IS_POINTS | HAS_COLORS | HAS_NORMALS)) == IS_POINTS
        && !has_texture(triangle, SLOT_BASE_COLOR)
        && (triangle.material.row.features & FEATURE_UNLIT) == 0;
}

// Returns the share of light that a pixel of `sprite` keeps. Only angles count, so neither the
// scene's scale nor the image's size matters. No sample is further away than `max_reach` pixels.
float eye_dome_light(View view, WordPairs pixels, uvec2 pixel, PointSprite sprite, float max_reach) {
    float distance = linear_depth(view, floatBitsToUint(sprite.depth));
    float reach = clamp(max(EYE_DOME_RADII * sprite.radius, EYE_DOME_MIN_REACH * view.image_size.y), 1.5, max_reach);
    float obscurance = 0.0, count = 0.0;
    for (int i = 0; i < EYE_DOME_SAMPLES; i++) {
        float angle = i * GOLDEN_ANGLE;
        vec2 offset = round(reach * mix(0.5, 1.0, (i + 0.5) / EYE_DOME_SAMPLES) * vec2(cos(angle), sin(angle)));
        uvec2 neighbor = uvec2(ivec2(pixel) + ivec2(offset));
        // A tile may go on past the image's edge.
        if (!is_inside(view, neighbor) || any(greaterThanEqual(neighbor + view.crop_origin, view.image_size))) continue;
        uint depth_bits = pixels.at[pixel_index(view, neighbor)].y;
        if (depth_bits == 0) continue;
        float rise = (distance - linear_depth(view, depth_bits)) / max(footprint_at(view, distance), 1e-30);
        float slope = (rise + dot(offset, EYE_DOME_TILT)) / max(length(offset), 1.0);
        obscurance += atan(max(slope, 0.0)) / (PI / 2.0);
        count++;
    }
    return exp(-EYE_DOME_STRENGTH * obscurance / max(count, 1.0));
}
