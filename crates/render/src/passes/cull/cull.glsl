// What the culling passes share. A pair is an instance in a view, and a candidate is a cluster of a
// pair that has passed.
#include "scene/features.glsl"
#include "scene/points.glsl"

const uint CULL_GROUP = 256;

// The prefix sums that number the candidates.
struct CandidateOffsets {
    // For each workgroup of pairs, x is the number of candidates before it.
    WordQuads group_offsets;
    // For each pair, the number of candidates before it in its workgroup, and HAS_CANDIDATES.
    Words pair_offsets;
};
const uint HAS_CANDIDATES = 0x80000000;

struct CullInputs {
    SceneTables scene;
    Views views;
    CandidateOffsets offsets;
    // A bit for each geometry that is drawn with levels of detail. It is unused where `lod_error` is 0.
    Words lod_geometries;
    // Each view has this many pairs. It leaves those empty that are beyond its own instances.
    uint pairs_per_view;
    uint pair_count;
    uint is_shadow_pass;
    // The error that a level of detail may have, in pixels, or 0 for full detail.
    float lod_error;
    // A chunk has 2 to the power of this many triangles.
    uint chunk_shift;
    uint padding;
};

// Points and lines are widened on the screen, and so reach beyond their bounds.
bool is_widened(CullInputs cull, Instance instance) {
    return HAS_FEATURE(FEATURE_POINTS_AND_LINES) && (cull.scene.geometries.at[instance.geometry].flags & (IS_LINES | IS_POINTS)) != 0;
}

bool is_points(CullInputs cull, Instance instance) {
    return HAS_FEATURE(FEATURE_POINTS_AND_LINES) && (cull.scene.geometries.at[instance.geometry].flags & IS_POINTS) != 0;
}

// Returns how far the discs of the points in a sphere reach beyond it. All lengths are in the instance's space.
float point_reach(Views views, uint view, Instance instance, vec4 sphere, float point_radius) {
    float scale = max(abs(instance.signed_scale), 1e-30);
    vec4 row = views.at[view].clip_from_relative[3];
    // The farthest point reaches furthest, whichever limit holds its size.
    float w = affine_dot(row, relative_position(instance, views.at[view].eye, sphere.xyz)) + sphere.w * scale * length(row.xyz);
    float pixel_side = max(length(views.at[view].per_x), length(views.at[view].per_y)) * max(w, 0.0);
    return point_radius_pixels(views, view, point_radius * scale, w) * pixel_side / scale;
}

// Returns how far a sphere's centre is inside the nearest plane of the frustum, and the sphere's radius.
vec2 depth_in_frustum(Views views, uint view, Instance instance, vec4 sphere) {
    vec3 center = relative_position(instance, views.at[view].eye, sphere.xyz);
    // The slack covers rounding in the centre, which grows with its distance.
    float radius = sphere.w * abs(instance.signed_scale) + 1e-6 * max_component(abs(center));
    float depth = affine_dot(views.at[view].planes[0], center);
    [[unroll]] for (int i = 1; i < 6; i++) depth = min(depth, affine_dot(views.at[view].planes[i], center));
    return vec2(depth, radius);
}

// Returns whether a sphere may show in a view.
bool in_frustum(Views views, uint view, Instance instance, vec4 sphere) {
    vec2 depth_radius = depth_in_frustum(views, view, instance, sphere);
    return depth_radius.x >= -depth_radius.y;
}

// Returns whether a sphere falls between two rows or two columns of pixel centres.
bool misses_centers(Views views, uint view, Instance instance, vec4 sphere) {
    vec4 rows[4] = views.at[view].clip_from_relative;
    vec3 center = relative_position(instance, views.at[view].eye, sphere.xyz);
    float radius = sphere.w * abs(instance.signed_scale) + 1e-6 * max_component(abs(center));
    float w = affine_dot(rows[3], center), nearest_w = w - radius * length(rows[3].xyz);
    if (!(2.0 * radius < views.at[view].pixel_width * nearest_w)) return false;
    vec2 middle = vec2(affine_dot(rows[0], center), affine_dot(rows[1], center)) / w, half_size = vec2(views.at[view].size) / 2.0;
    vec2 slopes = vec2(length(rows[0].xyz - middle.x * rows[3].xyz), length(rows[1].xyz - middle.y * rows[3].xyz));
    // The slack covers the snapping of vertices.
    vec2 extent = radius * slopes / nearest_w * half_size + 1.0 / 128.0;
    return any(greaterThan(0.5 - abs(fract(middle * half_size + half_size + 0.5) - 0.5), extent));
}

// Returns whether a sphere lies in the part of a shadow map that a finer map stands in for.
bool is_in_hole(Views views, uint view, Instance instance, vec4 sphere) {
    vec4 hole = views.at[view].hole;
    if (hole.z <= hole.x) return false;
    vec3 center = relative_position(instance, views.at[view].eye, sphere.xyz);
    vec4 x = views.at[view].clip_from_relative[0], y = views.at[view].clip_from_relative[1];
    vec2 middle = vec2(affine_dot(x, center), affine_dot(y, center));
    vec2 extent = sphere.w * abs(instance.signed_scale) * vec2(length(x.xyz), length(y.xyz));
    return all(greaterThan(middle - extent, hole.xy)) && all(lessThan(middle + extent, hole.zw));
}
