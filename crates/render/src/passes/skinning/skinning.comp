#version 460
// A workgroup for each cluster: it morphs and skins the vertices, and finds their new sphere.
#include "pose.glsl"

layout(local_size_x = DEFORM_GROUP) in;

PARAMETERS Deform {
    Poses poses;
    Joints joints;
    Morphs morphs;
    uint pose_count;
    uint group_count;
};

shared vec3 least[DEFORM_GROUP], most[DEFORM_GROUP];

vec3 displacement(Displacements values, uint vertex) {
    return uint64_t(values) != 0 ? values.at[vertex] : vec3(0.0);
}

// The columns of the result are the rows of the transform.
mat3x4 skin_rows(Pose pose, uint vertex) {
    mat3x4 rows = mat3x4(0.0);
    for (uint i = 0; i < pose.influence_count; i++) {
        Influence influence = pose.influences.at[vertex * pose.influence_count + i];
        vec4 joint[3] = joints.at[pose.first_joint + min(influence.joint, pose.joint_count - 1)].local_from_bind;
        rows += mat3x4(joint[0], joint[1], joint[2]) * influence.weight;
    }
    return rows;
}

ARRAY(PosedUvs, vec2, 8);

void morph_color(Pose pose, uint vertex) {
    uvec2 bits = pose.rest.colors.at[vertex];
    vec4 color = vec4(unpackUnorm2x16(bits.x), unpackUnorm2x16(bits.y));
    for (uint i = 0; i < pose.morph_count; i++) {
        Morph morph = morphs.at[pose.first_morph + i];
        if (uint64_t(morph.colors) != 0) color += morph.weight * morph.colors.at[vertex];
    }
    WordPairs(pose.posed.colors).at[vertex] = uvec2(packUnorm2x16(color.rg), packUnorm2x16(color.ba));
}

void morph_uvs(Pose pose, uint vertex) {
    for (uint set = 0; set < pose.rest.uv_set_count; set++) {
        uint index = set * pose.rest.vertex_count + vertex;
        vec2 uv = pose.rest.uvs.at[index];
        for (uint i = 0; i < pose.morph_count; i++) {
            Morph morph = morphs.at[pose.first_morph + i];
            if (uint64_t(morph.uvs) != 0) uv += morph.weight * morph.uvs.at[vertex * pose.rest.uv_set_count + set];
        }
        PosedUvs(pose.posed.uvs).at[index] = uv;
    }
}

// Returns the vertex's new position.
vec3 deform(Pose pose, uint vertex) {
    bool has_tangent = (pose.rest.flags & HAS_TANGENTS) != 0;
    uvec4 rest = pose.rest.vertices.at[vertex];
    uint rest_tangent = has_tangent ? pose.rest.tangents.at[vertex] : 0;
    vec3 position = uintBitsToFloat(rest.xyz), normal = decode_octahedral(rest.w), tangent = decode_octahedral(rest_tangent);
    for (uint i = 0; i < pose.morph_count; i++) {
        Morph morph = morphs.at[pose.first_morph + i];
        position += morph.weight * displacement(morph.positions, vertex);
        normal += morph.weight * displacement(morph.normals, vertex);
        tangent += morph.weight * displacement(morph.tangents, vertex);
    }
    if (pose.joint_count > 0) {
        mat3x4 rows = skin_rows(pose, vertex);
        mat3 m = transpose(mat3(rows));
        position = vec4(position, 1.0) * rows;
        normal = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal * (determinant(m) < 0.0 ? -1.0 : 1.0);
        tangent = m * tangent;
    }
    WordQuads vertices = WordQuads(pose.posed.vertices);
    pose.previous_vertices.at[vertex] = vertices.at[vertex];
    vertices.at[vertex] = uvec4(floatBitsToUint(position), encode_octahedral(normal));
    if (has_tangent) Words(pose.posed.tangents).at[vertex] = encode_octahedral(tangent) & ~1u | rest_tangent & 1u;
    if (uint64_t(pose.posed.colors) != uint64_t(pose.rest.colors)) morph_color(pose, vertex);
    if (uint64_t(pose.posed.uvs) != uint64_t(pose.rest.uvs)) morph_uvs(pose, vertex);
    return position;
}

ARRAY(PosedClusters, Cluster, 16);

void main() {
    uint thread = gl_LocalInvocationIndex;
    FOR_EACH_GROUP(group, group_count) {
        uint index = 0;
        for (uint span = pose_count; span > 1; span -= span / 2) {
            if (poses.at[index + span / 2].first_group <= group) index += span / 2;
        }
        Pose pose = poses.at[index];
        Cluster cluster = pose.rest.clusters.at[group - pose.first_group];
        least[thread] = vec3(3e38);
        most[thread] = vec3(-3e38);
        if (thread < cluster.vertex_count) least[thread] = most[thread] = deform(pose, cluster.first_vertex + thread);
        for (uint half_count = DEFORM_GROUP / 2; half_count > 0; half_count /= 2) {
            barrier();
            if (thread < half_count) {
                least[thread] = min(least[thread], least[thread + half_count]);
                most[thread] = max(most[thread], most[thread + half_count]);
            }
        }
        if (thread == 0) {
            cluster.sphere = vec4(least[0] + most[0], distance(least[0], most[0])) / 2.0;
            PosedClusters(pose.posed.clusters).at[group - pose.first_group] = cluster;
        }
        barrier();
    }
}
