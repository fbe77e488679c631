#version 460
// Projects each splat to an ellipse, and finds its colour, its tiles and its key for the sort by depth:
// Zwicker et al., "EWA Splatting", 2002, with the constants that 3DGS is trained with.
#include "common/camera.glsl"
#include "common/quaternion.glsl"
#include "harmonics.glsl"
#include "lists.glsl"
#include "scene/splats.glsl"
#include "scene/tables.glsl"

layout(local_size_x = SPLAT_GROUP) in;

PARAMETERS ProjectSplats {
    ViewBatch views;
    SceneTables scene;
    CloudSlots slots;
    KeyLists keys;
    ProjectedSplats projected;
    DepthSlopes slopes;
    WordPairs rectangles;
    SplatLayer layer;
    // This is the variance of the low-pass filter, in square pixels.
    float dilation;
    uint padding;
};

// The perspective is linearized no further outside the image than this fraction of its size.
const float GUARD_BAND = 0.15;
// A larger standard deviation, in pixels, looks no different, and its powers would overflow.
const float MAX_DEVIATION = 1e7;
// This turns exp(-x² / 2) into exp2(-(k x)²).
const float TO_BASE_2 = 0.84932180;

// The keys keep 19 bits of the mantissa, over the 32 octaves beyond the near plane.
uint depth_key(View view, float distance) {
    const uint last = (1 << DEPTH_KEY_BITS) - 1;
    if (is_orthographic(view)) return min(uint((distance - view.near) / (view.far - view.near) * last), last);
    return min((floatBitsToUint(distance) - floatBitsToUint(view.near)) >> 4, last);
}

// The columns are the gradients of a point's x and y in pixels, and of its reversed depth.
mat3 screen_jacobian(View view, vec2 center, vec4 clip) {
    vec2 half_size = vec2(view.size) / 2.0;
    vec4 rows[4] = view.clip_from_relative;
    return mat3(
        rows[0].xyz * half_size.x - (center.x - half_size.x) * rows[3].xyz,
        rows[1].xyz * half_size.y - (center.y - half_size.y) * rows[3].xyz,
        rows[2].xyz - clip.z / clip.w * rows[3].xyz) / clip.w;
}

vec2 clamp_to_guard_band(View view, vec2 center) {
    vec2 image_size = vec2(view.image_size), origin = vec2(view.crop_origin);
    return clamp(center, -GUARD_BAND * image_size - origin, (1.0 + GUARD_BAND) * image_size - origin);
}

// A splat's Gaussian on the screen, after the low-pass filter.
struct Footprint {
    vec2 variance;
    // The Cholesky factor of the inverse covariance takes an offset to two independent unit normals, u and v.
    vec2 u_gradient;
    float v_gradient;
    // The opacity times this keeps the integral that the splat has without the filter.
    float compensation;
    // The density peaks along each ray on a plane with this slope: Zhang et al., "RaDe-GS", 2024.
    vec2 depth_slope;
};

// The columns of `axes` are a standard deviation along each of the splat's axes, in the world.
Footprint footprint_of(mat3 axes, mat3 jacobian) {
    vec3 x = jacobian[0] * axes, y = jacobian[1] * axes, z = jacobian[2] * axes;
    vec2 variance = vec2(dot(x, x), dot(y, y)) + dilation;
    // The cross product gives the covariance's determinant with no cancellation, however thin the splat is.
    float sharp_determinant = dot(cross(x, y), cross(x, y));
    float dilated_determinant = sharp_determinant + dilation * (variance.x + variance.y - dilation);
    vec2 u_gradient = vec2(1.0, -dot(x, y) / variance.y) * sqrt(variance.y / dilated_determinant);
    vec2 covariance = vec2(dot(z, x), dot(z, y));
    vec2 depth_slope = dot(covariance, u_gradient) * u_gradient + vec2(0.0, covariance.y / variance.y);
    return Footprint(variance, u_gradient, inversesqrt(variance.y), sqrt(sharp_determinant / dilated_determinant), depth_slope);
}

// The tiles with a pixel centre within `reach` of `center`. The rectangle is empty for NaN.
uvec2 tiles_around(View view, vec2 center, vec2 reach) {
    vec2 first = ceil(center - reach - 0.5), last = floor(center + reach - 0.5), end = vec2(view.size);
    if (!(all(lessThanEqual(first, last)) && all(lessThan(first, end)) && all(greaterThanEqual(last, vec2(0.0))))) return uvec2(0);
    uvec2 corner = uvec2(max(first, 0.0)) / SPLAT_TILE, size = uvec2(min(last, end - 1.0)) / SPLAT_TILE + 1 - corner;
    return uvec2(corner.x | corner.y << 16, size.x | size.y << 16);
}

vec3 convert_color(vec3 color, bool is_linear, vec3 tint) {
    if (is_linear == (layer.is_linear != 0) && tint == vec3(1.0)) return color;
    return splat_from_linear(layer, (is_linear ? color : linear_from_srgb(color)) * max(tint, 0.0));
}

// Returns the splat's key, or NONE if the view does not show it.
uint project_splat(View view, uint instance_index, Instance instance, GeometryPointer cloud, uint splat, uint at) {
    vec4 sphere = uintBitsToFloat(cloud.row.vertices.at[splat]);
    vec3 relative = relative_position(instance, view.eye, sphere.xyz);
    vec4 clip = clip_position(view.clip_from_relative, relative);
    float distance = dot(relative, view.forward), stretch = abs(instance.signed_scale);
    if (!(distance > view.near && distance < view.far)) return NONE;
    vec2 center = (clip.xy / clip.w * 0.5 + 0.5) * vec2(view.size);
    vec2 guarded = clamp_to_guard_band(view, center);
    mat3 jacobian = screen_jacobian(view, guarded, clip);
    float widest = min(sphere.w * stretch, MAX_DEVIATION * footprint_at(view, distance));
    vec2 most_variance = square(widest) * vec2(dot(jacobian[0], jacobian[0]), dot(jacobian[1], jacobian[1])) + dilation;
    if (tiles_around(view, center, sqrt(-MIN_LOG_ALPHA * most_variance) / TO_BASE_2).y == 0) return NONE;

    uint stride = cloud.row.splat_stride;
    WordQuads attributes = WordQuads(uint64_t(cloud.row.colors) + 16 * uint64_t(splat) * stride);
    uvec4 shape = attributes.at[0];
    vec3 scale = widest * vec3(unpackHalf2x16(shape.z), unpackHalf2x16(shape.w).x);
    float opacity = unpackUnorm2x16(shape.w).y;
    mat3 rotation = rotation_matrix(normalize(vec4(unpackSnorm2x16(shape.x), unpackSnorm2x16(shape.y))));
    mat3 transposed = mat3(instance.world_from_local[0].xyz, instance.world_from_local[1].xyz, instance.world_from_local[2].xyz) / stretch;
    mat3 axes = transpose(transposed) * mat3(rotation[0] * scale.x, rotation[1] * scale.y, rotation[2] * scale.z);
    Footprint footprint = footprint_of(axes, jacobian);
    if ((cloud.row.flags & IS_ANTIALIASED) != 0) opacity *= footprint.compensation;
    float log_opacity = log2(opacity);
    if (!(log_opacity >= MIN_LOG_ALPHA)) return NONE;
    uvec2 rectangle = tiles_around(view, center, sqrt((log_opacity - MIN_LOG_ALPHA) * footprint.variance) / TO_BASE_2);
    if (rectangle.y == 0) return NONE;
    // The guard band would tilt the plane.
    slopes.at[at] = guarded == center ? footprint.depth_slope : footprint_of(axes, screen_jacobian(view, center, clip)).depth_slope;

    vec3 ahead = -direction_to_eye(view, relative);
    vec3 color = evaluate_harmonics(WordQuads(uint64_t(attributes) + 16), stride - 1, normalize_or(ahead * inverse(transposed), ahead));
    color = convert_color(color, (cloud.row.flags & IS_LINEAR_COLOR) != 0, scene.instance_shading.at[instance_index].tint);
    uvec2 color_opacity = pack_half4(vec4(min(color, HALF_MAX), log_opacity));
    projected.at[at] = ProjectedSplat(center, footprint.u_gradient * TO_BASE_2, footprint.v_gradient * TO_BASE_2, clip.z / clip.w, color_opacity);
    rectangles.at[at] = rectangle;
    return depth_key(view, distance);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.y);
    if (gl_GlobalInvocationID.x == 0) keys.lengths.at[view.layer] = slots.capacity;
    FOR_EACH_GROUP(group, slots.capacity / SPLAT_GROUP) {
        CloudSlot slot = slot_of_splat(slots, group * SPLAT_GROUP);
        uint instance_index = view.first_instance + slot.instance, index = group * SPLAT_GROUP + gl_LocalInvocationIndex;
        Instance instance = scene.instances.at[instance_index];
        GeometryPointer cloud = GeometryPointer(scene.geometries) + (instance.geometry != NONE ? instance.geometry : 0);
        uint splat = index - slot.first_splat, at = view.layer * slots.capacity + index, key = NONE;
        if (instance.geometry != NONE && splat < cloud.row.splat_count) key = project_splat(view, instance_index, instance, cloud, splat, at);
        keys.pairs.at[at] = uvec2(key, at);
    }
}
