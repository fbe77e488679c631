// The plain background, which is not tone-mapped.
#include "common/color.glsl"
#include "common/view.glsl"

// The colours are sRGB, with straight alpha.
struct Backdrop {
    vec4 top;
    vec4 bottom;
};

// The backdrop's colour, linear and premultiplied.
vec4 backdrop_at(Backdrop backdrop, View view, uvec2 pixel) {
    vec4 color = mix(backdrop.top, backdrop.bottom, saturate((int(pixel.y) + view.crop_origin.y + 0.5) / view.image_size.y));
    return vec4(linear_from_srgb(color.rgb), 1.0) * color.a;
}

// One alpha cannot hold the `transmittance` of coloured glass. This returns the exposed light and the
// transparency that stand for it over a transparent background. They are exact over white.
vec4 see_through(vec3 transmittance) {
    float transparency = min(transmittance.r, min(transmittance.g, transmittance.b));
    return vec4(transmittance - transparency, transparency);
}
