// The way between a view's pixels and the world.
#include "common/view.glsl"

bool is_orthographic(View view) {
    return (view.flags & VIEW_IS_ORTHOGRAPHIC) != 0;
}

// Returns the width of a pixel at a distance along the axis.
float footprint_at(View view, float depth) {
    return view.pixel_width * (is_orthographic(view) ? 1.0 : abs(depth));
}

// The point, relative to the eye, that `position` in pixels shows at a distance along the axis.
vec3 unproject(View view, vec2 position, float distance) {
    vec3 aside = view.to_corner + position.x * view.per_x + position.y * view.per_y;
    return view.forward * distance + aside * (is_orthographic(view) ? 1.0 : distance);
}

// The position in pixels of `point`, which is relative to the eye. Its w is 0 for a direction.
vec2 project(View view, vec4 point) {
    vec2 clip = vec2(dot(view.clip_from_relative[0], point), dot(view.clip_from_relative[1], point));
    return (clip / max(dot(view.clip_from_relative[3], point), 1e-20) * 0.5 + 0.5) * vec2(view.size);
}

vec3 direction_to_eye(View view, vec3 relative) {
    return is_orthographic(view) ? -view.forward : -normalize(relative);
}

// The distance along the axis that a pixel's reversed depth stands for.
float linear_depth(View view, uint depth_bits) {
    float depth = uintBitsToFloat(depth_bits);
    return is_orthographic(view) ? mix(view.far, view.near, depth) : view.near / mix(view.near / view.far, 1.0, depth);
}

bool intersects_ground(View view, vec2 position, out float distance) {
    float start = unproject(view, position, 0.0).y;
    float descent = start - unproject(view, position, 1.0).y;
    distance = (view.height_above_ground + start) / descent;
    // Nearer to the horizon, distances are too great to work with.
    return view.height_above_ground > 0.0 && descent > 1e-4 && distance > 0.0;
}
