// For a user's pass: the visibility buffer, and the scene's meshes and materials.
#include "pyrolith/pass.glsl"
// Always, so that the names which a pass may take do not depend on the scene's materials.
#include "pyrolith/material.glsl"

Triangle triangle_seen(ivec2 pixel) {
    uint id = visibility_at(pixel).x;
    return LOAD_TRIANGLE(visible.clusters.at[id >> TRIANGLE_BITS], id, camera.view);
}

// Tells the opaque triangles of this frame apart. NONE for the background.
uint triangle_at(ivec2 pixel) {
    return has_surface(pixel) ? visibility_at(pixel).x : NONE;
}

// Tells apart the copies of meshes, with one number for each primitive. NONE for the background.
uint instance_at(ivec2 pixel) {
    return has_surface(pixel) ? triangle_seen(pixel).instance_index : NONE;
}

// Gives false, and no spot, for the background.
bool spot_at(ivec2 pixel, out Spot spot) {
    if (!has_surface(pixel)) return false;
    pixel = within_frame(pixel);
    Triangle triangle = triangle_seen(pixel);
    spot = spot_on(triangle, barycentrics_at(triangle, uvec2(pixel), camera.view.size), -ray_at(pixel));
    return true;
}

// What the spot's material makes of it.
Surface surface_at(Spot spot) {
    Triangle triangle = spot.internal_triangle;
    Barycentrics barycentrics = spot.internal_barycentrics;
    return evaluate_material(triangle, barycentrics, shading_frame_at(triangle, barycentrics, spot.to_eye), spot.to_eye);
}

#ifdef GL_VERTEX_SHADER
// A corner of one of the triangles that `scene_triangles` draws. Three in a row make one.
struct Corner {
    // For gl_Position. The triangle's front is counter-clockwise.
    vec4 clip;
    vec3 position;
    vec3 normal;
    vec2 uv;
    uint instance;
};

// Some vertices are padding: their triangle has no area, and their instance is NONE.
Corner scene_corner() {
    uint number = uint(gl_VertexIndex) / 3, corner = uint(gl_VertexIndex) % 3;
    uint id = visible.chunks.at[number / CHUNK_TRIANGLES] + number % CHUNK_TRIANGLES;
    VisibleCluster cluster;
    if (!load_cluster(visible, id, cluster)) {
        return Corner(vec4(0.0, 0.0, 0.0, 1.0), vec3(0.0), vec3(0.0, 1.0, 0.0), vec2(0.0), NONE);
    }
    if ((cluster.bits & VISIBLE_MIRRORED) != 0) corner = (3 - corner) % 3;
    Triangle triangle = LOAD_TRIANGLE(cluster, id, camera.view);
    Barycentrics barycentrics = Barycentrics(vec3(equal(uvec3(corner), uvec3(0, 1, 2))), vec3(0.0), vec3(0.0));
    Spot spot = spot_on(triangle, barycentrics, normalize_or(area_normal(triangle), vec3(0.0, 1.0, 0.0)));
    vec4 clip = corner == 0 ? triangle.clip[0] : corner == 1 ? triangle.clip[1] : triangle.clip[2];
    return Corner(clip, spot.position, spot.normal, spot.uv, spot.instance);
}
#endif
