// For a user's pass: the camera, and the frame's colour, depth and motion.
// Positions and directions are in world space. A pixel outside the frame reads as the nearest inside.

// A user's pipeline is not specialized, so it branches on these.
#define FEATURES pyrolith_frame.features
#define OPTIONS pyrolith_frame.options

#include "common/camera.glsl"
#include "lighting/illumination.glsl"
#include "scene/visibility.glsl"

// A user's pass runs once for each view of a batch.
PARAMETERS FrameInputs {
    View view;
    SceneTables scene;
    VisibleSet visible;
    // The clusters that `scene_triangles` draws.
    VisibleSet drawn;
    Illumination illumination;
    WordPairs pixels;
    uint features;
    uint options;
    // Each image is NONE if the pass has none. Only the motion is an array.
    uint color;
    uint filtered_color;
    uint motion;
    uint padding;
} pyrolith_frame;

// Begins the block of values that the pass's Rust returns.
#define VALUES layout(push_constant, scalar) uniform

ivec2 frame_size() {
    return ivec2(pyrolith_frame.view.size);
}

ivec2 within_frame(ivec2 pixel) {
    return clamp_to_view(pyrolith_frame.view, pixel);
}

uvec2 visibility_at(ivec2 pixel) {
    return pyrolith_frame.pixels.at[pixel_index(pyrolith_frame.view, uvec2(within_frame(pixel)))];
}

// The pixel's place from 0 to 1 across the whole picture, of which the frame may be one tile.
vec2 picture_uv(ivec2 pixel) {
    return (vec2(pixel + pyrolith_frame.view.crop_origin) + 0.5) / vec2(pyrolith_frame.view.image_size);
}

vec3 eye_position() {
    return pyrolith_frame.view.eye;
}

// The direction away from the eye, through the pixel.
vec3 ray_at(ivec2 pixel) {
    return -direction_to_eye(pyrolith_frame.view, unproject(pyrolith_frame.view, vec2(pixel) + 0.5, 1.0));
}

// The value for gl_Position.
vec4 clip_from_world(vec3 position) {
    return clip_position(pyrolith_frame.view.clip_from_relative, position - eye_position());
}

// The factor that turns light in nits into a colour.
float exposure() {
    return pyrolith_frame.illumination.exposure;
}

vec4 color_at(ivec2 pixel) {
    return pyrolith_frame.color == NONE ? vec4(0.0) : fetch(pyrolith_frame.color, within_frame(pixel));
}

// Only a filter can set the colour. A pixel outside the frame is ignored.
void set_color(ivec2 pixel, vec4 color) {
    uint image = pyrolith_frame.filtered_color;
    if (image != NONE && pixel == within_frame(pixel)) store(image, uvec2(pixel), color);
}

// Whether the pixel shows an opaque surface rather than the background.
bool has_surface(ivec2 pixel) {
    return visibility_at(pixel).y != 0;
}

// The opaque surface's reversed depth: 1 at the near plane, and 0 for the background.
float depth_at(ivec2 pixel) {
    return uintBitsToFloat(visibility_at(pixel).y);
}

// The opaque surface's distance along the camera's axis. For the background it is huge.
float distance_at(ivec2 pixel) {
    return has_surface(pixel) ? linear_depth(pyrolith_frame.view, visibility_at(pixel).y) : 1e18;
}

vec3 position_at(ivec2 pixel) {
    return eye_position() + unproject(pyrolith_frame.view, vec2(pixel) + 0.5, distance_at(pixel));
}

// How far, in pixels, the pixel's surface has moved since the last frame.
vec2 motion_at(ivec2 pixel) {
    uint image = pyrolith_frame.motion;
    return image == NONE ? vec2(0.0) : fetch_layer(image, within_frame(pixel), pyrolith_frame.view.layer).xy;
}
