// Chooses levels of detail. The parameters must hold `scene`, `candidates` and `views`.

// How an instance looks from a view.
struct LodView {
    // From the instance's own space to the error that cannot be seen there.
    vec4 tolerance;
    float tolerance_per_radius;
    // No part of the instance is nearer than its own sphere.
    float min_tolerance;
};

// `precise`, since clusters that replace each other must reach the same verdict on a sphere.
float tolerance_in(LodView lod_view, vec4 sphere) {
    precise float tolerance = fma(-sphere.w, lod_view.tolerance_per_radius, affine_dot(lod_view.tolerance, sphere.xyz));
    return max(tolerance, lod_view.min_tolerance);
}

LodView lod_view_of(Instance instance, uint view) {
    vec4 rows[3] = instance.world_from_local, w = views.at[view].clip_from_relative[3];
    float per_w = candidates.lod_error * views.at[view].pixel_width;
    precise vec3 origin = vec3(rows[0].w, rows[1].w, rows[2].w) - views.at[view].eye;
    precise vec3 slope = w.x * rows[0].xyz + w.y * rows[1].xyz + w.z * rows[2].xyz;
    precise vec4 tolerance = vec4(slope, affine_dot(w, origin)) * (per_w / abs(instance.signed_scale));
    LodView lod_view = LodView(tolerance, w.w == 0.0 ? per_w : 0.0, 0.0);
    lod_view.min_tolerance = tolerance_in(lod_view, scene.geometries.at[instance.geometry].sphere);
    return lod_view;
}

// A mask or a veil may show any of its triangles, however small.
bool uses_lod(Instance instance) {
    return candidates.lod_error > 0.0 && scene.geometries.at[instance.geometry].lod_cluster_count > 0
        && scene.materials.at[instance.material].list == LIST_OPAQUE;
}

// How many of the instance's clusters, or of its details, are worth testing.
uint candidate_count(Instance instance, uint view) {
    if (!uses_lod(instance)) return scene.geometries.at[instance.geometry].cluster_count;
    LodClusters lod_clusters = scene.geometries.at[instance.geometry].lod_clusters;
    float tolerance = lod_view_of(instance, view).min_tolerance;
    uint last = 0;
    for (uint span = scene.geometries.at[instance.geometry].lod_cluster_count; span > 1; span -= span / 2) {
        if (lod_clusters.at[last + span / 2].parent_error > tolerance) last += span / 2;
    }
    return last + 1;
}

bool is_in_lod_cut(Instance instance, uint view, uint number) {
    LodCluster detail = scene.geometries.at[instance.geometry].lod_clusters.at[number];
    LodView lod_view = lod_view_of(instance, view);
    return detail.lod_error_bound <= tolerance_in(lod_view, detail.lod_sphere)
        && !(detail.parent_error <= tolerance_in(lod_view, detail.parent_sphere));
}
