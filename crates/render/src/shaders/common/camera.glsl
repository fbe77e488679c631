// The view that makes the picture, and the way back from its pixels to the world.
#include "common/view.glsl"

struct CameraView {
    View view;
    // From the axis to the view's corner, and from one pixel to the next, where clip w is 1.
    vec3 to_corner;
    float near;
    vec3 per_x;
    float far;
    vec3 per_y;
    // How far the eye is above the ground. Not above 0 if there is none to see.
    float height_above_ground;
    // The view may be one tile of a larger image.
    ivec2 crop_origin;
    uvec2 image_size;
};

bool is_orthographic(CameraView camera) {
    return (camera.view.flags & VIEW_IS_ORTHOGRAPHIC) != 0;
}

// What `position`, in pixels, shows at a distance along the axis. Relative to the eye.
vec3 unproject(CameraView camera, vec2 position, float distance) {
    vec3 aside = camera.to_corner + position.x * camera.per_x + position.y * camera.per_y;
    return camera.view.forward * distance + aside * (is_orthographic(camera) ? 1.0 : distance);
}

// In pixels. `point` is relative to the eye, and its w is 0 for a direction.
vec2 project(View view, vec4 point) {
    vec2 clip = vec2(dot(view.clip_from_relative[0], point), dot(view.clip_from_relative[1], point));
    return (clip / max(dot(view.clip_from_relative[3], point), 1e-20) * 0.5 + 0.5) * vec2(view.size);
}

vec3 direction_to_eye(CameraView camera, vec3 relative) {
    return is_orthographic(camera) ? -camera.view.forward : -normalize(relative);
}

// The distance along the axis that a pixel's depth stands for.
float distance_of(CameraView camera, uint depth_bits) {
    float depth = uintBitsToFloat(depth_bits);
    return is_orthographic(camera) ? mix(camera.far, camera.near, depth) : camera.near / depth;
}

bool sees_ground(CameraView camera, vec2 position, out float distance) {
    float start = unproject(camera, position, 0.0).y;
    float descent = start - unproject(camera, position, 1.0).y;
    distance = (camera.height_above_ground + start) / descent;
    // Nearer to the horizon, distances are too great to work with.
    return camera.height_above_ground > 0.0 && descent > 1e-4 && distance > 0.0;
}
