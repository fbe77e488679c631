#version 460
// Shades the pixels of one material class.

#include "tiles.glsl"

layout(constant_id = 0) const uint FEATURES = 0;
// A scene with one class needs no bins, and has a workgroup for each tile.
layout(constant_id = 1) const bool IS_BINNED = false;

PARAMETERS Shade {
    View view;
    SceneTables scene;
    VisibleSet visible;
    ClassBins binned;
    WordPairs pixels;
    uint bin;
    uint color;
    float exposure;
    float ambient;
};

#include "material.glsl"
#include "lighting.glsl"

const float LARGEST_HALF = 65504.0;

void shade(uvec2 pixel) {
    if (any(greaterThanEqual(pixel, view.size))) return;
    uvec2 seen = pixels.at[pixel.y * view.size.x + pixel.x];
    if (seen.y == 0) {
        if (bin == 0) imageStore(storage_images[color], ivec2(pixel), vec4(0.0));
        return;
    }
    VisibleCluster cluster = visible.clusters.at[seen.x >> TRIANGLE_BITS];
    Triangle triangle = load_triangle(cluster, seen.x, view.eye, view.clip_from_relative);
    if (IS_BINNED && bin_of(binned, MATERIAL.shading_class) != bin) return;

    Weights weights = weights_at(triangle, pixel, view.size);
    vec3 relative = mat3(triangle.relative[0], triangle.relative[1], triangle.relative[2]) * weights.value;
    vec3 to_eye = view.is_orthographic != 0 ? -view.forward : -normalize(relative);
    Surface s = surface(triangle, weights, frame_at(triangle, weights, to_eye));
    vec3 result = clamp(radiance(s, relative, to_eye) * exposure, 0.0, LARGEST_HALF);
    imageStore(storage_images[color], ivec2(pixel), vec4(result, 1.0));
}

void main() {
    if (!IS_BINNED) {
        shade(gl_GlobalInvocationID.xy);
        return;
    }
    FOR_EACH_GROUP(index, binned.bins.at[bin].tile_count) {
        uint tile = binned.tiles.at[bin * binned.capacity + index];
        shade(uvec2(tile & 0xFFFFu, tile >> 16) * gl_WorkGroupSize.xy + gl_LocalInvocationID.xy);
    }
}
