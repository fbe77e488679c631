// Normals and tangents at a point, in world space.
#include "scene/material.glsl"

struct ShadingFrame {
    // The geometric and the interpolated normal are both on the side that is seen.
    vec3 face_normal;
    vec3 normal;
    // This is -1 on a back face, and 1 on a front face.
    float side;
};

mat3 linear_part(Instance instance) {
    vec4 rows[3] = instance.world_from_local;
    return transpose(mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz));
}

// A flat face has the same direction at each corner.
bool is_flat(uvec3 bits) {
    return bits.x == bits.y && bits.x == bits.z;
}

vec3 interpolate_direction(uvec3 bits, Barycentrics barycentrics) {
    if (is_flat(bits)) return decode_octahedral(bits.x);
    return mat3(decode_octahedral(bits.x), decode_octahedral(bits.y), decode_octahedral(bits.z))
        * barycentrics.lambda;
}

// The cofactor matrix is an inverse transpose that needs no inverse.
mat3 normal_matrix(Instance instance) {
    mat3 m = linear_part(instance) / instance.signed_scale;
    return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * sign(instance.signed_scale);
}

// Returns the front face's normal, with twice the triangle's area as its length.
vec3 area_normal(Triangle triangle) {
    vec3 area = cross(triangle.relative[1] - triangle.relative[0], triangle.relative[2] - triangle.relative[0]);
    return area * sign(triangle.instance.signed_scale);
}

ShadingFrame shading_frame_at(Triangle triangle, Barycentrics barycentrics, vec3 to_eye) {
    vec3 face = normalize_or(area_normal(triangle), to_eye);
    // Only rounding can show the back of a single-sided triangle.
    float side = (triangle.material.row.flags & MATERIAL_IS_DOUBLE_SIDED) != 0 && dot(face, to_eye) < 0.0 ? -1.0 : 1.0;
    vec3 normal = face;
    if ((triangle.geometry.row.flags & HAS_NORMALS) != 0) {
        vec3 local = interpolate_direction(triangle.packed_normals, barycentrics);
        normal = normalize_or(normal_matrix(triangle.instance) * local, face);
    }
    return ShadingFrame(face * side, normal * side, side);
}

// Returns the TBN matrix. Without stored tangents, it follows the coordinates of `slot`.
mat3 tangent_frame(Triangle triangle, Barycentrics barycentrics, ShadingFrame frame, uint slot) {
    vec3 normal = frame.normal * frame.side;
    vec3 tangent;
    float handedness;
    if ((triangle.geometry.row.flags & HAS_TANGENTS) != 0) {
        Tangents tangents = triangle.geometry.row.tangents;
        uvec3 at = triangle.indices;
        uvec3 bits = uvec3(tangents.at[at.x], tangents.at[at.y], tangents.at[at.z]);
        tangent = linear_part(triangle.instance) * interpolate_direction(bits, barycentrics);
        handedness = ((bits.x & 1u) != 0 ? -1.0 : 1.0) * sign(triangle.instance.signed_scale);
    } else {
        mat3x2 uvs = corner_uvs(triangle, triangle.material.row.textures[slot]);
        vec2 uv1 = uvs[1] - uvs[0], uv2 = uvs[2] - uvs[0];
        vec3 edge1 = triangle.relative[1] - triangle.relative[0];
        vec3 edge2 = triangle.relative[2] - triangle.relative[0];
        float winding = sign(uv1.x * uv2.y - uv2.x * uv1.y);
        tangent = (edge1 * uv2.y - edge2 * uv1.y) * winding;
        // In glTF v runs down the image, and the bitangent up.
        handedness = dot(cross(edge1, edge2), normal) * winding > 0.0 ? -1.0 : 1.0;
    }
    tangent = normalize_or(tangent - normal * dot(normal, tangent), any_perpendicular(normal));
    mat2x3 axes = mat2x3(tangent, cross(normal, tangent) * handedness);
    // The image's own axes turn and mirror with it. An author's tangents are taken to allow for that.
    if (has_texture(triangle, slot) && (triangle.geometry.row.flags & (HAS_TANGENTS | HAS_GENERATED_TANGENTS)) != HAS_TANGENTS) {
        vec4 transform = triangle.material.row.textures[slot].uv_matrix;
        vec2 per_u = normalize_or(vec3(transform.xy, 0.0), vec3(1.0, 0.0, 0.0)).xy;
        vec2 per_v = normalize_or(vec3(transform.zw, 0.0), vec3(0.0, 1.0, 0.0)).xy;
        axes *= mat2(per_u.x, -per_v.x, -per_u.y, per_v.y);
    }
    return mat3(axes[0], axes[1], normal) * frame.side;
}

vec3 mapped_normal(Triangle triangle, Barycentrics barycentrics, ShadingFrame frame, uint slot, float scale) {
    if (!has_texture(triangle, slot)) return frame.normal;
    vec3 texel = sample_slot(triangle, barycentrics, slot).xyz * 2.0 - 1.0;
    // A map of two channels leaves the third to follow from the length.
    if (texel.z == -1.0) texel.z = sqrt(max(1.0 - dot(texel.xy, texel.xy), 0.0));
    vec3 normal = tangent_frame(triangle, barycentrics, frame, slot) * (texel * vec3(scale, scale, 1.0));
    return normalize_or(normal, frame.normal);
}

// Returns the offset from the flat triangle to the curved surface that its normals describe: Hanika,
// "Hacking the Shadow Terminator", 2021.
vec3 terminator_offset_at(Triangle triangle, Barycentrics barycentrics, ShadingFrame frame) {
    vec3 position = position_at(triangle, barycentrics), terminator_offset = vec3(0.0);
    if ((triangle.geometry.row.flags & HAS_NORMALS) == 0 || is_flat(triangle.packed_normals)) return terminator_offset;
    mat3 to_world = normal_matrix(triangle.instance) * frame.side;
    [[unroll]] for (int i = 0; i < 3; i++) {
        vec3 normal = normalize_or(to_world * decode_octahedral(triangle.packed_normals[i]), frame.normal);
        // A normal that leans by 25° or more is smoothed over a real edge, and describes no curve.
        float trust = saturate(10.0 * dot(normal, frame.face_normal) - 8.0);
        terminator_offset += trust * barycentrics.lambda[i] * max(dot(triangle.relative[i] - position, normal), 0.0) * normal;
    }
    return terminator_offset;
}
