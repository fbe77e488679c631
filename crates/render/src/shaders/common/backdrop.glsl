// The plain background, which is not tone-mapped.
#include "common/camera.glsl"
#include "common/color.glsl"

// sRGB with straight alpha.
struct Backdrop {
    vec4 top;
    vec4 bottom;
};

// Linear and premultiplied.
vec4 backdrop_at(Backdrop backdrop, CameraView camera, uvec2 pixel) {
    vec4 color = mix(backdrop.top, backdrop.bottom, saturate((int(pixel.y) + camera.crop_origin.y + 0.5) / camera.image_size.y));
    return vec4(linear_from_srgb(color.rgb), 1.0) * color.a;
}
