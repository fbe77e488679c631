// The thin G-buffer: what rays and their denoiser need to know of each pixel's surface.
#include "common/camera.glsl"
#include "scene/tables.glsl"

// These say what a G-buffer holds: the opaque surfaces with the ground, the ground alone, or the nearest layer.
const uint SUBJECT_OPAQUE = 0;
const uint SUBJECT_GROUND = 1;
const uint SUBJECT_LAYERS = 2;

// A surface's code is its roughness up to this, or one of those that follow.
const uint MAX_ROUGHNESS_CODE = 60;
// The surface is so rough that its diffuse light stands in for its reflection.
const uint CODE_MATTE = 61;
const uint CODE_GROUND = 62;
const uint CODE_NOTHING = 63;

// These bits are the share of a surface's diffuse light that comes from behind it, in sevenths.
const uint ORIGIN_TRANSLUCENCY = 7;
// This bit is set on glass that paths go through.
const uint ORIGIN_GLASS = 8;

struct GBuffer {
    // Each is the bits of a distance along the axis, then 13 + 13 bits of an octahedral normal above 6 of a code.
    WordPairs surfaces;
    // Each is the bits of the point where rays start, relative to the eye, and then the face's normal.
    // The lowest bits of that are the `ORIGIN_` fields.
    WordQuads origins;
};

struct GSurface {
    float depth;
    vec3 normal;
    uint code;
};

uvec2 pack_surface(GSurface surface) {
    uvec2 folded = uvec2(round(fold_octahedron(surface.normal) * 4095.0) + 4095.0);
    return uvec2(floatBitsToUint(surface.depth), folded.x << 19 | folded.y << 6 | surface.code);
}

GSurface surface_in(WordPairs surfaces, View view, ivec2 pixel) {
    uvec2 bits = surfaces.at[pixel_index(view, uvec2(clamp_to_view(view, pixel)))];
    vec2 folded = vec2(bits.y >> 19, bitfieldExtract(bits.y, 6, 13)) / 4095.0 - 1.0;
    return GSurface(uintBitsToFloat(bits.x), unfold_octahedron(folded), is_inside(view, uvec2(pixel)) ? bits.y & 63u : CODE_NOTHING);
}

bool is_glossy(GSurface surface) {
    return surface.code <= MAX_ROUGHNESS_CODE;
}

float roughness_of(GSurface surface) {
    return min(float(surface.code) / MAX_ROUGHNESS_CODE, 1.0);
}

// A pixel's surface, as the centre of a bilateral filter.
struct FilterCenter {
    GSurface surface;
    vec3 position;
    vec3 face_normal;
    float footprint;
};

FilterCenter filter_center(GBuffer g_buffer, View view, ivec2 pixel) {
    GSurface surface = surface_in(g_buffer.surfaces, view, pixel);
    vec3 face_normal = decode_octahedral(g_buffer.origins.at[pixel_index(view, uvec2(pixel))].w);
    return FilterCenter(surface, unproject(view, vec2(pixel) + 0.5, surface.depth), face_normal, footprint_at(view, surface.depth));
}

// Returns how far the `tap` at a `pixel` belongs to the centre's surface. It may be `slack` pixels off its plane.
float geometry_weight(FilterCenter center, View view, GSurface tap, ivec2 pixel, float slack) {
    if (max(tap.code, CODE_MATTE) != max(center.surface.code, CODE_MATTE)) return 0.0;
    float off_plane = abs(dot(center.face_normal, unproject(view, vec2(pixel) + 0.5, tap.depth) - center.position));
    return saturate(2.0 - off_plane / (slack * center.footprint)) * saturate(4.0 * dot(center.surface.normal, tap.normal) - 2.8);
}

// Returns how far a tap reflects the same way as the centre. Their normals may differ by `slack` radians more than their lobes are wide.
float lobe_weight(GSurface center, GSurface tap, float slack) {
    if (!is_glossy(tap)) return 0.0;
    vec3 bend = center.normal - tap.normal;
    float width = 0.5 * square(min(roughness_of(center), roughness_of(tap))) + slack;
    return saturate(1.5 - dot(bend, bend) / square(width)) * saturate(1.5 - 8.0 * abs(roughness_of(center) - roughness_of(tap)));
}

// Real-time frames trace one pixel in each square of `stride` pixels, at a `phase` that they take in turn.
struct SamplePattern {
    uvec2 phase;
    uint stride;
    // This counts the samples that the traced pixels have had.
    uint number;
};

ivec2 traced_pixel(SamplePattern pattern, ivec2 cell) {
    return cell * int(pattern.stride) + ivec2(pattern.phase);
}
