// Turns a ray's hit into a triangle and barycentric coordinates.
#include "rays/ray_scene.glsl"
#include "scene/shading_frame.glsl"

Triangle traced_triangle(RayScene scene, uint instance, uint number) {
    Triangle triangle = triangle_of(scene.tables, instance);
    triangle.indices = scene.geometries.at[triangle.instance.geometry].corners.at[number];
    Vertices vertices = triangle.geometry.row.vertices;
    [[unroll]] for (int i = 0; i < 3; i++) {
        uvec4 vertex = vertices.at[triangle.indices[i]];
        triangle.packed_normals[i] = vertex.w;
        triangle.relative[i] = relative_position(triangle.instance, scene.anchor, uintBitsToFloat(vertex.xyz));
        triangle.clip[i] = vec4(0.0);
    }
    return triangle;
}

// With no derivatives, textures are read at their finest level.
Barycentrics unfiltered_barycentrics(vec3 value) {
    return Barycentrics(value, vec3(0.0), vec3(0.0));
}

vec3 barycentric(vec2 last_two) {
    return vec3(1.0 - last_two.x - last_two.y, last_two);
}

// Textures are blurred over a square of the triangle that is `width` across.
Barycentrics ray_cone_barycentrics(Triangle triangle, vec3 value, float width) {
    vec3 first = triangle.relative[1] - triangle.relative[0], second = triangle.relative[2] - triangle.relative[0];
    float base = length(first), along = dot(first, second) / base, height = length(cross(first, second)) / base;
    if (!(height > 0.0)) return unfiltered_barycentrics(value);
    float shear = along / base;
    return Barycentrics(value, vec3(-1.0, 1.0, 0.0) * (width / base), vec3(shear - 1.0, -shear, 1.0) * (width / height));
}

// Returns how far along `normal` a ray must start in order not to hit its own triangle. The bound
// follows the magnitudes of the inputs, and so holds at any scale: van Antwerpen, "Solving
// Self-Intersection Artifacts in DirectX Raytracing", 2023.
float ray_offset(Triangle triangle, vec3 anchor, vec3 normal) {
    vec3 local = abs(uintBitsToFloat(triangle.geometry.row.vertices.at[triangle.indices[0]].xyz)), sizes;
    [[unroll]] for (int i = 0; i < 3; i++) {
        vec4 row = triangle.instance.world_from_local[i];
        sizes[i] = dot(abs(row.xyz), local) + abs(row.w - anchor[i]);
    }
    float extent = max_component(abs(triangle.relative[1] - triangle.relative[0]) + abs(triangle.relative[2] - triangle.relative[0]));
    return (dot(sizes, abs(normal)) + extent) / float(1 << 20);
}
