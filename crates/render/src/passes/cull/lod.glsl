// Chooses the cut through an instance's hierarchy of clusters.
#include "cull.glsl"

// How much error a view tolerates in an instance.
struct LodView {
    // This affine function maps a point in the instance's own space to the error that cannot be seen there.
    vec4 tolerance;
    float tolerance_per_radius;
    // No part of the instance is nearer than its own sphere.
    float min_tolerance;
};

// The result is `precise`, since clusters that replace each other must reach the same verdict on a sphere.
float tolerance_in(LodView lod_view, vec4 sphere) {
    precise float tolerance = fma(-sphere.w, lod_view.tolerance_per_radius, affine_dot(lod_view.tolerance, sphere.xyz));
    return max(tolerance, lod_view.min_tolerance);
}

LodView lod_view_of(CullInputs cull, Instance instance, uint view) {
    vec4 rows[3] = instance.world_from_local, w = cull.views.at[view].clip_from_relative[3];
    float per_w = cull.lod_error * cull.views.at[view].pixel_width;
    precise vec3 origin = vec3(rows[0].w, rows[1].w, rows[2].w) - cull.views.at[view].eye;
    precise vec3 slope = w.x * rows[0].xyz + w.y * rows[1].xyz + w.z * rows[2].xyz;
    precise vec4 tolerance = vec4(slope, affine_dot(w, origin)) * (per_w / abs(instance.signed_scale));
    LodView lod_view = LodView(tolerance, w.w == 0.0 ? per_w : 0.0, 0.0);
    lod_view.min_tolerance = tolerance_in(lod_view, cull.scene.geometries.at[instance.geometry].sphere);
    return lod_view;
}

// A masked or blended mesh keeps full detail, since any of its triangles may show, however small.
bool uses_lod(CullInputs cull, Instance instance) {
    if (cull.lod_error == 0.0) return false;
    // A posed geometry has no levels, and its slot may lie beyond the bits.
    bool has_levels = cull.scene.geometries.at[instance.geometry].lod_cluster_count != 0;
    uint word = cull.lod_geometries.at[has_levels ? instance.geometry / 32 : 0];
    uint list = cull.scene.materials.at[instance.material].list;
    return has_levels && (word & (1u << (instance.geometry % 32))) != 0 && list == LIST_OPAQUE;
}

// How many of the instance's clusters are worth testing.
uint candidate_count(CullInputs cull, Instance instance, uint view) {
    Geometries geometries = cull.scene.geometries;
    if (!uses_lod(cull, instance)) return geometries.at[instance.geometry].cluster_count;
    LodClusters clusters = geometries.at[instance.geometry].lod_clusters;
    float tolerance = lod_view_of(cull, instance, view).min_tolerance;
    uint last = 0;
    for (uint span = geometries.at[instance.geometry].lod_cluster_count; span > 1; span -= span / 2) {
        if (clusters.at[last + span / 2].parent_error > tolerance) last += span / 2;
    }
    return last + 1;
}

bool is_in_lod_cut(CullInputs cull, Instance instance, uint view, uint number) {
    LodCluster cluster = cull.scene.geometries.at[instance.geometry].lod_clusters.at[number];
    LodView lod_view = lod_view_of(cull, instance, view);
    return cluster.error <= tolerance_in(lod_view, cluster.sphere)
        && !(cluster.parent_error <= tolerance_in(lod_view, cluster.parent_sphere));
}
