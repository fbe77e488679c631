#version 460
// Writes the ground truth of the nearest surface in each pixel.
#include "scene/ground_truth.glsl"
#include "scene/layers.glsl"
#include "scene/motion.glsl"
#include "scene/splats.glsl"
#include "scene/surface.glsl"

layout(local_size_x = 16, local_size_y = 8) in;
layout(constant_id = 1) const bool WANTS_BASE_COLOR = false;

ARRAY(Flows, vec2, 8);

PARAMETERS WriteAovs {
    ViewBatch views;
    ViewBatch next_views;
    SceneTables scene;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    SplatSurfaces splats;
    AovPlanes planes;
    // This has the next pose of each instance. Both are null unless the flow is wanted.
    Motions next;
    Flows flows;
};

// `here` and `there` are a point now and in the next frame. Its flow is not a number if it goes behind the camera.
vec2 flow_between(View view, vec3 here, View next_view, vec3 there) {
    if (dot(next_view.clip_from_relative[3], vec4(there, 1.0)) <= 0.0) return uintBitsToFloat(uvec2(0x7FC00000));
    return project(next_view, vec4(there, 1.0)) - project(view, vec4(here, 1.0));
}

vec2 optical_flow(View view, View next_view, Triangle triangle, Barycentrics barycentrics) {
    Motion motion = next.at[triangle.instance_index];
    Vertices vertices = uint64_t(motion.vertices) != 0 ? motion.vertices : triangle.geometry.row.vertices;
    Instance moved = triangle.instance;
    moved.world_from_local = motion.world_from_local;
    mat3 corners;
    [[unroll]] for (int i = 0; i < 3; i++) {
        corners[i] = relative_position(moved, next_view.eye, uintBitsToFloat(vertices.at[triangle.indices[i]].xyz));
    }
    return flow_between(view, position_at(triangle, barycentrics), next_view, corners * barycentrics.lambda);
}

void write_splat(View view, uvec2 pixel, SplatSurface surface) {
    uint index = pixel_index(view, pixel);
    float depth = linear_depth(view, surface.depth);
    if (IS_WANTED(planes.depths)) planes.depths.at[index] = depth;
    if (IS_WANTED(planes.normals)) planes.normals.at[index] = decode_octahedral(surface.normal);
    write_labels(planes, view, index, surface.instance);
    if (WANTS_BASE_COLOR) planes.base_colors.at[index] = linear_from_srgb(unpackUnorm4x8(surface.color).rgb);
    if (IS_WANTED(flows)) {
        View next_view = view_at(next_views, view.layer);
        vec3 here = unproject(view, vec2(pixel) + 0.5, depth);
        vec3 there = carry_point(scene.instances.at[surface.instance], view.eye, here, next.at[surface.instance], next_view.eye);
        flows.at[index] = flow_between(view, here, next_view, there);
    }
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uint index = pixel_index(view, pixel);
    uvec2 id_depth = nearest_surface(pixels, layers, index);
    SplatSurface splat = splat_surface_at(splats, index);
    if (hides(splat, id_depth.y)) {
        write_splat(view, pixel, splat);
        return;
    }
    if (id_depth.y == 0) {
        write_background(planes, index);
        if (IS_WANTED(flows)) flows.at[index] = vec2(0.0);
        return;
    }
    Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
    Barycentrics barycentrics = barycentrics_at(triangle, pixel, view.size);
    write_geometry(planes, view, pixel, triangle, barycentrics);
    if (WANTS_BASE_COLOR) {
        vec3 to_eye = direction_to_eye(view, position_at(triangle, barycentrics));
        ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
        planes.base_colors.at[index] = evaluate_material(triangle, barycentrics, frame, to_eye).base_color;
    }
    if (IS_WANTED(flows)) flows.at[index] = optical_flow(view, view_at(next_views, view.layer), triangle, barycentrics);
}
