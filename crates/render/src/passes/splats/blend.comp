#version 460
// A workgroup blends one tile's splats from near to far, in front of the opaque surfaces. Most splats are
// smaller than a tile, so each subgroup first picks those that reach its own open pixels.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#include "common/camera.glsl"
#include "scan.glsl"
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(constant_id = 0) const bool HAS_MESHES = false;
// The splats in front of each sorted layer become its veil, and the image has those behind the last.
layout(constant_id = 1) const bool HAS_LAYERS = false;

PARAMETERS BlendSplats {
    ViewBatch views;
    CloudSlots slots;
    ProjectedSplats projected;
    DepthSlopes slopes;
    KeyLists entries;
    Words tile_starts;
    // Each tile looks through the splats that have found no room among the entries, after its own.
    KeyLists by_depth;
    WordPairs sorted_rectangles;
    Words listed_counts;
    WordPairs pixels;
    Layers layers;
    WordPairs veils;
    SplatSurfaces surfaces;
    SplatLayer layer;
};

const float MAX_ALPHA = 0.999;
// What lies behind this changes a pixel by a quarter of a level at most.
const float MIN_TRANSMITTANCE = 1e-3;
// A subgroup blends this many splats in each turn, so that their loads overlap.
const uint UNROLL = 2;

// A splat, as linear functions of a pixel's offset from the tile's corner.
struct TileSplat {
    // These are the gradient of u, u at the corner, and the gradient of v.
    vec4 falloff;
    // These are v at the corner, the logarithm of the opacity, and the colour in half floats.
    vec4 appearance;
    // These are the depth's gradient, and the depth at the corner.
    vec3 plane;
};
const TileSplat NO_SPLAT = TileSplat(vec4(0.0), vec4(0.0, -1e30, 0.0, 0.0), vec3(0.0));

// The last of each is NO_SPLAT, which fills up a turn.
shared vec4 falloffs[SPLAT_GROUP + 1], appearances[SPLAT_GROUP + 1];
shared vec3 planes[SPLAT_GROUP + 1];
shared uint last_open_batch;

// The splats that a tile goes through: its entries, and then all that are not listed.
struct TileList {
    uint first_entry;
    uint entry_count;
    uint first_unlisted;
    uint count;
};

struct Pixel {
    vec2 offset;
    float opaque_depth;
    vec3 color;
    float transmittance;
    // The place in the tile's list of the splat that stands for the surface.
    uint median;
    // These are a sum of depths and that of their weights, which favour the front of a cloud.
    vec2 depth_sum;
    uint first_fragment;
    // The last splat was in this stretch of depth between two layers. `fragment` is the farther one, or 0.
    vec2 slab;
    uint fragment;
    // These are the splats of that stretch, and those behind all layers, each as if nothing lay in front.
    vec4 veil;
    vec4 behind_layers;
};

TileList list_of_tile(uint view) {
    uint at = view * (gl_NumWorkGroups.x * gl_NumWorkGroups.y + 1) + gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint first = tile_starts.at[at], count = tile_starts.at[at + 1] - first, listed = listed_counts.at[view];
    return TileList(first, count, view * by_depth.capacity + listed, count + by_depth.lengths.at[view] - listed);
}

// Returns NONE for a splat that misses the tile.
uint splat_at(TileList list, uint place) {
    if (place < list.entry_count) return pairs_of(entries, gl_WorkGroupID.z).at[list.first_entry + place].y;
    if (place >= list.count) return NONE;
    uint at = list.first_unlisted + place - list.entry_count;
    uvec2 rectangle = sorted_rectangles.at[at];
    return all(lessThan(gl_WorkGroupID.xy - unpack_tile(rectangle.x), unpack_tile(rectangle.y))) ? by_depth.pairs.at[at].y : NONE;
}

TileSplat load_splat(uint index) {
    if (index == NONE) return NO_SPLAT;
    ProjectedSplat splat = projected.at[index];
    vec2 corner = vec2(gl_WorkGroupID.xy * SPLAT_TILE) + 0.5 - splat.center, slope = HAS_MESHES ? slopes.at[index] : vec2(0.0);
    return TileSplat(
        vec4(splat.u_gradient, dot(splat.u_gradient, corner), splat.v_gradient),
        vec4(splat.v_gradient * corner.y, unpackHalf2x16(splat.color_opacity.y).y, uintBitsToFloat(splat.color_opacity)),
        vec3(slope, splat.depth + dot(slope, corner)));
}

vec2 whiten(vec4 falloff, vec4 appearance, vec2 offset) {
    return vec2(fma(falloff.x, offset.x, fma(falloff.y, offset.y, falloff.z)), fma(falloff.w, offset.y, appearance.x));
}

// Whether a staged splat may show anywhere in a box of pixels, in front of the `farthest` opaque depth there.
bool reaches(uint staged, vec2 middle, vec2 half_size, float farthest) {
    vec4 falloff = falloffs[staged], appearance = appearances[staged];
    vec3 plane = planes[staged];
    vec2 gap = max(abs(whiten(falloff, appearance, middle)) - vec2(dot(abs(falloff.xy), half_size), falloff.w * half_size.y), 0.0);
    bool is_in_front = !HAS_MESHES || farthest == 0.0 || plane.z + dot(plane.xy, middle) + dot(abs(plane.xy), half_size) >= 0.9999 * farthest;
    // The margins keep rounding from dropping a splat that a pixel would take.
    return appearance.y - dot(gap, gap) >= MIN_LOG_ALPHA - 0.01 && is_in_front;
}

void store_veil(inout Pixel pixel) {
    if (pixel.fragment != 0) veils.at[pixel.fragment] = pack_half4(min(pixel.veil, HALF_MAX)); else pixel.behind_layers = pixel.veil;
}

// Takes up the veil of the stretch that holds a `depth`.
void enter_slab(inout Pixel pixel, float depth) {
    store_veil(pixel);
    pixel.slab = vec2(3e38, -1.0);
    for (pixel.fragment = pixel.first_fragment; pixel.fragment != 0; pixel.fragment = layers.fragments.at[pixel.fragment].next) {
        float layer_depth = uintBitsToFloat(layers.fragments.at[pixel.fragment].id_depth.y);
        if (layer_depth <= depth) {
            pixel.slab.y = layer_depth;
            break;
        }
        pixel.slab.x = layer_depth;
    }
    pixel.veil = pixel.fragment != 0 ? unpack_half4(veils.at[pixel.fragment]) : pixel.behind_layers;
}

void blend(inout Pixel pixel, uint staged, uint first) {
    vec4 appearance = appearances[staged];
    vec3 plane = planes[staged];
    vec2 uv = whiten(falloffs[staged], appearance, pixel.offset);
    float log_alpha = fma(-uv.x, uv.x, fma(-uv.y, uv.y, appearance.y));
    bool is_shown = log_alpha >= MIN_LOG_ALPHA && pixel.transmittance >= MIN_TRANSMITTANCE;
    float depth = max(plane.z + dot(plane.xy, pixel.offset), 0.0);
    if (HAS_MESHES) is_shown = is_shown && depth >= pixel.opaque_depth;
    float alpha = is_shown ? min(exp2(log_alpha), MAX_ALPHA) : 0.0, weight = alpha * pixel.transmittance;
    vec3 color = unpack_half4(floatBitsToUint(appearance.zw)).rgb;
    if (HAS_LAYERS && is_shown) {
        if (depth >= pixel.slab.x || depth < pixel.slab.y) enter_slab(pixel, depth);
        pixel.veil += vec4(color, 1.0) * (alpha * (1.0 - pixel.veil.a));
    }
    if (is_shown && pixel.transmittance > 0.5) pixel.median = first + staged;
    if (HAS_MESHES) pixel.depth_sum += vec2(min(depth, 1.0), 1.0) * (weight * pixel.transmittance);
    pixel.color += weight * color;
    pixel.transmittance -= weight;
}

// Blends the `count` staged splats, which start at the place `first`.
void blend_batch(inout Pixel pixel, uint first, uint count) {
    bool is_open = pixel.transmittance >= MIN_TRANSMITTANCE;
    if (!subgroupAny(is_open)) return;
    uvec2 offset = uvec2(pixel.offset);
    vec2 least = vec2(subgroupMin(is_open ? offset : uvec2(SPLAT_TILE))), greatest = vec2(subgroupMax(is_open ? offset : uvec2(0)));
    float farthest = HAS_MESHES ? uintBitsToFloat(subgroupMin(is_open ? floatBitsToUint(pixel.opaque_depth) : NONE)) : 0.0;
    uint lanes = min(gl_SubgroupSize, 32);
    for (uint start = 0; start < count; start += lanes) {
        bool is_hit = reaches(start + gl_SubgroupInvocationID % lanes, (least + greatest) / 2.0, (greatest - least) / 2.0, farthest);
        for (uint hits = subgroupBallot(is_hit).x; hits != 0;) {
            [[unroll]] for (uint turn = 0; turn < UNROLL; turn++) {
                blend(pixel, turn == 0 || hits != 0 ? start + findLSB(hits) : SPLAT_GROUP, first);
                hits &= hits - 1;
            }
        }
    }
}

SplatSurface surface_of(View view, uvec2 position, Pixel pixel, uint index) {
    ProjectedSplat splat = projected.at[index];
    vec2 slope = slopes.at[index], center = vec2(position) + 0.5, half_size = vec2(view.size) / 2.0;
    // The plane of a splat that is seen edge on may run off to infinity.
    float depth = clamp(splat.depth + dot(slope, center - splat.center), max(splat.depth / 4.0, 1e-37), 1.0);
    vec4 rows[4] = view.clip_from_relative;
    vec3 normal = rows[2].xyz - mat2x3(rows[0].xyz, rows[1].xyz) * (slope * half_size) - (splat.depth + dot(slope, half_size - splat.center)) * rows[3].xyz;
    uint instance = view.first_instance + slot_of_splat(slots, index - view.layer * slots.capacity).instance;
    vec3 color = pixel.color / (1.0 - pixel.transmittance);
    return SplatSurface(
        instance | (pixel.transmittance > 0.5 ? SURFACE_IS_FAINT : 0), floatBitsToUint(depth),
        encode_octahedral(normal), packUnorm4x8(vec4(layer.is_linear != 0 ? srgb_from_linear(color) : color, 1.0)),
        floatBitsToUint(HAS_MESHES ? max(pixel.depth_sum.x / pixel.depth_sum.y, depth / 4.0) : depth));
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    // Each run of 32 threads has a block of 8 by 4 pixels.
    uint thread = scan_index(), block = thread / 32;
    uvec2 offset = uvec2(block % 2 * 8 + thread % 8, block / 2 * 4 + thread / 8 % 4), position = gl_WorkGroupID.xy * SPLAT_TILE + offset;
    uint index = pixel_index(view, min(position, view.size - 1));
    bool exists = is_inside(view, position);
    Pixel pixel = Pixel(vec2(offset), HAS_MESHES ? uintBitsToFloat(pixels.at[index].y) : 0.0, vec3(0.0), exists ? 1.0 : 0.0, NONE, vec2(0.0), 0, vec2(0.0), 0, vec4(0.0), vec4(0.0));
    if (HAS_LAYERS && exists) {
        pixel.first_fragment = layers.heads.at[index];
        for (uint fragment = pixel.first_fragment; fragment != 0; fragment = layers.fragments.at[fragment].next) veils.at[fragment] = uvec2(0);
    }
    if (thread == 0) {
        falloffs[SPLAT_GROUP] = NO_SPLAT.falloff;
        appearances[SPLAT_GROUP] = NO_SPLAT.appearance;
        planes[SPLAT_GROUP] = NO_SPLAT.plane;
    }

    // The loads for the next two batches run ahead of the blending.
    TileList list = list_of_tile(view.layer);
    TileSplat next = load_splat(splat_at(list, thread));
    uint after_next = splat_at(list, SPLAT_GROUP + thread);
    for (uint first = 0; first < list.count; first += SPLAT_GROUP) {
        if (pixel.transmittance >= MIN_TRANSMITTANCE) last_open_batch = first;
        barrier();
        if (last_open_batch != first) break;
        falloffs[thread] = next.falloff;
        appearances[thread] = next.appearance;
        if (HAS_MESHES) planes[thread] = next.plane;
        barrier();
        next = load_splat(after_next);
        after_next = splat_at(list, first + 2 * SPLAT_GROUP + thread);
        blend_batch(pixel, first, min(list.count - first, SPLAT_GROUP));
    }

    if (!exists) return;
    if (HAS_LAYERS) store_veil(pixel);
    store_layer(layer.color, position, view.layer, round_to_half(HAS_LAYERS ? pixel.behind_layers : vec4(pixel.color, 1.0 - pixel.transmittance)));
    SplatSurface surface = SplatSurface(0, 0, 0, 0, 0);
    if (pixel.median != NONE) surface = surface_of(view, position, pixel, splat_at(list, pixel.median));
    surfaces.at[index] = surface;
}
