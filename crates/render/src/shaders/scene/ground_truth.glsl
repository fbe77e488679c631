// The ground truth of a pixel, which its own pass or fused shading writes.
#include "common/camera.glsl"
#include "scene/shading_frame.glsl"

ARRAY(Floats, float, 4);
ARRAY(Directions, vec3, 4);

#define IS_WANTED(plane) (uint64_t(plane) != 0)

struct AovPlanes {
    // This has a row for each of a view's instances: its id and its class.
    WordPairs labels;
    // Each plane is null unless it is wanted.
    Floats depths;
    Directions normals;
    Words ids;
    Words classes;
    Directions base_colors;
};

// Snapping can cover a pixel just outside a triangle, and `position` is then on its edge. On a steep
// one that is off in depth, so this goes on along the plane to the pixel's own ray.
float depth_on_plane(View view, Triangle triangle, vec3 position, vec2 center) {
    float depth = dot(position, view.forward);
    vec3 normal = normalize_or(area_normal(triangle), vec3(0.0));
    vec3 on_ray = unproject(view, center, depth), ray = unproject(view, center, 1.0) - unproject(view, center, 0.0);
    float slope = dot(normal, ray);
    return abs(slope) > 0.002 ? depth + dot(normal, position - on_ray) / slope : depth;
}

void write_labels(AovPlanes planes, View view, uint index, uint instance) {
    if (IS_WANTED(planes.ids)) planes.ids.at[index] = planes.labels.at[instance - view.first_instance].x;
    if (IS_WANTED(planes.classes)) planes.classes.at[index] = planes.labels.at[instance - view.first_instance].y;
}

// Writes all but the base colour.
void write_geometry(AovPlanes planes, View view, uvec2 pixel, Triangle triangle, Barycentrics barycentrics) {
    uint index = pixel_index(view, pixel);
    vec3 position = position_at(triangle, barycentrics);
    // Depth comes from the triangle itself, since the rasterizer's is that of corners snapped to its grid.
    if (IS_WANTED(planes.depths)) planes.depths.at[index] = depth_on_plane(view, triangle, position, vec2(pixel) + 0.5);
    if (IS_WANTED(planes.normals)) {
        ShadingFrame frame = shading_frame_at(triangle, barycentrics, direction_to_eye(view, position));
        planes.normals.at[index] = frame.normal * frame.side;
    }
    write_labels(planes, view, index, triangle.instance_index);
}

void write_background(AovPlanes planes, uint index) {
    if (IS_WANTED(planes.depths)) planes.depths.at[index] = 0.0;
    if (IS_WANTED(planes.normals)) planes.normals.at[index] = vec3(0.0);
    if (IS_WANTED(planes.ids)) planes.ids.at[index] = 0;
    if (IS_WANTED(planes.classes)) planes.classes.at[index] = 0;
    if (IS_WANTED(planes.base_colors)) planes.base_colors.at[index] = vec3(0.0);
}
