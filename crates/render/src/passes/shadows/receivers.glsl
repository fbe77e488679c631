// The bounds, as a light sees them, of the points that a view shows: Lauritzen et al., "Sample
// Distribution Shadow Maps", 2011.
#include "common/view.glsl"
#include "lighting/shadows.glsl"
#include "scene/tables.glsl"

// A sun has a bin for each half octave of depth, and a local light one for each face of its cube.
const uint RECEIVER_BINS = 64;
const uint FITTED_CASCADES = 4;
// Each thread bins a column of this many pixels, which mostly fall in one bin.
const uint RECEIVER_ROWS = 16;

// These words of a bin are maxima, as keys that order like floats.
const uint BIN_MAXIMA = 6;
const uint BIN_COUNT_WORD = 6;
const uint BIN_WORDS = 8;

struct ReceiverBounds {
    // The greatest x and y in the light's plane, and then the greatest of their negatives.
    vec4 box;
    // The greatest distance along the frame's depth axis.
    float depth;
    // The negative of the narrowest pixel, in the units of the light's plane.
    float footprint;
};

const ReceiverBounds NO_RECEIVERS = ReceiverBounds(vec4(-3e38), -3e38, -3e38);

ReceiverBounds merge(ReceiverBounds a, ReceiverBounds b) {
    return ReceiverBounds(max(a.box, b.box), max(a.depth, b.depth), max(a.footprint, b.footprint));
}

uint key_of(float value) {
    uint bits = floatBitsToUint(value);
    return bits ^ (uint(int(bits) >> 31) | 0x80000000u);
}

float value_of(uint key) {
    return uintBitsToFloat(key ^ (uint(int(~key) >> 31) | 0x80000000u));
}

// The first word of a light's bins, which are [view, light, bin].
uint first_bin_word(uint entry, uint bin) {
    return (entry * RECEIVER_BINS + bin) * BIN_WORDS;
}

struct LightFrame {
    vec3 right;
    vec3 down;
    // A map's depth is measured along this.
    vec3 depth_axis;
};

// A sun's maps are upright as the camera sees them, which suits the shape of its frustum. Their depth runs
// along the nearest axis of the world. A floor then lies in the far plane, and is never drawn.
LightFrame sun_frame(View view, vec3 direction) {
    vec3 across = normalize(view.per_x), right = across - direction * dot(direction, across);
    right = dot(right, right) > 0.01 ? normalize(right) : any_perpendicular(direction);
    uint face = cube_face(direction * vec3(1.0, 2.0, 1.0));
    return LightFrame(right, cross(direction, right), cube_axis(face));
}

LightFrame face_frame(uint face) {
    vec3 forward = cube_axis(face), right = abs(forward.yzx);
    return LightFrame(right, cross(forward, right), forward);
}
