#version 460
// Shows one property of the nearest surface, in place of its light.
#include "common/color.glsl"
#include "lighting/radiance.glsl"
#include "modes.glsl"
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS ShowDebugView {
    ViewBatch views;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    Layers layers;
    WordPairs pixels;
    SplatSurfaces splats;
    uint mode;
    uint color;
};

// The colours run from blue at 0, through green, to red at 1.
vec3 heat_map(float value) {
    return clamp(2.0 - abs(4.0 * saturate(value) - vec3(4.0, 2.0, 0.0)), 0.0, 1.0);
}

// A cluster's slot changes with the view, so its colour comes from its instance and its vertices.
vec3 cluster_color(VisibleCluster cluster) {
    uint bits = (cluster.first_vertex * 0x9E3779B1u + cluster.instance + 1) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 15) * 0xC2B2AE35u;
    return 0.2 + 0.8 * unpackUnorm4x8(bits).yzw;
}

float pixels_to_edge(Barycentrics b) {
    vec3 distances = b.lambda * inversesqrt(max(b.ddx * b.ddx + b.ddy * b.ddy, 1e-20));
    return min(distances.x, min(distances.y, distances.z));
}

// The value is 1 at the near end of the scene and 0 at the far end.
float normalized_depth(View view, uint depth_bits) {
    // A flat scene that faces the camera has no depth to spread over the levels.
    float near = max(view.depth_range.x, 0.0), far = max(view.depth_range.y, view.depth_range.x * 1.001);
    return saturate((far - linear_depth(view, depth_bits)) / (far - near));
}

uint light_count(View view, ShadingPoint point) {
    uint count = 0;
    LightIterator iterator = iterate_lights(illumination, view, point);
    for (uint index; next_light(iterator, illumination, view, point, index);) count++;
    return count;
}

// Returns the sRGB levels that the picture is to have.
vec3 debug_color(View view, uvec2 pixel, uvec2 id_depth) {
    Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
    Barycentrics barycentrics = barycentrics_at(triangle, pixel, view.size);
    ShadingPoint point;
    Surface s = surface_at_pixel(illumination, view, triangle, barycentrics, pixel, point);
    float relief = 0.6 + 0.4 * abs(dot(point.face_normal, point.to_eye));
    switch (mode) {
        case DEBUG_NORMALS: return 0.5 + 0.5 * s.normal;
        case DEBUG_BASE_COLOR: return srgb_from_linear(clamp(s.base_color, 0.0, 1.0));
        case DEBUG_ROUGHNESS: return vec3(s.roughness);
        case DEBUG_DEPTH: return vec3(normalized_depth(view, id_depth.y));
        case DEBUG_CLUSTERS: return cluster_color(cluster_of(visible, id_depth.x)) * relief;
        case DEBUG_WIREFRAME: return mix(vec3(0.05), vec3(0.8) * relief, saturate(pixels_to_edge(barycentrics)));
    }
    uint count = light_count(view, point);
    return count == 0 ? vec3(0.0) : heat_map(log2(float(count)) / 5.0) * relief;
}

// Splats have no roughness, clusters, edges or lights, and are grey in those views.
vec3 debug_color(View view, SplatSurface splat) {
    switch (mode) {
        case DEBUG_NORMALS: return 0.5 + 0.5 * decode_octahedral(splat.normal);
        case DEBUG_BASE_COLOR: return unpackUnorm4x8(splat.color).rgb;
        case DEBUG_DEPTH: return vec3(normalized_depth(view, splat.depth));
    }
    return vec3(0.5);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uvec2 id_depth = nearest_surface(pixels, layers, pixel_index(view, pixel));
    vec4 result = id_depth.y == 0 ? vec4(0.0) : vec4(linear_from_srgb(debug_color(view, pixel, id_depth)), 1.0);
    SplatSurface splat = splat_surface_at(splats, pixel_index(view, pixel));
    if (hides(splat, id_depth.y)) result = vec4(linear_from_srgb(debug_color(view, splat)), 1.0);
    store_layer(color, pixel, view.layer, result);
}
