#version 460
// Shows one property of the nearest surface, in place of its light.
#include "scene/layers.glsl"
#include "common/color.glsl"
#include "lighting/illumination.glsl"
#include "modes.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS ShowDebugView {
    CameraView camera;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    Layers layers;
    WordPairs pixels;
    vec2 depth_range;
    uint mode;
    uint color;
};

#include "lighting/radiance.glsl"

// From blue at 0, through green, to red at 1.
vec3 heat(float share) {
    return clamp(2.0 - abs(4.0 * saturate(share) - vec3(4.0, 2.0, 0.0)), 0.0, 1.0);
}

// A cluster's slot changes with the view, so its colour comes from what it is.
vec3 cluster_color(VisibleCluster cluster) {
    uint bits = (cluster.first_vertex * 0x9E3779B1u + cluster.instance + 1) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 15) * 0xC2B2AE35u;
    return 0.2 + 0.8 * unpackUnorm4x8(bits).yzw;
}

float pixels_to_edge(Barycentrics barycentrics) {
    vec3 distances = barycentrics.lambda * inversesqrt(max(barycentrics.ddx * barycentrics.ddx + barycentrics.ddy * barycentrics.ddy, 1e-20));
    return min(distances.x, min(distances.y, distances.z));
}

uint light_count(ShadingPoint point) {
    uint count = 0;
    LightIterator iterator = iterate_lights(point);
    for (uint index; next_light(iterator, point, index);) count++;
    return count;
}

// As the levels of the picture.
vec3 shown(uvec2 pixel, uvec2 id_depth) {
    VisibleCluster cluster = visible.clusters.at[id_depth.x >> TRIANGLE_BITS];
    Triangle triangle = LOAD_TRIANGLE(cluster, id_depth.x, camera.view);
    Barycentrics barycentrics = barycentrics_at(triangle, pixel, camera.view.size);
    ShadingPoint point;
    Surface s = surface_at_pixel(triangle, barycentrics, pixel, point);
    float relief = 0.6 + 0.4 * abs(dot(point.face_normal, point.to_eye));
    switch (mode) {
        case DEBUG_NORMALS: return 0.5 + 0.5 * s.normal;
        case DEBUG_BASE_COLOR: return srgb_from_linear(clamp(s.base_color, 0.0, 1.0));
        case DEBUG_ROUGHNESS: return vec3(s.roughness);
        case DEBUG_DEPTH: return vec3(saturate((depth_range.y - distance_of(camera, id_depth.y)) / (depth_range.y - depth_range.x)));
        case DEBUG_CLUSTERS: return cluster_color(cluster) * relief;
        case DEBUG_WIREFRAME: return mix(vec3(0.05), vec3(0.8) * relief, saturate(pixels_to_edge(barycentrics)));
    }
    uint count = light_count(point);
    return count == 0 ? vec3(0.0) : heat(log2(float(count)) / 5.0) * relief;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, camera.view.size))) return;
    uvec2 id_depth = nearest_surface(pixels, layers, pixel.y * camera.view.size.x + pixel.x);
    store(color, pixel, id_depth.y == 0 ? vec4(0.0) : vec4(linear_from_srgb(shown(pixel, id_depth)), 1.0));
}
