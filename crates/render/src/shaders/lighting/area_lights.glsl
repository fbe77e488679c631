// The light of rectangles, discs and spheres. Each is integrated as a polygon: Heitz et al., "Real-Time
// Polygonal-Light Shading with Linearly Transformed Cosines", 2016.
#include "brdf/bsdf.glsl"
#include "lighting/punctual.glsl"

// A round light is a polygon with this many corners, and the same area.
const uint ROUND_CORNERS = 12;
// A light that looks smaller than this many radians is a point, since its edges would cancel in rounding.
const float MIN_LIGHT_ANGLE = 1e-3;

// `offset` leads from a surface to the light.
bool has_area(Light light, vec3 offset) {
    return HAS_OPTION(OPTION_AREA_LIGHTS) && light.shape != SHAPE_POINT && projected_area_of(light) > square(MIN_LIGHT_ANGLE) * dot(offset, offset);
}

mat3 axes_around(vec3 normal, vec3 tangent) {
    tangent = normalize_or(tangent - normal * dot(normal, tangent), any_perpendicular(normal));
    return mat3(tangent, cross(normal, tangent), normal);
}

// Returns the vectors from a planar light's centre to its sides.
mat2x3 half_axes(Light light) {
    mat3 axes = axes_around(light.direction, decode_octahedral(light.tangent));
    return mat2x3(axes[0] * light.half_size.x, axes[1] * light.half_size.y);
}

vec3 luminance_of(Light light, vec3 offset) {
    return light.intensity * (range_window(light, dot(offset, offset)) / projected_area_of(light));
}

// A regular polygon under a linear map, whose columns are its two axes and its centre.
struct LightPolygon {
    mat3 from_plane;
    uint corners;
};

// It has no extent from behind a planar light, and from inside a sphere.
LightPolygon outline_of(Light light, vec3 offset) {
    uint corners = light.shape == SHAPE_RECTANGLE ? 4 : ROUND_CORNERS;
    const float wedge = 2.0 * PI / ROUND_CORNERS;
    float reach = light.shape == SHAPE_RECTANGLE ? sqrt(2.0) : sqrt(wedge / sin(wedge));
    if (light.shape == SHAPE_SPHERE) {
        // The disc through the centre that hides as much as the sphere does is a little wider.
        float cosine2 = 1.0 - square(light.half_size.x) / dot(offset, offset);
        reach *= cosine2 > 1e-6 ? inversesqrt(cosine2) : 0.0;
        light.direction = -normalize_or(offset, light.direction);
    }
    mat2x3 axes = half_axes(light) * (dot(offset, light.direction) < 0.0 ? reach : 0.0);
    return LightPolygon(mat3(axes[0], axes[1], offset), corners);
}

// This is one edge's term in Lambert's formula. The edge is given as a step, which keeps a short one precise.
float edge_integral(vec3 start, vec3 step) {
    vec3 normal = cross(start, step);
    float sine = length(normal), cosine = dot(start, start + step);
    return sine > 0.0 ? normal.z * (sine < 0.05 * cosine ? (1.0 - square(sine / cosine) / 3.0) / cosine : atan(sine, cosine) / sine) : 0.0;
}

// Returns the share of a cosine lobe around z that the polygon covers, once it is seen in these `axes`.
float form_factor(LightPolygon polygon, mat3 axes) {
    mat3 from_plane = transpose(axes) * polygon.from_plane;
    // Products of four lengths must stay in range.
    from_plane /= max(max_component(abs(from_plane[0]) + abs(from_plane[1]) + abs(from_plane[2])), 1e-30);
    float half_wedge = PI / polygon.corners, sum = 0.0;
    vec2 corner = vec2(cos(half_wedge), sin(half_wedge));
    mat2 half_turn = mat2(corner, -corner.y, corner.x);
    vec3 sets = vec3(0.0), rises = vec3(0.0);
    for (uint edge = 0; edge < polygon.corners; edge++) {
        vec2 next = edge + 1 < polygon.corners ? half_turn * (half_turn * corner) : half_turn[0];
        vec3 start = from_plane * vec3(corner, 1.0), end = from_plane * vec3(next, 1.0), step = from_plane * vec3(next - corner, 0.0);
        corner = next;
        if (start.z <= 0.0 && end.z <= 0.0) continue;
        if (start.z <= 0.0 || end.z <= 0.0) {
            vec3 on_horizon = mix(start, end, start.z / (start.z - end.z));
            if (start.z <= 0.0) rises = start = on_horizon; else sets = end = on_horizon;
            step = end - start;
        }
        sum += edge_integral(start, step);
    }
    return abs(sum + edge_integral(sets, rises - sets)) / (2.0 * PI);
}

// A GGX lobe is a cosine that is squeezed by twice its alpha, and further across the plane of incidence.
mat3 glossy_axes(vec3 normal, vec3 to_eye, float roughness) {
    float alpha = alpha_of(roughness), width = 2.0 * alpha / (1.0 + alpha);
    mat3 axes = axes_around(normalize_or(mix(reflect(-to_eye, normal), normal, square(alpha)), normal), normal);
    return mat3(axes[0] / width, axes[1] / (width * mix(clamped_n_dot_v(normal, to_eye), 1.0, alpha)), axes[2]);
}

// Returns the radiance that a surface sends to the eye of one light, before shadows.
vec3 reflected_area_light(Light light, vec3 offset, Surface s, Lobes lobes, vec3 to_eye) {
    LightPolygon polygon = outline_of(light, offset);
    float in_front = form_factor(polygon, axes_around(s.normal, to_eye));
    vec3 sum = lobes.diffuse * in_front;
    if (in_front > 0.0) sum += (lobes.single_scatter + lobes.multi_scatter) * form_factor(polygon, glossy_axes(s.normal, to_eye, s.roughness));
    if (HAS_FEATURE(FEATURE_SHEEN)) sum += lobes.sheen_albedo * in_front;
    if (HAS_FEATURE(FEATURE_CLEARCOAT) && in_front > 0.0) {
        sum += lobes.clearcoat_albedo * form_factor(polygon, glossy_axes(s.clearcoat_normal, to_eye, s.clearcoat_roughness));
    }
    if (HAS_FEATURE(FEATURE_DIFFUSE_TRANSMISSION)) sum += lobes.diffuse_from_behind * form_factor(polygon, axes_around(-s.normal, to_eye));
    return sum * luminance_of(light, offset);
}
