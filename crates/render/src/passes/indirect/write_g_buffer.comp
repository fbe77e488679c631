#version 460
// Fills the G-buffer, for the opaque surfaces and the ground or for the nearest layer.
#include "common/color.glsl"
#include "g_buffer.glsl"
#include "lighting/ambient.glsl"
#include "rays/hit.glsl"
#include "rays/surface_bsdf.glsl"
#include "scene/layers.glsl"
#include "scene/reprojection.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(constant_id = 2) const uint SUBJECT = SUBJECT_OPAQUE;
layout(constant_id = 3) const bool HAS_MOTION = false;

PARAMETERS WriteGBuffer {
    ViewBatch views;
    ViewBatch previous_views;
    SceneTables scene;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    Motions motions;
    GBuffer g_buffer;
    // Each is the way to the last frame's pixel in two half floats, and the bits of the distance there.
    WordPairs reprojection;
    vec3 anchor;
    uint motion_count;
    // A dielectric that is rougher than this is matte.
    float max_glossy_roughness;
    uint padding;
};

// Unlit layers, and the holes in a blended cut-out, do not count.
uvec2 nearest_layer(View view, uvec2 pixel) {
    uvec2 faint = uvec2(0);
    for (uint layer = layers.heads.at[pixel_index(view, pixel)]; layer != 0; layer = layers.fragments.at[layer].next) {
        uvec2 id_depth = layers.fragments.at[layer].id_depth;
        Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
        if (USES_FEATURE(triangle, FEATURE_UNLIT)) continue;
        if (coverage(triangle, barycentrics_at(triangle, pixel, view.size)) > MIN_TRACED_COVERAGE) return id_depth;
        if (faint.y == 0) faint = id_depth;
    }
    return faint;
}

void write(View view, uvec2 pixel, GSurface surface, vec3 origin, vec3 face_normal, uint flags, vec3 now, vec3 before) {
    uint index = pixel_index(view, pixel);
    g_buffer.surfaces.at[index] = pack_surface(surface);
    g_buffer.origins.at[index] = uvec4(floatBitsToUint(origin), encode_octahedral(face_normal) & ~(ORIGIN_GLASS | ORIGIN_TRANSLUCENCY) | flags);
    if (!HAS_MOTION) return;
    View previous_view = view_at(previous_views, view.layer);
    vec2 way = clamp(project(previous_view, vec4(before, 1.0)) - project(view, vec4(now, 1.0)), -HALF_MAX, HALF_MAX);
    reprojection.at[index] = uvec2(packHalf2x16(way), floatBitsToUint(dot(before, previous_view.forward)));
}

void write_triangle(View view, uvec2 pixel, uint id, vec3 previous_eye) {
    Triangle triangle = load_triangle(scene, visible, id, view);
    Barycentrics barycentrics = barycentrics_at(triangle, pixel, view.size);
    vec3 position = position_at(triangle, barycentrics), to_eye = direction_to_eye(view, position);
    ShadingFrame frame = shading_frame_at(triangle, barycentrics, to_eye);
    Surface s = evaluate_material(triangle, barycentrics, frame, to_eye);

    vec3 normal = traces_clearcoat(s) ? s.clearcoat_normal : s.metallic > 0.5 ? reflecting_normal(s, to_eye) : s.normal;
    float roughness = traces_clearcoat(s) ? s.clearcoat_roughness : s.roughness, depth = dot(position, view.forward);
    bool is_glass = SUBJECT == SUBJECT_LAYERS && is_traced_glass(s, coverage(triangle, barycentrics));
    bool is_matte = !is_glass && roughness > max_glossy_roughness && s.metallic < 0.25 && max_component(s.f0) < 0.25;
    uint code = s.is_unlit ? CODE_NOTHING : is_matte ? CODE_MATTE : uint(round(roughness * MAX_ROUGHNESS_CODE));

    // Snapping can show a point just behind another surface. The way to the eye is clear, so rays start along it.
    float rounding = ray_offset(triangle, anchor, frame.face_normal) + 1e-6 * max_component(abs(position) + abs(view.eye - anchor));
    vec3 origin = position + frame.face_normal * rounding + to_eye * (0.25 * footprint_at(view, depth));
    vec3 before = HAS_MOTION ? previous_position(motions, motion_count, triangle, barycentrics, view.eye, previous_eye) : position;
    uint flags = is_glass ? ORIGIN_GLASS : 0;
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) {
        float behind = s.diffuse_transmission * luminance(s.diffuse_transmission_color);
        flags |= uint(round(ORIGIN_TRANSLUCENCY * behind / max(behind + (1.0 - s.diffuse_transmission) * luminance(s.base_color), 1e-9)));
    }
    write(view, pixel, GSurface(depth, ensure_valid_reflection(normal, frame.face_normal, to_eye), code), origin, frame.face_normal, flags, position, before);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uvec2 id_depth = SUBJECT == SUBJECT_LAYERS ? nearest_layer(view, pixel) : pixels.at[pixel_index(view, pixel)];
    vec3 previous_eye = view_at(previous_views, view.layer).eye;
    const vec3 up = vec3(0.0, 1.0, 0.0);
    float distance;
    if (SUBJECT != SUBJECT_GROUND && id_depth.y != 0) {
        write_triangle(view, pixel, id_depth.x, previous_eye);
    } else if (SUBJECT != SUBJECT_LAYERS && id_depth.y == 0 && intersects_ground(view, vec2(pixel) + 0.5, distance)) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, distance);
        // A model stands on the ground, so rays must start just below it.
        vec3 origin = position - up * (1e-6 * max_component(abs(position) + abs(view.eye - anchor)));
        write(view, pixel, GSurface(distance, up, CODE_GROUND), origin, up, 0, position, position + (view.eye - previous_eye));
    } else {
        write(view, pixel, GSurface(0.0, up, CODE_NOTHING), vec3(0.0), up, 0, view.forward, view.forward);
    }
}
