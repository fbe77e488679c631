// What the culling passes share. A pair is an instance in a view, and a candidate is a cluster of a
// pair that has passed.
#include "scene/visibility.glsl"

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

// Returns whether a sphere may show in a view.
bool in_frustum(Views views, uint view, Instance instance, vec4 sphere) {
    vec3 center = relative_position(instance, views.at[view].eye, sphere.xyz);
    // The slack covers rounding in the centre, which grows with its distance.
    float radius = sphere.w * abs(instance.signed_scale) + 1e-6 * max_component(abs(center));
    bool inside = true;
    [[unroll]] for (int i = 0; i < 6; i++) {
        inside = inside && affine_dot(views.at[view].planes[i], center) >= -radius;
    }
    return inside;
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
