#version 460
// Writes how far, in pixels, each pixel's surface has moved since the last frame.
#include "common/camera.glsl"
#include "scene/layers.glsl"
#include "scene/material.glsl"
#include "scene/reprojection.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(constant_id = 1) const bool HAS_LAYERS = false;

PARAMETERS WriteMotionVectors {
    ViewBatch views;
    // The previous cameras have this frame's jitter, so that it cancels.
    ViewBatch previous_views;
    SceneTables scene;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    SplatSurfaces splats;
    Motions motions;
    uint motion_count;
    uint vectors;
};

// What is seen through a faint layer or through glass matters more than they do.
uvec2 dominant_surface(View view, uvec2 pixel) {
    uint index = pixel_index(view, pixel);
    for (uint layer = HAS_LAYERS ? layers.heads.at[index] : 0; layer != 0; layer = layers.fragments.at[layer].next) {
        uvec2 id_depth = layers.fragments.at[layer].id_depth;
        Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
        if (is_mostly_opaque(triangle, barycentrics_at(triangle, pixel, view.size))) return id_depth;
    }
    return pixels.at[index];
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z), previous_view = view_at(previous_views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uvec2 id_depth = dominant_surface(view, pixel);

    vec2 center = vec2(pixel) + 0.5;
    vec4 now, before;
    float distance;
    SplatSurface splat = splat_surface_at(splats, pixel_index(view, pixel));
    // Even faint splats matter more than the background behind them.
    if (hides(splat, id_depth.y) || (id_depth.y == 0 && splat.depth != 0)) {
        uint index = splat.instance & ~SURFACE_IS_FAINT;
        Instance instance = scene.instances.at[index];
        id_depth.y = splat.depth;
        now = vec4(unproject(view, center, linear_depth(view, splat.depth)), 1.0);
        before = now + vec4(view.eye - previous_view.eye, 0.0);
        if (has_moved(motions, motion_count, instance, index)) before.xyz = carry_point(instance, view.eye, now.xyz, motions.at[instance.motion], previous_view.eye);
    } else if (id_depth.y != 0) {
        Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
        Barycentrics barycentrics = barycentrics_at(triangle, pixel, view.size);
        now = vec4(position_at(triangle, barycentrics), 1.0);
        before = vec4(previous_position(motions, motion_count, triangle, barycentrics, view.eye, previous_view.eye), 1.0);
    } else if (intersects_ground(view, center, distance)) {
        now = vec4(unproject(view, center, distance), 1.0);
        before = now + vec4(view.eye - previous_view.eye, 0.0);
    } else {
        now = before = vec4(unproject(view, center, 1.0), is_orthographic(view) ? 1.0 : 0.0);
    }
    vec2 vector = clamp(project(view, now) - project(previous_view, before), -HALF_MAX, HALF_MAX);
    // The root spreads depths over the range of a half float.
    store_layer(vectors, pixel, view.layer, vec4(vector, sqrt(uintBitsToFloat(id_depth.y)), 0.0));
}
