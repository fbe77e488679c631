// The last steps from light to a picture, which the display pass and fused shading share.
#include "common/backdrop.glsl"
#include "common/tone_map.glsl"

struct DisplayTransform {
    Backdrop backdrop;
    uint curve;
    // The dither's amplitude, in 8-bit levels.
    float dither;
    // How many times brighter than white the picture may get.
    float headroom;
    uint padding;
};

// A picture goes to an array image, or else to a [view, row, column] plane.
struct Picture {
    Words plane;
    // This is NONE for a plane.
    uint image;
    uint padding;
};

// Turns premultiplied, tone-mapped light into sRGB levels with straight alpha.
vec4 encode(DisplayTransform transform, vec4 light, vec2 image_pixel) {
    // The dither is interleaved gradient noise: Jimenez, "Next Generation Post Processing in Call of Duty: Advanced Warfare", 2014.
    float noise = 2.0 * fract(52.9829189 * fract(dot(image_pixel, vec2(0.06711056, 0.00583715)))) - 1.0;
    vec3 straight = light.a > 0.0 ? light.rgb / light.a : vec3(0.0);
    vec3 levels = srgb_from_linear(straight);
    return vec4(transform.headroom > 1.0 ? levels : round(levels * 255.0 + noise * transform.dither) / 255.0, light.a);
}

void store_levels(Picture picture, View view, uvec2 pixel, vec4 levels) {
    if (picture.image != NONE) {
        store_layer(picture.image, pixel, view.layer, levels);
    } else {
        picture.plane.at[pixel_index(view, pixel)] = packUnorm4x8(levels);
    }
}
