#version 460
// One thread for each light of each view shares out the light's texels, and writes the views of its maps.
#include "receivers.glsl"

layout(local_size_x = 32) in;

ARRAY(MapViews, View, 16);

PARAMETERS FitShadowMaps {
    ViewBatch views;
    Lights lights;
    Words bins;
    MapViews maps;
    Words maps_of_light;
    // Each sample of a picture moves the grid of texels by this much, so that their mean is smooth.
    vec2 jitter;
    uint view_count;
    uint lights_per_view;
    // The lights start with this many suns.
    uint sun_count;
    uint texels_per_light;
    uint flags;
    uint padding;
};

// Each cascade but the last has at least this many bins, since a caster in several is drawn in each.
const uint MIN_CASCADE_BINS = 3;
// A map has this many texels around its receivers.
const float BORDER = FITTED_MARGIN + 1.0;
// Each map gets this many texels before the rest are shared out.
const float MIN_TEXELS = 400.0;
// A texel is at least this fraction of a pixel wide, and a map has at most this many along a side.
const float FINEST_TEXEL = 0.25;
const float MAX_SIDE = 4096.0;

const float UNREACHED = 1e30;

struct Receivers {
    ReceiverBounds bounds;
    uint count;
};

void add_bin(inout Receivers sum, uint entry, uint bin) {
    WordQuads words = WordQuads(uint64_t(bins) + 4ul * first_bin_word(entry, bin));
    uvec4 box = words.at[0], rest = words.at[1];
    if (rest.z == 0) return;
    vec4 sides = vec4(value_of(box.x), value_of(box.y), value_of(box.z), value_of(box.w));
    sum = Receivers(merge(sum.bounds, ReceiverBounds(sides, value_of(rest.x), value_of(rest.y))), sum.count + rest.z);
}

vec2 extent_of(ReceiverBounds bounds) {
    return max(bounds.box.xy + bounds.box.zw, -bounds.footprint);
}

// Maps share the texels in proportion to their pixels. This is then the sum, over a map's pixels, of the
// logarithm of a texel's area. The logarithm keeps a few pixels at the horizon from outweighing the rest.
float cost_of(Receivers receivers) {
    vec2 extent = extent_of(receivers.bounds);
    return receivers.count == 0 ? 0.0 : receivers.count * (log2(extent.x) + log2(extent.y) - log2(receivers.count));
}

// Splits the bins from `first` up to `end` into the cascades that cost least, by dynamic programming.
// Returns the end of each cascade in a byte.
uint split_into_cascades(uint entry, uint first, uint end) {
    // Component i is for the best i + 1 cascades that end before a bin.
    vec4 costs[RECEIVER_BINS + 1];
    uvec4 splits[RECEIVER_BINS + 1];
    for (uint bin = first; bin <= end; bin++) {
        costs[bin] = vec4(UNREACHED);
        splits[bin] = uvec4(end);
    }
    for (uint start = first; start < end; start += start == first ? MIN_CASCADE_BINS : 1) {
        vec4 before = vec4(start == first ? 0.0 : UNREACHED, costs[start].xyz);
        uvec4 earlier = uvec4(0, splits[start].xyz);
        Receivers receivers = Receivers(NO_RECEIVERS, 0);
        for (uint stop = start + 1; stop <= end; stop++) {
            add_bin(receivers, entry, stop - 1);
            if (stop - start < MIN_CASCADE_BINS && stop < end) continue;
            vec4 cost = before + cost_of(receivers);
            splits[stop] = mix(splits[stop], earlier | uvec4(stop) << uvec4(0, 8, 16, 24), lessThan(cost, costs[stop]));
            costs[stop] = min(costs[stop], cost);
        }
    }
    uint best = 0;
    [[unroll]] for (uint i = 1; i < FITTED_CASCADES; i++) best = costs[end][i] < costs[end][best] ? i : best;
    return splits[end][best];
}

// The narrowest texel with which the bounds and their border fit into `texels`. It changes in steps, so
// that a change of one pixel in the picture leaves the grid where it is.
float texel_for(ReceiverBounds bounds, float texels) {
    const float border = 2.0 * BORDER + 2.0;
    vec2 extent = extent_of(bounds);
    float b = border * (extent.x + extent.y), c = texels - square(border);
    float texel = (b + sqrt(square(b) + 4.0 * extent.x * extent.y * c)) / (2.0 * c);
    texel = max(texel, max(-bounds.footprint * FINEST_TEXEL, max(extent.x, extent.y) / MAX_SIDE));
    return uintBitsToFloat((floatBitsToUint(texel) | 0xFFFFFu) + 1);
}

View empty_map(View view) {
    view.instance_count = 0;
    view.size = uvec2(0);
    view.clip_from_relative = vec4[](vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0));
    return view;
}

void main() {
    uint entry = gl_GlobalInvocationID.x, index = entry % lights_per_view, layer = entry / lights_per_view;
    if (layer >= view_count) return;
    View view = view_at(views, layer);
    bool is_sun = index < sun_count, shines = index < view.lights.count;
    Light light = lights.at[view.lights.first + index];
    uint map_count = is_sun ? FITTED_CASCADES : CUBE_FACES;
    uint maps_per_view = CUBE_FACES * lights_per_view - (CUBE_FACES - FITTED_CASCADES) * sun_count;
    uint first_map = layer * maps_per_view + CUBE_FACES * index - (CUBE_FACES - FITTED_CASCADES) * min(index, sun_count);
    maps_of_light.at[entry] = first_map << MAP_COUNT_BITS | map_count;

    uint bin = RECEIVER_BINS, end = 0;
    [[unroll]] for (uint i = 0; i < RECEIVER_BINS; i++) {
        bool is_used = bins.at[first_bin_word(entry, i) + BIN_COUNT_WORD] != 0;
        bin = is_used ? min(bin, i) : bin;
        end = is_used ? i + 1 : end;
    }
    uint cascade_ends = is_sun && end > 0 ? split_into_cascades(entry, bin, end) : 0;
    Receivers groups[CUBE_FACES];
    float total_count = 0.0, deepest = -3e38, spare_texels = texels_per_light;
    for (uint i = 0; i < map_count; i++) {
        groups[i] = Receivers(NO_RECEIVERS, 0);
        for (uint stop = is_sun ? (cascade_ends >> 8 * i) & 0xFFu : i + 1; bin < stop; bin++) add_bin(groups[i], entry, bin);
        total_count += groups[i].count;
        deepest = max(deepest, groups[i].bounds.depth);
        if (groups[i].count > 0) spare_texels -= MIN_TEXELS;
    }

    uint next_texel = entry * texels_per_light, end_texel = next_texel + texels_per_light;
    // This is the part of the light's plane that the previous cascade serves.
    vec4 served = vec4(0.0);
    for (uint i = 0; i < map_count; i++) {
        ReceiverBounds bounds = groups[i].bounds;
        float texel = texel_for(bounds, MIN_TEXELS + 0.999 * spare_texels * groups[i].count / total_count);
        vec2 least = floor(-bounds.box.zw / texel - jitter) - BORDER, size = ceil(bounds.box.xy / texel - jitter) + BORDER - least;
        // The comparisons fail too where a pose is so wild that the bounds are not numbers.
        bool fits = size.x >= 2.0 * BORDER && size.y >= 2.0 * BORDER && size.x * size.y <= end_texel - next_texel;
        if (!shines || groups[i].count == 0 || !fits) {
            maps.at[first_map + i] = empty_map(view);
            continue;
        }

        vec2 half_size = size * (texel / 2.0), center = (least + jitter) * texel + half_size;
        LightFrame frame = is_sun ? sun_frame(view, light.direction) : face_frame(i);
        vec4 w = is_sun ? vec4(0.0, 0.0, 0.0, 1.0) : vec4(frame.depth_axis, 0.0);
        vec4 x = (vec4(frame.right, 0.0) - center.x * w) / half_size.x, y = (vec4(frame.down, 0.0) - center.y * w) / half_size.y;
        // What is within the bias of the deepest receiver shades nothing.
        if (is_sun && i == 0) deepest -= texel / 8.0;
        vec4 far_plane = vec4(-frame.depth_axis, is_sun ? deepest : 1.1 * bounds.depth);
        // Reversed depth is precise however far off the near plane is, so no bounds of the casters are needed.
        vec4 z = is_sun ? far_plane / (1e9 * texel) : vec4(0.0, 0.0, 0.0, 1e-5 * bounds.depth);

        View map = view;
        map.clip_from_relative = vec4[](x, y, z, w);
        map.planes = vec4[](w + x, w - x, w + y, w - y, far_plane, is_sun ? far_plane : w - z);
        [[unroll]] for (int plane = 0; plane < 4; plane++) map.planes[plane] /= length(map.planes[plane].xyz);
        map.eye = is_sun ? view.eye : light.position;
        map.flags = flags | (is_sun ? VIEW_IS_ORTHOGRAPHIC : 0);
        map.pixel_width = texel;
        map.size = uvec2(size);
        map.first_pixel = next_texel;
        map.hole = (served + vec4(1.0, 1.0, -1.0, -1.0) * (FITTED_MARGIN * texel) - center.xyxy) / half_size.xyxy;
        maps.at[first_map + i] = map;
        next_texel += map.size.x * map.size.y;
        vec2 inner = half_size - FITTED_MARGIN * texel;
        if (is_sun) served = vec4(center - inner, center + inner);
    }
}
