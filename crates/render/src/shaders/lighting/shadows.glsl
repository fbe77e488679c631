// Samples the shadow maps. Every bias is in texels, so none depends on the scene's scale.
#include "lighting/shadow_maps.glsl"

// The filter is a tent over this many texels on each side of the nearest one.
const uint PCF_RADIUS = 2;
// A fitted map's narrower filter needs less bias than the half texel of others.
const float FITTED_BIAS = 0.25;
// A fitted cascade serves the points that are this many texels inside it, which covers bias and filter.
const float FITTED_MARGIN = 2.0;
// An entry of `maps_of_light` holds the number of maps in this many bits, below the first map.
const uint MAP_COUNT_BITS = 3;
const uint CUBE_FACES = 6;
// A soft shadow takes this many taps to find its blockers, and then to filter.
const uint BLOCKER_TAPS = 16;
const uint PENUMBRA_TAPS = 24;
// A penumbra's radius is at most this fraction of its map.
const float MAX_PENUMBRA = 0.125;

// A point that may be in shadow. It is relative to `eye`, and `normal` is the geometric normal.
struct Receiver {
    vec3 eye;
    vec3 position;
    vec3 normal;
    // This is the tangent of the light's angular radius, as the point sees it.
    float light_size;
};

vec4 shadow_clip(Views views, uint view, Receiver receiver) {
    return clip_position(views.at[view].clip_from_relative, receiver.eye - views.at[view].eye + receiver.position);
}

// Returns the receiver plane's depth gradient, per texel.
vec2 depth_slope(View view, vec4 clip, vec3 normal) {
    vec4 rows[4] = view.clip_from_relative;
    vec3 ndc = clip.xyz / clip.w;
    // These are the gradients of x, y and depth in space, each times w.
    vec3 x = rows[0].xyz - ndc.x * rows[3].xyz, y = rows[1].xyz - ndc.y * rows[3].xyz, z = rows[2].xyz - ndc.z * rows[3].xyz;
    vec3 along_x = cross(normal, y), along_y = cross(normal, x);
    return vec2(dot(z, along_x) / dot(x, along_x), dot(z, along_y) / dot(y, along_y)) * 2.0 / vec2(view.size);
}

// With an address for a row of texels, each tap is a constant offset.
Words row_at(Words depths, uint first) {
    return Words(uint64_t(depths) + 4 * uint64_t(first));
}

// Both filters take the receiver's `position` in texels, its `depth` and its depth's `slope`. Uphill, each
// texel is compared with the receiver's plane, which then cannot shade itself.
float filter_tent(Words depths, View view, vec2 position, float depth, vec2 slope) {
    const int radius = int(PCF_RADIUS);
    ivec2 nearest = clamp(ivec2(position), ivec2(radius), ivec2(view.size) - 1 - radius);
    vec2 to_nearest = clamp(vec2(nearest) + 0.5 - position, -0.5, 0.5);
    uint corner = pixel_index(view, uvec2(nearest - radius));
    float lit = 0.0;
    for (int y = -radius; y <= radius; y++) {
        Words row = row_at(depths, corner + (y + radius) * view.size.x);
        float row_depth = depth + dot(slope, to_nearest + vec2(0, y)), row_lit = 0.0;
        [[unroll]] for (int x = -radius; x <= radius; x++) {
            float receiver_depth = max(row_depth + slope.x * x, depth), weight = radius + 0.5 - abs(to_nearest.x + x);
            row_lit += weight * step(uintBitsToFloat(row.at[x + radius]), receiver_depth);
        }
        lit += (radius + 0.5 - abs(to_nearest.y + y)) * row_lit;
    }
    // The tent's sum has a closed form. It is taken a little low, so that full light rounds to exactly 1.
    vec2 totals = square(radius + 0.5) + 0.25 - abs(to_nearest);
    return min(lit / (0.99999 * totals.x * totals.y), 1.0);
}

// The texels of a fitted map are nearly as wide as the picture's pixels, so four of them blur enough.
float filter_bilinear(vec4 texels, vec2 fraction, float depth, vec2 slope) {
    vec4 plane = depth - dot(slope, fraction) + vec4(0.0, slope.x, slope.y, slope.x + slope.y);
    vec4 lit = step(texels, max(plane, depth));
    vec2 rows = lit.xz + (lit.yw - lit.xz) * fraction.x;
    return rows.x + (rows.y - rows.x) * fraction.y;
}

// Returns a point of Vogel's spiral, which covers the unit disc evenly. `noise` is from 0 to 1.
vec2 spiral_tap(uint tap, uint count, vec2 noise) {
    float angle = 2.39996323 * tap + 2.0 * PI * noise.x;
    return sqrt((tap + noise.y) / count) * vec2(cos(angle), sin(angle));
}

// Returns how far the texel at an `offset` from the receiver lies above the receiver's plane, in depth.
float height_above_receiver(Words depths, View view, vec2 position, vec2 offset, float depth, vec2 slope) {
    ivec2 texel = clamp_to_view(view, ivec2(floor(position + offset)));
    return uintBitsToFloat(depths.at[pixel_index(view, uvec2(texel))]) - depth - max(dot(slope, vec2(texel) + 0.5 - position), 0.0);
}

// Returns the radius, in texels, of the penumbra that a blocker at `blocker_depth` casts.
vec2 penumbra_radius(View view, vec4 clip, float blocker_depth, Receiver receiver, vec3 to_light) {
    vec4 rows[4] = view.clip_from_relative;
    float depth_rate = dot(rows[2].xyz, to_light), w_rate = dot(rows[3].xyz, to_light);
    float gap = max((blocker_depth * clip.w - clip.z) / (depth_rate - blocker_depth * w_rate), 0.0);
    // A fitted map's near plane is far beyond the scene.
    if (view.scene_diagonal > 0.0) gap = min(gap, view.scene_diagonal);
    vec2 ndc = clip.xy / clip.w;
    vec2 texels_per_unit = vec2(length(rows[0].xyz - ndc.x * rows[3].xyz), length(rows[1].xyz - ndc.y * rows[3].xyz)) * vec2(view.size) / 2.0;
    vec2 radius = texels_per_unit * (gap * receiver.light_size / max(clip.w + gap * w_rate, 1e-3 * clip.w));
    return min(radius, MAX_PENUMBRA * max(view.size.x, view.size.y));
}

// Fernando, "Percentage-Closer Soft Shadows", 2005. Returns false where the penumbra is too narrow to need it.
bool filter_penumbra(Words depths, View view, vec4 clip, vec2 slope, Receiver receiver, vec3 to_light, out float lit) {
    vec2 position = (clip.xy / clip.w * 0.5 + 0.5) * vec2(view.size);
    float depth = max(clip.z / clip.w, 0.0);
    // Each sample of a pixel is at another point, and so turns the spiral its own way.
    uvec3 bits = floatBitsToUint(receiver.position) * uvec3(0x9E3779B9u, 0x85EBCA6Bu, 0xC2B2AE35u);
    uint mixed = bits.x ^ bits.y >> 7 ^ bits.z >> 13;
    vec2 noise = unpackUnorm2x16((mixed ^ mixed >> 15) * 0x846CA68Bu);

    vec2 search = penumbra_radius(view, clip, 1.0, receiver, to_light), blockers = vec2(0.0);
    for (uint tap = 0; tap < BLOCKER_TAPS; tap++) {
        // The taps crowd at the middle, where near blockers are.
        vec2 offset = spiral_tap(tap, BLOCKER_TAPS, noise);
        offset *= dot(offset, offset) * search;
        float height = height_above_receiver(depths, view, position, offset, depth, slope);
        if (height > 0.0) blockers += vec2(height, 1.0);
    }
    if (blockers.y == 0.0) return false;
    vec2 radius = penumbra_radius(view, clip, depth + blockers.x / blockers.y, receiver, to_light);
    if (max(radius.x, radius.y) < 2.0) return false;
    lit = 0.0;
    for (uint tap = 0; tap < PENUMBRA_TAPS; tap++) {
        lit += step(height_above_receiver(depths, view, position, spiral_tap(tap, PENUMBRA_TAPS, noise) * radius, depth, slope), 0.0);
    }
    lit /= PENUMBRA_TAPS;
    return true;
}

// Returns the light's visibility by one map, with percentage-closer filtering.
float filter_shadow_map(ShadowMaps maps, uint index, bool is_sun, bool is_fitted, Receiver receiver, vec3 to_light) {
    View view = maps.views.at[index];
    // A sun's map has this row too. Saying so lets the compiler drop the perspective.
    if (is_sun) view.clip_from_relative[3] = vec4(0.0, 0.0, 0.0, 1.0);
    float texel = view.pixel_width * (is_sun ? 1.0 : shadow_clip(maps.views, index, receiver).w);
    // Rounding moves a point by a fraction of its distance from the eyes that it is measured from.
    float rounding = 2e-6 * (max_component(abs(receiver.position)) + max_component(abs(receiver.eye - view.eye)));
    receiver.position += (receiver.normal + to_light) * (((is_fitted ? FITTED_BIAS : 0.5) + maps.caster_error) * texel + rounding);
    vec4 clip = shadow_clip(maps.views, index, receiver);
    if (is_sun) clip.w = 1.0;
    if (max(abs(clip.x), abs(clip.y)) >= clip.w) return 1.0;
    vec2 position = (clip.xy / clip.w * 0.5 + 0.5) * vec2(view.size);
    // The ground may lie beyond the far plane, and must not be shaded by an empty texel.
    float depth = max(clip.z / clip.w, 0.0);
    // A plane seen edge on has no finite slope.
    vec3 normal = receiver.normal + to_light * max(0.05 - dot(receiver.normal, to_light), 0.0);
#ifndef NO_SIZED_LIGHTS
    float lit;
    if (receiver.light_size > 0.0 && filter_penumbra(maps.depths, view, clip, depth_slope(view, clip, normal), receiver, to_light, lit)) return lit;
#endif
    if (!is_fitted) return filter_tent(maps.depths, view, position, depth, depth_slope(view, clip, normal));

    vec2 corner = clamp(floor(position - 0.5), vec2(0.0), vec2(view.size - 2));
    Words top = row_at(maps.depths, pixel_index(view, uvec2(corner))), bottom = row_at(top, view.size.x);
    vec4 texels = uintBitsToFloat(uvec4(top.at[0], top.at[1], bottom.at[0], bottom.at[1]));
    // Most of a picture is far from any shadow's edge, and needs no slope.
    if (all(lessThanEqual(texels, vec4(depth)))) return 1.0;
    return filter_bilinear(texels, clamp(position - 0.5 - corner, 0.0, 1.0), depth, depth_slope(view, clip, normal));
}

// The faces are in the order +X, -X, +Y, -Y, +Z, -Z.
uint cube_face(vec3 v) {
    vec3 size = abs(v);
    uint axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    return 2 * axis + uint(v[axis] < 0.0);
}

vec3 cube_axis(uint face) {
    return vec3(equal(uvec3(face / 2), uvec3(0, 1, 2))) * (face % 2 == 0 ? 1.0 : -1.0);
}

bool is_served_by(Views cascades, uint cascade, Receiver receiver) {
    vec2 to_edge = (1.0 - abs(shadow_clip(cascades, cascade, receiver).xy)) * vec2(cascades.at[cascade].size);
    return min(to_edge.x, to_edge.y) > 2.0 * FITTED_MARGIN;
}

// Returns a light's visibility from the receiver. A sun's maps are cascades from fine to coarse,
// each of which fades into the next near its edge, unless they are fitted.
float sample_shadow_maps(ShadowMaps maps, uint entry, bool is_sun, bool is_fitted, Receiver receiver, vec3 to_light) {
    uint views = maps.maps_of_light.at[entry], first = views >> MAP_COUNT_BITS, count = bitfieldExtract(views, 0, int(MAP_COUNT_BITS));
    if (!is_sun && count == CUBE_FACES) {
        first += cube_face(-to_light);
        count = 1;
    }
    if (is_fitted) {
        uint end = first + count;
        while (is_sun && first < end && !is_served_by(maps.views, first, receiver)) first++;
        return first < end ? filter_shadow_map(maps, first, is_sun, true, receiver, to_light) : 1.0;
    }
    float lit = 0.0, remaining = 1.0;
    for (uint view = first; view < first + count && remaining > 0.0; view++) {
        float weight = 1.0;
        if (is_sun) {
            vec2 ndc = abs(shadow_clip(maps.views, view, receiver).xy);
            weight = saturate((0.99 - max(ndc.x, ndc.y)) / 0.05);
        }
        if (weight > 0.0) lit += remaining * weight * filter_shadow_map(maps, view, is_sun, false, receiver, to_light);
        remaining *= 1.0 - weight;
    }
    return lit + remaining;
}
