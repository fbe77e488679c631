// Chooses levels of detail. The parameters must hold `scene`, `candidates` and `views`.

// How an instance looks from a view.
struct Sight {
    // From the instance's own space to the error that cannot be seen there.
    vec4 tolerance;
    float tolerance_per_radius;
    // No part of the instance is nearer than its own sphere.
    float least_tolerance;
};

// `precise`, since clusters that replace each other must reach the same verdict on a sphere.
float tolerance_in(Sight sight, vec4 sphere) {
    precise float tolerance = fma(-sphere.w, sight.tolerance_per_radius, affine_dot(sight.tolerance, sphere.xyz));
    return max(tolerance, sight.least_tolerance);
}

Sight sight_of(Instance instance, uint view) {
    vec4 rows[3] = instance.world_from_local, w = views.at[view].clip_from_relative[3];
    float per_w = candidates.detail_error * views.at[view].pixel_width;
    precise vec3 origin = vec3(rows[0].w, rows[1].w, rows[2].w) - views.at[view].eye;
    precise vec3 slope = w.x * rows[0].xyz + w.y * rows[1].xyz + w.z * rows[2].xyz;
    precise vec4 tolerance = vec4(slope, affine_dot(w, origin)) * (per_w / abs(instance.signed_scale));
    Sight sight = Sight(tolerance, w.w == 0.0 ? per_w : 0.0, 0.0);
    sight.least_tolerance = tolerance_in(sight, scene.geometries.at[instance.geometry].sphere);
    return sight;
}

// A mask or a veil may show any of its triangles, however small.
bool uses_details(Instance instance) {
    return candidates.detail_error > 0.0 && scene.geometries.at[instance.geometry].detail_count > 0
        && scene.materials.at[instance.material].list == LIST_OPAQUE;
}

// How many of the instance's clusters, or of its details, are worth testing.
uint candidate_count(Instance instance, uint view) {
    if (!uses_details(instance)) return scene.geometries.at[instance.geometry].cluster_count;
    Details details = scene.geometries.at[instance.geometry].details;
    float tolerance = sight_of(instance, view).least_tolerance;
    uint last = 0;
    for (uint span = scene.geometries.at[instance.geometry].detail_count; span > 1; span -= span / 2) {
        if (details.at[last + span / 2].replacement_error > tolerance) last += span / 2;
    }
    return last + 1;
}

bool is_right_detail(Instance instance, uint view, uint number) {
    Detail detail = scene.geometries.at[instance.geometry].details.at[number];
    Sight sight = sight_of(instance, view);
    return detail.own_error <= tolerance_in(sight, detail.own_sphere)
        && !(detail.replacement_error <= tolerance_in(sight, detail.replacement_sphere));
}
