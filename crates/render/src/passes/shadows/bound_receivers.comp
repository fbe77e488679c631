#version 460
// Bins the points that each view shows, for each light, and bounds each bin.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_vote : require
#include "common/camera.glsl"
#include "lighting/punctual.glsl"
#include "receivers.glsl"
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 32, local_size_y = 2) in;

layout(constant_id = 0) const bool HAS_LAYERS = false;
layout(constant_id = 2) const bool HAS_SPLATS = false;

PARAMETERS BoundReceivers {
    ViewBatch views;
    WordPairs pixels;
    SplatSurfaces splats;
    Layers layers;
    Lights lights;
    Words bins;
    uint lights_per_view;
    float shadow_distance;
};

// The receivers that a thread has met since it last changed bins.
struct Run {
    uint bin;
    uint count;
    ReceiverBounds bounds;
};

// Adds the runs of the threads that are `done` to their bins, with one thread writing for each bin.
void flush(inout Run run, bool done, uint entry) {
    for (bool pending = done && run.count > 0; subgroupAny(pending);) {
        uint bin = subgroupMin(pending ? run.bin : NONE);
        bool joins = pending && run.bin == bin;
        ReceiverBounds own = run.bounds;
        float values[BIN_MAXIMA] = float[](own.box.x, own.box.y, own.box.z, own.box.w, own.depth, own.footprint);
        uint keys[BIN_MAXIMA], count = subgroupAdd(joins ? run.count : 0), first = first_bin_word(entry, bin);
        [[unroll]] for (uint i = 0; i < BIN_MAXIMA; i++) keys[i] = subgroupMax(joins ? key_of(values[i]) : 0);
        if (subgroupElect()) {
            [[unroll]] for (uint i = 0; i < BIN_MAXIMA; i++) atomicMax(bins.at[first + i], keys[i]);
            atomicAdd(bins.at[first + BIN_COUNT_WORD], count);
        }
        pending = pending && !joins;
    }
    if (done) run = Run(NONE, 0, NO_RECEIVERS);
}

// Returns the bin of the point that a pixel shows at `distance`, or NONE if the light casts no shadow there.
uint locate(View view, Light light, bool is_sun, LightFrame frame, vec2 center, float distance, out ReceiverBounds point) {
    vec3 position = unproject(view, center, distance);
    float footprint = footprint_at(view, distance), scale = 1.0;
    int octaves = (floatBitsToInt(distance) >> 22) - (floatBitsToInt(view.near) >> 22);
    uint bin = is_orthographic(view) ? 0 : clamp(octaves, 0, int(RECEIVER_BINS) - 1);
    if (is_sun) {
        if (distance > shadow_distance) bin = NONE;
    } else {
        vec3 offset = light.position - view.eye - position, to_light;
        bool is_lit = max_component(illuminance_from(light, false, offset, to_light)) > 0.0;
        position = -offset;
        frame = face_frame(cube_face(position));
        bin = is_lit ? cube_face(position) : NONE;
        scale = 1.0 / dot(position, frame.depth_axis);
    }
    vec2 place = vec2(dot(position, frame.right), dot(position, frame.down)) * scale;
    // The allowance for rounding keeps a far part of a floor from seeming lower than a near one.
    float depth = dot(position, frame.depth_axis) - footprint / 64.0;
    point = ReceiverBounds(vec4(place, -place), depth, -footprint * scale);
    return bin;
}

void add(inout Run run, uint bin, ReceiverBounds point, uint entry) {
    flush(run, bin != NONE && bin != run.bin, entry);
    if (bin != NONE) run = Run(bin, run.count + 1, merge(run.bounds, point));
}

// The dispatch's z is [view, light].
void main() {
    uint entry = gl_WorkGroupID.z, index = entry % lights_per_view;
    View view = view_at(views, entry / lights_per_view);
    if (index >= view.lights.count || index + 1 == view.headlight) return;
    Light light = lights.at[view.lights.first + index];
    bool is_sun = !HAS_OPTION(OPTION_LOCAL_LIGHTS) || index < view.lights.directional_count;
    LightFrame frame = sun_frame(view, light.direction);

    Run run = Run(NONE, 0, NO_RECEIVERS);
    for (uint row = 0; row < RECEIVER_ROWS; row++) {
        uvec2 pixel = uvec2(gl_GlobalInvocationID.x, gl_GlobalInvocationID.y * RECEIVER_ROWS + row);
        uint at = pixel_index(view, min(pixel, view.size - 1)), depth_bits = pixels.at[at].y;
        vec2 center = vec2(pixel) + 0.5;
        float distance = linear_depth(view, depth_bits);
        bool receives = is_inside(view, pixel) && (depth_bits != 0 || intersects_ground(view, center, distance));
        ReceiverBounds point;
        uint bin = locate(view, light, is_sun, frame, center, distance, point);
        add(run, receives ? bin : NONE, point, entry);

        if (HAS_SPLATS) {
            uint splat_depth = splats.at[at].mean_depth;
            bin = locate(view, light, is_sun, frame, center, linear_depth(view, splat_depth), point);
            add(run, is_inside(view, pixel) && splat_depth != 0 ? bin : NONE, point, entry);
        }
        uint number = HAS_LAYERS && is_inside(view, pixel) ? layers.heads.at[at] : 0;
        for (; number != 0; number = layers.fragments.at[number].next) {
            bin = locate(view, light, is_sun, frame, center, linear_depth(view, layers.fragments.at[number].id_depth.y), point);
            add(run, bin, point, entry);
        }
    }
    flush(run, true, entry);
}
