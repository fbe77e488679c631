// From linear light of any brightness to linear light that a display can show.
#include "prelude.glsl"

const uint TONE_MAP_NEUTRAL = 0;
const uint TONE_MAP_ACES = 1;
const uint TONE_MAP_AGX = 2;
const uint TONE_MAP_LINEAR = 3;

// The Khronos PBR Neutral Tone Mapper specification, 2024.
vec3 neutral(vec3 c) {
    const float fresnel = 0.04, knee = 0.8 - fresnel, desaturation = 0.15;
    float least = min(c.r, min(c.g, c.b));
    c -= least < 2.0 * fresnel ? least - square(least) / (4.0 * fresnel) : fresnel;
    float peak = max_component(c);
    if (peak <= knee) return c;
    float compressed = 1.0 - square(1.0 - knee) / (peak + 1.0 - 2.0 * knee);
    float saturation = 1.0 / (desaturation * (peak - compressed) + 1.0);
    return mix(vec3(compressed), c * (compressed / peak), saturation);
}

// Stephen Hill's fit, brightened by 1 / 0.6 as in the Khronos fidelity suite. Matrices are by rows.
vec3 aces(vec3 c) {
    c = c / 0.6 * mat3(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
    c = (c * (c + 0.0245786) - 0.000090537) / (c * (0.983729 * c + 0.432951) + 0.238081);
    return c * mat3(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
}

// Troy Sobotka's AgX, with Benjamin Wrensch's polynomial for its curve. Matrices are by rows.
vec3 agx(vec3 c) {
    const float darkest = -12.47393, brightest = 4.026069;
    c = c * mat3(0.842479, 0.078434, 0.079224, 0.042328, 0.878469, 0.079166, 0.042376, 0.078434, 0.879143);
    c = clamp((log2(max(c, 1e-10)) - darkest) / (brightest - darkest), 0.0, 1.0);
    c = (((((15.5 * c - 40.14) * c + 31.96) * c - 6.868) * c + 0.4298) * c + 0.1191) * c - 0.00232;
    c = c * mat3(1.196879, -0.098021, -0.099030, -0.052897, 1.151903, -0.098961, -0.052972, -0.098043, 1.151074);
    return pow(max(c, 0.0), vec3(2.2));
}

// Stretches what lies above the knee, so that 1 becomes `headroom`. It undoes the hyperbola with which
// the neutral curve approaches 1, and puts in its place the one that approaches `headroom`.
vec3 stretch_highlights(vec3 c, float headroom) {
    const float knee = 0.76;
    float peak = max_component(c), above = (peak - knee) / (1.0 - knee);
    if (above <= 0.0) return c;
    return c * (knee + (1.0 - knee) * above / mix(1.0, (1.0 - knee) / (headroom - knee), above)) / peak;
}

// `headroom` is how many times brighter than white the display gets.
vec3 tone_map(uint curve, vec3 c, float headroom) {
    if (curve == TONE_MAP_LINEAR) return clamp(c, 0.0, headroom);
    if (curve == TONE_MAP_NEUTRAL) c = neutral(c);
    if (curve == TONE_MAP_ACES) c = aces(c);
    if (curve == TONE_MAP_AGX) c = agx(c);
    c = clamp(c, 0.0, 1.0);
    return headroom > 1.0 ? stretch_highlights(c, headroom) : c;
}
