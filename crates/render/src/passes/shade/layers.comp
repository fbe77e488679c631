#version 460
// Shades each pixel's blended and transmissive surfaces from near to far, over what is behind them.
// A pipeline with transmission takes the layers up to the last glass, and one without takes the
// rest, which that glass can then blur and displace.
#include "scene/layers.glsl"
#include "lighting/illumination.glsl"
#include "common/backdrop.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

struct BehindLayers {
    Backdrop backdrop;
    uint opaque;
    uint pyramid;
    // For a tile, a pyramid of the whole opaque image. Otherwise NONE.
    uint overview;
    float margin;
};

PARAMETERS ShadeLayers {
    CameraView camera;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    Layers layers;
    BehindLayers behind;
    uint color;
    uint padding;
};

#include "lighting/radiance.glsl"
#include "refraction.glsl"

// The first of a pixel's layers with no glass at or behind it.
uint first_behind_glass(uint head) {
    uint first = head;
    for (uint number = head; number != 0;) {
        uint instance = visible.clusters.at[layers.fragments.at[number].id_depth.x >> TRIANGLE_BITS].instance;
        number = layers.fragments.at[number].next;
        if ((scene.materials.at[scene.instances.at[instance].material].features & FEATURE_TRANSMISSION) != 0) first = number;
    }
    return first;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, camera.view.size))) return;
    vec3 sum = vec3(0.0);
    // How much of the view has passed every layer so far: through gaps alone, and through glass.
    float direct = 1.0;
    vec3 refracted = vec3(0.0);
    vec3 ahead = -direction_to_eye(camera, unproject(camera, vec2(pixel) + 0.5, 1.0));
    Refraction refraction = Refraction(mat3x2(vec2(0.0), vec2(0.0), vec2(0.0)), 0.0, ahead);

    uint head = layers.heads.at[pixel.y * camera.view.size.x + pixel.x], split = first_behind_glass(head);
    uint number = HAS_FEATURE(FEATURE_TRANSMISSION) ? head : split, end = HAS_FEATURE(FEATURE_TRANSMISSION) ? split : 0;
    uint entered = NONE;
    while (number != end && direct + max_component(refracted) > 1e-5) {
        Fragment fragment = layers.fragments.at[number];
        number = fragment.next;
        VisibleCluster cluster = visible.clusters.at[fragment.id_depth.x >> TRIANGLE_BITS];
        Triangle triangle = LOAD_TRIANGLE(cluster, fragment.id_depth.x, camera.view);
        // Authors choose a tint by the glTF viewers, which show only the near wall of closed glass.
        if (HAS_FEATURE(FEATURE_TRANSMISSION) && cluster.instance == entered && dot(area_normal(triangle), ahead) > 0.0) continue;
        Barycentrics barycentrics = barycentrics_at(triangle, pixel, camera.view.size);
        ShadingPoint point;
        Surface s = surface_at_pixel(triangle, barycentrics, pixel, point);
        Lobes lobes = lobe_weights(s, point.to_eye);
        float alpha = coverage(triangle, barycentrics);
        vec3 met = (direct + refracted) * alpha;
        sum += met * radiance(s, lobes, point, 1.0);
        direct *= 1.0 - alpha;
        refracted *= 1.0 - alpha;
        if (HAS_FEATURE(FEATURE_TRANSMISSION) && s.transmission > 0.0 && !s.is_unlit) {
            refracted += met * lobes.transmittance;
            add_refraction(refraction, s, point);
            if (alpha == 1.0 && dot(area_normal(triangle), ahead) < 0.0) entered = cluster.instance;
        }
    }

    vec4 opaque = fetch(behind.opaque, ivec2(pixel));
    sum += direct * opaque.rgb;
    float clear = direct * (1.0 - opaque.a);
    if (HAS_FEATURE(FEATURE_TRANSMISSION) && max_component(refracted) > 0.0) {
        vec4 id_depth = transmitted_light(refraction, pixel);
        sum += refracted * id_depth.rgb;
        clear += luminance(refracted) * (1.0 - id_depth.a);
    }
    store(color, pixel, vec4(min(sum, HALF_MAX), saturate(1.0 - clear)));
}
