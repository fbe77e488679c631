// One of the views that are culled and rasterized together.

#include "scene/tables.glsl"

const uint VIEW_IS_ORTHOGRAPHIC = 1;
// Except, in perspective, those of an instance around the eye: a light shines out of its bulb.
const uint VIEW_SEES_BACK_FACES = 2;

// Clip space is Vulkan's, with y down. Depth is reversed: 1 at the near plane, and 0 far away.
struct View {
    // Rows. "Relative" is world space with the eye at the origin.
    vec4 clip_from_relative[4];
    // Unit normals point inwards.
    vec4 planes[6];
    vec3 eye;
    uint flags;
    // Its rectangle in the target, in pixels.
    uvec2 origin;
    uvec2 size;
    vec3 forward;
    // The width of a pixel in the world, where clip w is 1.
    float pixel_width;
};
CONSTANT_ARRAY(Views, View, 16);

vec4 clip_position(vec4 rows[4], vec3 relative) {
    return vec4(
        affine_dot(rows[0], relative), affine_dot(rows[1], relative),
        affine_dot(rows[2], relative), affine_dot(rows[3], relative));
}
