// A pyramid of the farthest depth in ever larger squares of each view, and the test against it: Greene
// et al., "Hierarchical Z-Buffer Visibility", 1993.
#include "common/view.glsl"
#include "scene/tables.glsl"

// The sides, in pixels, of a texel of the first and of the last level.
const uint PYRAMID_TEXEL = 2;
const uint PYRAMID_TILE = 64;
const uint PYRAMID_LEVELS = 6;
// The words that each tile takes, over all levels.
const uint PYRAMID_TILE_WORDS = 1024 + 256 + 64 + 16 + 4 + 1;

// The camera that a pyramid was drawn with, which may be that of the last frame.
struct PyramidCamera {
    vec4 clip_from_relative[4];
    vec3 eye;
    uint padding;
};
ARRAY(PyramidCameras, PyramidCamera, 16);

struct DepthPyramid {
    // This is null if there is no pyramid, and so nothing is hidden.
    PyramidCameras cameras;
    // The bits of depths, as [view, level, row, column].
    Words depths;
    uvec2 view_size;
};

uint pyramid_index(uvec2 view_size, uint view, uint level, uvec2 texel) {
    uvec2 tiles = (view_size + PYRAMID_TILE - 1) / PYRAMID_TILE;
    uint side = PYRAMID_TILE / PYRAMID_TEXEL >> level;
    uint words_before = (view + 1) * PYRAMID_TILE_WORDS - (4 * side * side - 1) / 3;
    return tiles.x * (tiles.y * words_before + texel.y * side) + texel.x;
}

// A box is tested at the level where it is about this many texels wide. Fewer would take in more of its surroundings.
const uint TEXELS_ACROSS_A_BOX = 5;
// Beyond this many texels of the last level, looking costs more than drawing.
const uint MAX_TEXELS = 64;

// `pixels` holds the first and the last pixel of a rectangle.
bool is_behind_pyramid(DepthPyramid pyramid, uint view, uvec4 pixels, float depth) {
    uint longest = max(pixels.z - pixels.x, pixels.w - pixels.y) / (TEXELS_ACROSS_A_BOX * PYRAMID_TEXEL);
    uint level = min(uint(findMSB(longest) + 1), PYRAMID_LEVELS - 1);
    uvec4 texels = pixels / PYRAMID_TEXEL >> level;
    uvec2 size = texels.zw - texels.xy + 1;
    if (size.x * size.y > MAX_TEXELS) return false;
    uint farthest = NONE, wanted = floatBitsToUint(depth);
    for (uint y = texels.y; y <= texels.w && farthest > wanted; y++) {
        uint row = pyramid_index(pyramid.view_size, view, level, uvec2(texels.x, y));
        // The loads of a whole row are issued together.
        for (uint x = 0; x < size.x; x += TEXELS_ACROSS_A_BOX + 1) {
            [[unroll]] for (uint i = 0; i <= TEXELS_ACROSS_A_BOX; i++) farthest = min(farthest, pyramid.depths.at[row + min(x + i, size.x - 1)]);
        }
    }
    return farthest > wanted;
}

// How far a linear function strays over a box about the origin that is grown by a radius.
float max_deviation(vec3 gradient, mat3 half_axes, float radius) {
    return dot(abs(gradient * half_axes), vec3(1.0)) + radius * length(gradient);
}

// Tests a box of `half_size` about the sphere's centre, grown by its radius. Both are in the instance's space.
bool is_occluded(DepthPyramid pyramid, uint view, Instance instance, vec4 sphere, vec3 half_size, bool is_widened) {
    if (uint64_t(pyramid.cameras) == 0) return false;
    vec4 rows[4] = pyramid.cameras.at[view].clip_from_relative, world[3] = instance.world_from_local;
    vec3 center = relative_position(instance, pyramid.cameras.at[view].eye, sphere.xyz);
    mat3 half_axes = transpose(mat3(world[0].xyz * half_size, world[1].xyz * half_size, world[2].xyz * half_size));
    // The slack covers rounding, which grows with the distance.
    float radius = sphere.w * abs(instance.signed_scale) + 1e-5 * max_component(abs(center));
    vec4 clip = clip_position(rows, center);
    float nearest_w = clip.w - max_deviation(rows[3].xyz, half_axes, radius);
    if (!(nearest_w > 0.0)) return false;

    vec3 middle = clip.xyz / clip.w, extent;
    [[unroll]] for (int i = 0; i < 3; i++) {
        extent[i] = max_deviation(rows[i].xyz - middle[i] * rows[3].xyz, half_axes, radius) / nearest_w;
    }
    vec2 size = vec2(pyramid.view_size);
    // Only the pixels whose centres are in the box count, but for snapping. Points and lines reach a pixel further.
    float margin = is_widened ? 1.0 : -0.49;
    vec4 box = (vec4(middle.xy - extent.xy, middle.xy + extent.xy) * 0.5 + 0.5) * size.xyxy + vec4(-margin, -margin, margin, margin);
    float depth = (middle.z + extent.z) * (1.0 + 1e-5);
    if (!(depth > 0.0 && all(lessThan(box.xy, size)) && all(greaterThan(box.zw, vec2(0.0))))) return false;
    uvec4 pixels = uvec4(clamp(box, vec4(0.0), size.xyxy - 1.0));
    return any(greaterThan(pixels.xy, pixels.zw)) || is_behind_pyramid(pyramid, view, pixels, depth);
}
