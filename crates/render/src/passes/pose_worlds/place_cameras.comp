#version 460
// One thread for each camera of each world writes its view, as `View::new` does on the CPU.
#include "arrays.glsl"
#include "environments.glsl"

layout(local_size_x = 32) in;

// The frame that a camera's poses are in. It is relative to the body, if there is one.
struct CameraMount {
    vec3 position;
    uint body;
    vec4 rotation;
};
CONSTANT_ARRAY(CameraMounts, CameraMount, 16);

ARRAY(PlacedViews, View, 16);
ARRAY(PlacedLights, Light, 16);

PARAMETERS PlaceCameras {
    // This has all that the views have in common, and the first world's ranges.
    View example;
    PoseArray cameras;
    PoseArray bodies;
    WorldArray intrinsics;
    WorldEnvironments environments;
    CameraMounts mounts;
    Aabbs bounds;
    PlacedViews placed;
    // With a headlight, each view has a copy of its world's lights.
    Lights world_lights;
    PlacedLights view_lights;
    Aabb ranged_light_bounds;
    vec2 jitter;
    // The views' size, over the size that the intrinsics are for.
    vec2 lens_scale;
    // The place of the batch's first view among the views of its world.
    uint first_camera;
    uint view_count;
    uint cameras_per_world;
    // The height of the ground, if `example` is above one.
    float ground;
};

vec2 depth_range_of(Aabb box, View view) {
    return dot(box.center - view.eye, view.forward) + vec2(-1.0, 1.0) * dot(box.half_size, abs(view.forward));
}

bool load_camera(uint world, uint camera, out RigidPose pose) {
    CameraMount mount = mounts.at[camera];
    RigidPose body;
    bool has_body = load_pose(bodies, world, mount.body, body), is_valid = load_pose(cameras, world, camera, pose);
    pose = compose(RigidPose(mount.position, mount.rotation), pose);
    if (mount.body != NONE) pose = compose(body, pose);
    return is_valid && (has_body || mount.body == NONE) && is_finite(vec4(pose.position, 0.0));
}

// `pixel` is the size of a pixel at a distance of 1, and `axis` is the principal point.
void aim(inout View view, RigidPose pose, vec2 pixel, vec2 axis) {
    mat3 axes = rotation_matrix(pose.rotation);
    vec2 half_size = vec2(view.size) / 2.0, corner = jitter - axis, shift = (corner + half_size) / half_size;
    vec4 w = vec4(-axes[2], 0.0), z = (vec4(0.0, 0.0, 0.0, view.near) - w * (view.near / view.far)) / (1.0 - view.near / view.far);
    vec4 x = vec4(axes[0], 0.0) / (half_size.x * pixel.x) - shift.x * w;
    vec4 y = vec4(-axes[1], 0.0) / (half_size.y * pixel.y) - shift.y * w;
    view.clip_from_relative = vec4[](x, y, z, w);
    view.planes = vec4[](w + x, w - x, w + y, w - y, w - vec4(0.0, 0.0, 0.0, view.near), vec4(-w.xyz, min(view.far, 3e38)));
    [[unroll]] for (int i = 0; i < 4; i++) view.planes[i] /= length(view.planes[i].xyz);
    view.eye = pose.position;
    view.forward = w.xyz;
    view.pixel_width = min(pixel.x, pixel.y);
    view.per_x = axes[0] * pixel.x;
    view.per_y = -axes[1] * pixel.y;
    view.to_corner = view.per_x * corner.x + view.per_y * corner.y;
}

void carry_headlight(inout View view, uint world) {
    view.lights.first = view.layer * example.lights.count;
    for (uint i = 0; i < example.lights.count; i++) {
        Light light = world_lights.at[world * example.lights.count + min(i, example.lights.count - 1)];
        if (i + 1 == view.headlight) {
            light.position = view.eye;
            light.direction = view.forward;
        }
        view_lights.at[view.lights.first + i] = light;
    }
}

void main() {
    uint layer = gl_GlobalInvocationID.x;
    if (layer >= view_count) return;
    uint world = (first_camera + layer) / cameras_per_world, camera = (first_camera + layer) % cameras_per_world;
    View view = example;
    view.layer = layer;
    view.first_pixel = layer * view.size.x * view.size.y;
    view.first_instance = world * view.instance_count;
    view.lights.first = world * view.lights.count;
    view.environment = environment_of(environments, world).maps;

    RigidPose pose;
    bool is_valid = load_camera(world, camera, pose);
    vec2 pixel = vec2(view.pixel_width), axis = vec2(view.size) / 2.0;
    vec4 lens = vec4(vector_at(intrinsics, world, camera, 0), float_at(intrinsics, world, camera, 3));
    if (has_column(intrinsics, camera)) {
        is_valid = is_valid && is_finite(lens) && min(lens.x, lens.y) > 1e-6;
        pixel = 1.0 / (lens.xy * lens_scale);
        axis = (lens.zw + 0.5) * lens_scale;
    }
    if (is_valid) {
        aim(view, pose, pixel, axis);
        if (view.height_above_ground > 0.0) view.height_above_ground = view.eye.y - ground;
        vec2 lit = depth_range_of(ranged_light_bounds, view);
        view.light_slices = vec2(max(lit.x, 0.0), max(lit.y - max(lit.x, 0.0), 1e-37));
        view.depth_range = depth_range_of(bounds.at[world], view);
        view.scene_diagonal = 2.0 * length(bounds.at[world].half_size);
    } else {
        // The view is blank, and no point is in front of it.
        view.instance_count = 0;
        view.environment.brightness = 0.0;
        view.height_above_ground = 0.0;
        view.clip_from_relative[3] = vec4(0.0);
    }
    if (view.headlight != 0) carry_headlight(view, world);
    placed.at[layer] = view;
}
