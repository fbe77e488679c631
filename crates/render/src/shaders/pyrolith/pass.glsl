// For a user's pass: the camera, and the frame's colour, depth and motion.
// Positions and directions are in world space. A pixel outside the frame reads as the nearest inside.

// A user's pipeline is not specialized, so it branches on these.
#define FEATURES frame_features
#define OPTIONS frame_options
#include "common/camera.glsl"
#include "scene/visibility.glsl"
#include "lighting/illumination.glsl"

PARAMETERS FrameInputs {
    CameraView camera;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    WordPairs pixels;
    uint frame_features;
    uint frame_options;
    uint frame_light_count;
    // Each is NONE if the pass has none.
    uint frame_color;
    uint frame_output;
    uint frame_motion;
};

// Begins the block of values that the pass's Rust returns.
#define VALUES layout(push_constant, scalar) uniform

ivec2 frame_size() {
    return ivec2(camera.view.size);
}

ivec2 within_frame(ivec2 pixel) {
    return clamp(pixel, ivec2(0), frame_size() - 1);
}

uvec2 visibility_at(ivec2 pixel) {
    pixel = within_frame(pixel);
    return pixels.at[pixel.y * frame_size().x + pixel.x];
}

// From 0 to 1 across the whole picture, of which the frame may be one tile.
vec2 picture_uv(ivec2 pixel) {
    return (vec2(pixel + camera.crop_origin) + 0.5) / vec2(camera.image_size);
}

vec3 eye_position() {
    return camera.view.eye;
}

// Away from the eye, through the pixel.
vec3 ray_at(ivec2 pixel) {
    return -direction_to_eye(camera, unproject(camera, vec2(pixel) + 0.5, 1.0));
}

// For gl_Position.
vec4 clip_from_world(vec3 position) {
    return clip_position(camera.view.clip_from_relative, position - camera.view.eye);
}

// What light in nits is multiplied by, to give a colour.
float exposure() {
    return illumination.exposure;
}

vec4 color_at(ivec2 pixel) {
    return frame_color == NONE ? vec4(0.0) : fetch(frame_color, within_frame(pixel));
}

// Only in a filter. A pixel outside the frame is ignored.
void set_color(ivec2 pixel, vec4 color) {
    if (frame_output != NONE && pixel == within_frame(pixel)) store(frame_output, uvec2(pixel), color);
}

// Whether the pixel shows an opaque surface rather than the background.
bool has_surface(ivec2 pixel) {
    return visibility_at(pixel).y != 0;
}

// Of the opaque surface: 1 at the near plane, and 0 for the background.
float depth_at(ivec2 pixel) {
    return uintBitsToFloat(visibility_at(pixel).y);
}

// Of the opaque surface, along the camera's axis. For the background it is huge.
float distance_at(ivec2 pixel) {
    return has_surface(pixel) ? distance_of(camera, visibility_at(pixel).y) : 1e18;
}

vec3 position_at(ivec2 pixel) {
    return camera.view.eye + unproject(camera, vec2(pixel) + 0.5, distance_at(pixel));
}

// How far, in pixels, what it shows has moved since the last frame.
vec2 motion_at(ivec2 pixel) {
    return frame_motion == NONE ? vec2(0.0) : fetch(frame_motion, within_frame(pixel)).xy;
}
