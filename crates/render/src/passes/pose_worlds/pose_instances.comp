#version 460
// A workgroup for each world copies the scene's instances and lights, with that world's poses and
// choices, and finds the box around them.
#include "arrays.glsl"
#include "environments.glsl"
#include "scene/motion.glsl"

const uint WORLD_THREADS = 64;
layout(local_size_x = WORLD_THREADS) in;

// What one of a world's instances is made from. Columns and bodies that it lacks are NONE.
struct InstanceSource {
    vec4 body_from_local[3];
    uint instance;
    uint body;
    uint mesh_column;
    // This is the primitive of a chosen mesh that it shows, or NONE if it shows the scene's own.
    uint primitive;
};
CONSTANT_ARRAY(InstanceSources, InstanceSource, 16);

// The position, the direction and the tangent are in the frame of the body, if there is one.
struct LightSource {
    vec3 position;
    uint body;
    vec3 direction;
    float intensity;
    uint direction_column;
    uint color_column;
    uint tangent;
    uint padding;
};
CONSTANT_ARRAY(LightSources, LightSource, 16);

ARRAY(PosedInstances, Instance, 16);
ARRAY(PosedShadings, InstanceShading, 16);
ARRAY(PosedLights, Light, 16);

PARAMETERS PoseInstances {
    SceneTables scene;
    Lights lights;
    InstanceSources instance_sources;
    LightSources light_sources;
    // The geometry and the material of each primitive of each mesh to choose from.
    WordPairs primitives;
    PoseArray poses;
    PoseArray next_poses;
    WorldArray visibility;
    WorldArray scales;
    WorldArray meshes;
    WorldArray light_directions;
    WorldArray light_colors;
    WorldEnvironments environments;
    PosedInstances posed_instances;
    PosedShadings posed_shading;
    PosedLights posed_lights;
    // This is null unless motion is wanted.
    Motions next_instances;
    Aabbs bounds;
    uint instance_count;
    uint light_count;
    uint mesh_count;
    uint primitives_per_mesh;
};

shared vec3 least[WORLD_THREADS], greatest[WORLD_THREADS];

// Returns whether the body is shown. Its axes have its scale.
bool load_body(PoseArray poses, uint world, uint body, out mat4x3 world_from_body) {
    RigidPose pose;
    bool is_shown = load_pose(poses, world, body, pose);
    vec3 scale = has_column(scales, body) ? vector_at(scales, world, body, 0) : vec3(1.0);
    mat3 axes = rotation_matrix(pose.rotation);
    world_from_body = mat4x3(axes[0] * scale.x, axes[1] * scale.y, axes[2] * scale.z, pose.position);
    return is_shown && is_finite(vec4(scale, 0.0)) && !(has_column(visibility, body) && integer_at(visibility, world, body) == 0);
}

vec4[3] rows_of(mat4x3 world_from_body, vec4 body_from_local[3]) {
    mat3x4 rows = mat4(body_from_local[0], body_from_local[1], body_from_local[2], vec4(0.0, 0.0, 0.0, 1.0)) * transpose(world_from_body);
    return vec4[](rows[0], rows[1], rows[2]);
}

// This is Gershgorin's bound on the largest singular value, as the scene's own instances have.
float signed_scale_of(vec4 rows[3]) {
    mat3 transposed = mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz), gram = transposed * transpose(transposed);
    float scale = sqrt(max_component(abs(gram[0]) + abs(gram[1]) + abs(gram[2])));
    return determinant(transposed / scale) < 0.0 ? -scale : scale;
}

Instance pose_instance(uint world, InstanceSource source) {
    Instance instance = scene.instances.at[source.instance];
    bool is_shown = instance.geometry != NONE;
    uint mesh = choice_at(meshes, world, source.mesh_column, mesh_count);
    if ((mesh == NONE) != (source.primitive == NONE)) is_shown = false;
    uvec2 chosen = primitives.at[is_shown && mesh != NONE ? mesh * primitives_per_mesh + source.primitive : 0];
    if (is_shown && mesh != NONE) {
        instance.geometry = chosen.x;
        if (chosen.y != NONE) instance.material = chosen.y;
    }
    if (source.body != NONE) {
        mat4x3 world_from_body;
        is_shown = load_body(poses, world, source.body, world_from_body) && is_shown;
        instance.world_from_local = rows_of(world_from_body, source.body_from_local);
        instance.signed_scale = signed_scale_of(instance.world_from_local);
        is_shown = is_shown && instance.signed_scale != 0.0 && is_finite(vec4(instance.signed_scale));
    }
    if (!is_shown) instance.geometry = NONE;
    return instance;
}

Motion next_pose_of(uint world, InstanceSource source, Instance instance) {
    vec4 rows[3] = instance.world_from_local;
    if (source.body != NONE) {
        mat4x3 world_from_body;
        // A body whose next pose is not finite has no flow.
        if (!load_body(next_poses, world, source.body, world_from_body)) world_from_body[3] = uintBitsToFloat(uvec3(0x7FC00000));
        rows = rows_of(world_from_body, source.body_from_local);
    }
    return Motion(rows, Vertices(0ul), NONE, 0.0);
}

Light pose_light(uint world, uint index) {
    Light light = lights.at[index];
    LightSource source = light_sources.at[index];
    if (index == environments.light_row) {
        light = environment_of(environments, world).light;
        source.intensity = max_component(light.intensity);
    }
    vec3 color = vector_at(light_colors, world, source.color_column, 0);
    if (has_column(light_colors, source.color_column) && is_finite(vec4(color, 0.0))) light.intensity = max(color, 0.0) * source.intensity;
    if (source.body != NONE) {
        mat4x3 world_from_body;
        if (load_body(poses, world, source.body, world_from_body)) {
            light.position = world_from_body * vec4(source.position, 1.0);
            light.direction = normalize_or(world_from_body * vec4(source.direction, 0.0), light.direction);
            light.tangent = encode_octahedral(normalize_or(world_from_body * vec4(decode_octahedral(source.tangent), 0.0), light.direction));
        } else {
            light.intensity = vec3(0.0);
        }
    }
    vec3 direction = vector_at(light_directions, world, source.direction_column, 0);
    if (has_column(light_directions, source.direction_column) && is_finite(vec4(dot(direction, direction)))) {
        light.direction = normalize_or(direction, light.direction);
    }
    return light;
}

void main() {
    uint world = gl_WorkGroupID.x, thread = gl_LocalInvocationIndex;
    vec3 low = vec3(3e38), high = vec3(-3e38);
    for (uint i = thread; i < instance_count; i += WORLD_THREADS) {
        InstanceSource source = instance_sources.at[i];
        Instance instance = pose_instance(world, source);
        uint slot = world * instance_count + i;
        posed_instances.at[slot] = instance;
        posed_shading.at[slot] = scene.instance_shading.at[source.instance];
        if (uint64_t(next_instances) != 0) next_instances.at[slot] = next_pose_of(world, source, instance);

        GeometryPointer geometry = GeometryPointer(scene.geometries) + (instance.geometry != NONE ? instance.geometry : 0);
        if (instance.geometry == NONE || geometry.row.cluster_count == 0) continue;
        vec4 rows[3] = instance.world_from_local;
        vec3 center = relative_position(instance, vec3(0.0), geometry.row.sphere.xyz);
        vec3 reach = geometry.row.half_size * mat3(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz));
        low = min(low, center - reach);
        high = max(high, center + reach);
    }
    for (uint i = thread; i < light_count; i += WORLD_THREADS) posed_lights.at[world * light_count + i] = pose_light(world, i);

    least[thread] = low;
    greatest[thread] = high;
    barrier();
    if (thread != 0) return;
    for (uint i = 1; i < min(instance_count, WORLD_THREADS); i++) {
        low = min(low, least[i]);
        high = max(high, greatest[i]);
    }
    bounds.at[world] = Aabb(low / 2.0 + high / 2.0, max(high / 2.0 - low / 2.0, 0.0));
}
