// For a user's pass: the visibility buffer, and the scene's meshes and materials.
#include "pyrolith/pass.glsl"
// This is always included, so that the names which a pass may take do not depend on the scene's materials.
#include "pyrolith/material.glsl"

Triangle visible_triangle(ivec2 pixel) {
    return load_triangle(pyrolith_frame.scene, pyrolith_frame.visible, visibility_at(pixel).x, pyrolith_frame.view);
}

// An id that tells the opaque triangles of this frame apart, or NONE for the background.
uint triangle_at(ivec2 pixel) {
    return has_surface(pixel) ? visibility_at(pixel).x : NONE;
}

// An id that tells apart each primitive of each copy of a mesh, or NONE for the background.
uint instance_at(ivec2 pixel) {
    return has_surface(pixel) ? visible_triangle(pixel).instance_index : NONE;
}

// Gives false, and no spot, for the background.
bool spot_at(ivec2 pixel, out Spot spot) {
    if (!has_surface(pixel)) return false;
    pixel = within_frame(pixel);
    Triangle triangle = visible_triangle(pixel);
    spot = spot_on(triangle, barycentrics_at(triangle, uvec2(pixel), pyrolith_frame.view.size), -ray_at(pixel));
    return true;
}

// Evaluates the spot's material.
Surface surface_at(Spot spot) {
    Triangle triangle = spot.internal_triangle;
    Barycentrics barycentrics = spot.internal_barycentrics;
    return evaluate_material(triangle, barycentrics, shading_frame_at(triangle, barycentrics, spot.to_eye), spot.to_eye);
}

#ifdef GL_VERTEX_SHADER
// A corner of one of the triangles that `scene_triangles` draws. Three in a row make one.
struct Corner {
    // The value for gl_Position. The triangle's front is counter-clockwise.
    vec4 clip;
    vec3 position;
    vec3 normal;
    vec2 uv;
    uint instance;
};

// Some vertices are padding: their triangle has no area, and their instance is NONE.
Corner scene_corner() {
    VisibleSet drawn = pyrolith_frame.drawn;
    uint number = uint(gl_VertexIndex) / 3, corner = uint(gl_VertexIndex) % 3;
    uint id = drawn.chunks.at[number / CHUNK_TRIANGLES] + number % CHUNK_TRIANGLES;
    VisibleCluster cluster;
    if (!load_cluster(drawn, id, cluster)) {
        return Corner(vec4(0.0, 0.0, 0.0, 1.0), vec3(0.0), vec3(0.0, 1.0, 0.0), vec2(0.0), NONE);
    }
    if ((cluster.bits & VISIBLE_MIRRORED) != 0) corner = (3 - corner) % 3;
    Triangle triangle = load_triangle(pyrolith_frame.scene, drawn, id, pyrolith_frame.view);
    Barycentrics barycentrics = Barycentrics(vec3(equal(uvec3(corner), uvec3(0, 1, 2))), vec3(0.0), vec3(0.0));
    Spot spot = spot_head_on(triangle, barycentrics);
    vec4 clip = corner == 0 ? triangle.clip[0] : corner == 1 ? triangle.clip[1] : triangle.clip[2];
    return Corner(clip, spot.position, spot.normal, spot.uv, spot.instance);
}
#endif
