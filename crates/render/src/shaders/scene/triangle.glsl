// Loads a triangle from its id, and finds a pixel's barycentric coordinates on it.
#include "scene/features.glsl"
#include "scene/visibility.glsl"

// A triangle, with the rows of the tables that describe it.
struct Triangle {
    Instance instance;
    uint instance_index;
    GeometryPointer geometry;
    MaterialPointer material;
    InstanceShadingPointer shading;
    // The indices of its corners in the geometry's attributes.
    uvec3 indices;
    uvec3 packed_normals;
    vec3 relative[3];
    vec4 clip[3];
};

// A triangle of an instance, with no corners yet.
Triangle triangle_of(SceneTables scene, uint instance_index) {
    Triangle triangle;
    triangle.instance = scene.instances.at[instance_index];
    triangle.instance_index = instance_index;
    triangle.geometry = GeometryPointer(scene.geometries) + triangle.instance.geometry;
    triangle.material = MaterialPointer(scene.materials) + triangle.instance.material;
    triangle.shading = InstanceShadingPointer(scene.instance_shading) + instance_index;
    return triangle;
}

// Makes half of a line (a, a, b) one pixel wide, as glTF asks. The other half runs the other way, so
// both get the same corners, bit for bit, along the diagonal that they share. A point is widened too,
// so that it has barycentric coordinates, but the rasterizers draw its sprite.
void expand_to_quad(inout vec4 clip[3], bool is_second, vec2 view_size) {
    precise vec2 run = (clip[2].xy * clip[0].w - clip[0].xy * clip[2].w) * view_size;
    vec2 along = normalize_or(vec3(run, 0.0), vec3(is_second ? -1.0 : 1.0, 0.0, 0.0)).xy;
    vec2 across = vec2(-along.y, along.x);
    vec2 offsets[3] = vec2[](across - along, -across - along, along - across);
    [[unroll]] for (int i = 0; i < 3; i++) {
        precise vec2 corner = clip[i].xy + offsets[i] / view_size * clip[i].w;
        clip[i].xy = corner;
    }
}

Triangle load_triangle(SceneTables scene, VisibleCluster cluster, uint id, vec3 eye, vec4 clip_from_relative[4], uvec2 view_size) {
    Triangle triangle = triangle_of(scene, cluster.instance);
    uvec3 corners = corner_indices(cluster, id);
    triangle.indices = cluster.first_vertex + corners;
    [[unroll]] for (int i = 0; i < 3; i++) {
        uvec4 vertex = cluster.vertices.at[corners[i]];
        triangle.packed_normals[i] = vertex.w;
        triangle.relative[i] = relative_position(triangle.instance, eye, uintBitsToFloat(vertex.xyz));
        triangle.clip[i] = clip_position(clip_from_relative, triangle.relative[i]);
    }
    if (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && (cluster.bits & (VISIBLE_LINES | VISIBLE_POINTS)) != 0) {
        expand_to_quad(triangle.clip, (id & 1u) != 0, vec2(view_size));
    }
    return triangle;
}

// Loads the triangle that a pixel of `view` shows.
Triangle load_triangle(SceneTables scene, VisibleSet visible, uint id, View view) {
    return load_triangle(scene, cluster_of(visible, id), id, view.eye, view.clip_from_relative, view.size);
}

// Loads a triangle in its cluster's view. The rasterizers use this, since their threads differ in view.
Triangle load_triangle(SceneTables scene, Views views, VisibleCluster cluster, uint id) {
    uint view = cluster.view;
    return load_triangle(scene, cluster, id, views.at[view].eye, views.at[view].clip_from_relative, views.at[view].size);
}

// Perspective-correct barycentric coordinates, and their derivatives in screen space.
struct Barycentrics {
    vec3 lambda;
    vec3 ddx;
    vec3 ddy;
};

// The method is homogeneous, so corners may be behind the eye: Olano and Greer, "Triangle Scan Conversion
// using 2D Homogeneous Coordinates", 1997. Measuring from the pixel avoids cancellation.
Barycentrics barycentrics_at(Triangle triangle, uvec2 pixel, uvec2 view_size) {
    vec2 ndc_per_pixel = 2.0 / vec2(view_size);
    vec2 ndc = (vec2(pixel) + 0.5) * ndc_per_pixel - 1.0;
    vec3 w = vec3(triangle.clip[0].w, triangle.clip[1].w, triangle.clip[2].w);
    vec3 x = vec3(triangle.clip[0].x, triangle.clip[1].x, triangle.clip[2].x) - ndc.x * w;
    vec3 y = vec3(triangle.clip[0].y, triangle.clip[1].y, triangle.clip[2].y) - ndc.y * w;
    vec3 areas = cross(x, y);
    vec3 ddx = cross(y, w) * ndc_per_pixel.x;
    vec3 ddy = cross(w, x) * ndc_per_pixel.y;

    float total = areas.x + areas.y + areas.z;
    float scale = abs(total) > 1e-37 ? 1.0 / total : 0.0;
    // Snapping can cover a pixel just outside a sliver, where the coordinates run wild.
    vec3 lambda = max(areas * scale, 1e-20);
    lambda /= lambda.x + lambda.y + lambda.z;
    return Barycentrics(
        lambda,
        (ddx - lambda * (ddx.x + ddx.y + ddx.z)) * scale,
        (ddy - lambda * (ddy.x + ddy.y + ddy.z)) * scale);
}

vec3 position_at(Triangle triangle, Barycentrics barycentrics) {
    return mat3(triangle.relative[0], triangle.relative[1], triangle.relative[2]) * barycentrics.lambda;
}
