// The sRGB curve, from IEC 61966-2-1.

vec3 srgb_from_linear(vec3 c) {
    return mix(1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, 12.92 * c, lessThan(c, vec3(0.0031308)));
}

vec3 linear_from_srgb(vec3 c) {
    return mix(pow((c + 0.055) / 1.055, vec3(2.4)), c / 12.92, lessThan(c, vec3(0.04045)));
}

// The weights are those of ITU-R BT.709.
float luminance(vec3 c) {
    return dot(c, vec3(0.2126, 0.7152, 0.0722));
}

// `color` is in sRGB levels, with straight alpha.
vec3 over_chequerboard(vec4 color, uvec2 pixel) {
    return mix(vec3(((pixel.x ^ pixel.y) & 16u) == 0 ? 0.4 : 0.5), color.rgb, color.a);
}

// Rounds to the nearest half float. A store may round towards zero, which would darken a running mean frame by frame.
vec4 round_to_half(vec4 light) {
    return uintBitsToFloat(floatBitsToUint(clamp(light, 0.0, 65504.0)) + 0x1000u & ~0x1FFFu);
}
