#version 460
// Writes the ground truth of the nearest surface in each pixel.
#include "common/camera.glsl"
#include "scene/layers.glsl"
#include "scene/motion.glsl"
#include "scene/surface.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(constant_id = 1) const bool WANTS_BASE_COLOR = false;

ARRAY(Floats, float, 4);
ARRAY(Flows, vec2, 8);
ARRAY(Directions, vec3, 4);

PARAMETERS WriteAovs {
    ViewBatch views;
    ViewBatch next_views;
    SceneTables scene;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    // These have a row for each instance: its id and class, and its next pose.
    WordPairs labels;
    Motions next;
    // Each plane is null unless it is wanted.
    Floats depths;
    Directions normals;
    Words ids;
    Words classes;
    Directions base_colors;
    Flows flows;
};

#define IS_WANTED(plane) (uint64_t(plane) != 0)

// The flow is not a number where the point goes behind the camera.
vec2 optical_flow(View view, View next_view, Triangle triangle, Barycentrics barycentrics) {
    Motion motion = next.at[triangle.instance_index];
    Vertices vertices = uint64_t(motion.vertices) != 0 ? motion.vertices : triangle.geometry.row.vertices;
    Instance moved = triangle.instance;
    moved.world_from_local = motion.world_from_local;
    mat3 corners;
    [[unroll]] for (int i = 0; i < 3; i++) {
        corners[i] = relative_position(moved, next_view.eye, uintBitsToFloat(vertices.at[triangle.indices[i]].xyz));
    }
    vec4 there = vec4(corners * barycentrics.lambda, 1.0);
    if (dot(next_view.clip_from_relative[3], there) <= 0.0) return uintBitsToFloat(uvec2(0x7FC00000));
    return project(next_view, there) - project(view, vec4(position_at(triangle, barycentrics), 1.0));
}

// Snapping can cover a pixel just outside a triangle, and `position` is then on its edge. On a steep
// one that is off in depth, so this goes on along the plane to the pixel's own ray.
float depth_on_plane(View view, Triangle triangle, vec3 position, vec2 center) {
    float depth = dot(position, view.forward);
    vec3 normal = normalize_or(area_normal(triangle), vec3(0.0));
    vec3 on_ray = unproject(view, center, depth), ray = unproject(view, center, 1.0) - unproject(view, center, 0.0);
    float slope = dot(normal, ray);
    return abs(slope) > 0.002 ? depth + dot(normal, position - on_ray) / slope : depth;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uint index = pixel_index(view, pixel);
    uvec2 id_depth = nearest_surface(pixels, layers, index), label = uvec2(0);
    float depth = 0.0;
    vec3 normal = vec3(0.0), color = vec3(0.0);
    vec2 flow = vec2(0.0);
    if (id_depth.y != 0) {
        Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
        // Depth comes from the triangle itself, since the rasterizer's is that of corners snapped to its grid.
        Barycentrics barycentrics = barycentrics_at(triangle, pixel, view.size);
        vec3 position = position_at(triangle, barycentrics), to_eye = direction_to_eye(view, position);
        ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
        depth = depth_on_plane(view, triangle, position, vec2(pixel) + 0.5);
        normal = frame.normal * frame.side;
        label = labels.at[triangle.instance_index];
        if (WANTS_BASE_COLOR) color = evaluate_material(triangle, barycentrics, frame, to_eye).base_color;
        if (IS_WANTED(flows)) flow = optical_flow(view, view_at(next_views, view.layer), triangle, barycentrics);
    }
    if (IS_WANTED(depths)) depths.at[index] = depth;
    if (IS_WANTED(normals)) normals.at[index] = normal;
    if (IS_WANTED(ids)) ids.at[index] = label.x;
    if (IS_WANTED(classes)) classes.at[index] = label.y;
    if (WANTS_BASE_COLOR) base_colors.at[index] = color;
    if (IS_WANTED(flows)) flows.at[index] = flow;
}
