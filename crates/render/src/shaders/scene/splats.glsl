// What the passes that follow know of Gaussian splats: a layer of colour, and a surface in each pixel.
#include "common/color.glsl"
#include "common/tone_map.glsl"

// The flag of a surface whose splats cover less than half of their pixel. It only receives shadows.
const uint SURFACE_IS_FAINT = 0x80000000;

// The splat at which a pixel's opacity passes one half, or else its last one.
struct SplatSurface {
    // This may have the flag above.
    uint instance;
    // These are the bits of a reversed depth, or 0 if the pixel has no splat.
    uint depth;
    // The normal is octahedral.
    uint normal;
    // The mean colour of the pixel's splats, in four bytes of sRGB.
    uint color;
    // Shadows and fog take this mean of the reversed depths, since the median jumps from splat to splat.
    uint mean_depth;
};
ARRAY(SplatSurfaces, SplatSurface, 4);

// `surfaces` is null if the scene has no splats.
SplatSurface splat_surface_at(SplatSurfaces surfaces, uint index) {
    return uint64_t(surfaces) != 0 ? surfaces.at[index] : SplatSurface(0, 0, 0, 0, 0);
}

// Whether the splats count as a surface, which is nearer than a mesh at `depth`.
bool hides(SplatSurface surface, uint depth) {
    return surface.depth > depth && (surface.instance & SURFACE_IS_FAINT) == 0;
}

// Splats are neither lit nor tone-mapped, so their colour stays apart from the light until the display.
// Both are premultiplied by their share of the pixel, and the backdrop has the rest.
struct SplatLayer {
    // This is an array image, or NONE.
    uint color;
    // The colour is in levels of sRGB unless this is set.
    uint is_linear;
};

vec3 linear_from_splat(SplatLayer layer, vec3 color) {
    return layer.is_linear != 0 ? color : linear_from_srgb(color);
}

vec3 splat_from_linear(SplatLayer layer, vec3 color) {
    return layer.is_linear != 0 ? color : srgb_from_linear(color);
}

// Returns the light that a tone curve shows in about the colour of `splats`. Both are premultiplied.
vec4 light_of_splats(SplatLayer layer, uint curve, vec4 splats) {
    if (splats.a <= 0.0) return vec4(0.0);
    // No curve has an inverse for all colours, so this searches for the nearest, and stops short of white.
    vec3 wanted = clamp(linear_from_splat(layer, splats.rgb / splats.a), 1e-4, 0.98), light = wanted, best = wanted;
    float least_error = 3e38;
    for (int step = 0; step < 10; step++) {
        vec3 shown = max(tone_map(curve, light, 1.0), 1e-5);
        float error = distance(sqrt(shown), sqrt(wanted));
        if (error < least_error) best = light;
        least_error = min(error, least_error);
        light *= pow(clamp(wanted / shown, 0.25, 4.0), vec3(0.6));
    }
    return vec4(best, 1.0) * splats.a;
}

vec4 unpack_half4(uvec2 bits) {
    return vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y));
}

uvec2 pack_half4(vec4 value) {
    return uvec2(packHalf2x16(value.rg), packHalf2x16(value.ba));
}
