// A point of a mesh, as users' shaders see it. It hides how vertices are stored.
#include "scene/surface.glsl"

struct Spot {
    vec3 position;
    // This is in the mesh's own space.
    vec3 local_position;
    // The normals are on the side that is seen.
    vec3 normal;
    vec3 to_eye;
    // This leads from tangent space to world space.
    mat3 tangents;
    // These are the first set of coordinates and its derivatives in screen space.
    vec2 uv;
    vec2 uv_per_x;
    vec2 uv_per_y;
    uint instance;

    Triangle internal_triangle;
    Barycentrics internal_barycentrics;
};

Spot spot_on(Triangle triangle, Barycentrics barycentrics, vec3 to_eye) {
    ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
    vec3 local = vec3(0.0);
    [[unroll]] for (int i = 0; i < 3; i++) {
        local += barycentrics.lambda[i] * uintBitsToFloat(triangle.geometry.row.vertices.at[triangle.indices[i]].xyz);
    }
    mat3x2 uvs = corner_uvs(triangle, TextureUse(vec4(0.0), vec2(0.0), 0, 0));
    mat2 edges = mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    return Spot(
        relative_position(triangle.instance, vec3(0.0), local), local,
        frame.normal, to_eye, tangent_frame(triangle, barycentrics, frame, SLOT_NORMAL),
        uvs * barycentrics.lambda, edges * barycentrics.ddx.yz, edges * barycentrics.ddy.yz,
        triangle.instance_index, triangle, barycentrics);
}

// The spot as it is seen from straight in front. Coverage uses it, since that must be the same in every view.
Spot spot_head_on(Triangle triangle, Barycentrics barycentrics) {
    return spot_on(triangle, barycentrics, normalize_or(area_normal(triangle), vec3(0.0, 1.0, 0.0)));
}
