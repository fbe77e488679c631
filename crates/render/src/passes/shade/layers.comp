#version 460
// Shades each pixel's blended and transmissive surfaces from near to far, over what is behind them.
// A pipeline with transmission takes the layers up to the last glass, and one without takes the
// rest, which that glass can then blur and displace.
#include "refraction.glsl"
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(constant_id = 2) const bool HAS_SPLATS = false;

PARAMETERS ShadeLayers {
    ViewBatch views;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    Layers layers;
    BehindLayers behind;
    // These hold the splats in front of each fragment, and those behind the layers that this pass takes.
    WordPairs veils;
    SplatLayer splats_behind;
    // This is the light behind the layers. Unlike the image that glass refracts, it has no splats.
    uint light_behind;
    uint curve;
    uint color;
    uint splat_color;
};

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
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    vec3 sum = vec3(0.0);
    // The transmittance of the layers so far: through gaps alone, and through glass.
    float direct = 1.0;
    vec3 refracted = vec3(0.0);
    vec4 splats = vec4(0.0);
    vec3 ahead = -direction_to_eye(view, unproject(view, vec2(pixel) + 0.5, 1.0));
    Refraction refraction = Refraction(mat3x2(vec2(0.0), vec2(0.0), vec2(0.0)), 0.0);

    uint head = layers.heads.at[pixel_index(view, pixel)], split = first_behind_glass(head);
    uint number = HAS_FEATURE(FEATURE_TRANSMISSION) ? head : split, end = HAS_FEATURE(FEATURE_TRANSMISSION) ? split : 0;
    uint entered = NONE;
    bool is_nearest = true;
    while (number != end && direct + max_component(refracted) > 1e-5) {
        if (HAS_SPLATS) {
            vec4 veil = unpack_half4(veils.at[number]);
            splats += direct * veil;
            if (max_component(refracted) > 0.0) sum += refracted * light_of_splats(splats_behind, curve, veil).rgb;
            direct *= 1.0 - veil.a;
            refracted *= 1.0 - veil.a;
        }
        Fragment fragment = layers.fragments.at[number];
        number = fragment.next;
        Triangle triangle = load_triangle(scene, visible, fragment.id_depth.x, view);
        // Authors choose a tint by the glTF viewers, which show only the near wall of closed glass.
        if (HAS_FEATURE(FEATURE_TRANSMISSION) && triangle.instance_index == entered && dot(area_normal(triangle), ahead) > 0.0) continue;
        Barycentrics barycentrics = barycentrics_at(triangle, pixel, view.size);
        ShadingPoint point;
        Surface s = surface_at_pixel(illumination, view, triangle, barycentrics, pixel, point);
        Lobes lobes = lobe_weights(illumination.brdf_lut, s, point.to_eye);
        float alpha = coverage(triangle, barycentrics);
        vec3 weight = (direct + refracted) * alpha;
        vec4 fog = exposed_fog(illumination, view, point.position);
        if (is_nearest && is_traced_glass(s, alpha)) {
            sum += weight * (fog.a * fetch_layer(illumination.indirect_specular, ivec2(pixel), view.layer).rgb + fog.rgb);
            direct = 0.0;
            refracted = vec3(0.0);
            break;
        }
        is_nearest = is_nearest && (s.is_unlit || alpha <= MIN_TRACED_COVERAGE);
        // What is behind glass has all of its own fog already.
        sum += weight * (fog.a * radiance(illumination, view, s, lobes, point, 1.0) + fog.rgb * (1.0 - (s.is_unlit ? vec3(0.0) : lobes.transmittance)));
        direct *= 1.0 - alpha;
        refracted *= 1.0 - alpha;
        if (HAS_FEATURE(FEATURE_TRANSMISSION) && s.transmission > 0.0 && !s.is_unlit) {
            refracted += weight * lobes.transmittance;
            add_refraction(refraction, view, s, point);
            if (alpha == 1.0 && dot(area_normal(triangle), ahead) < 0.0) entered = triangle.instance_index;
        }
    }

    vec4 back = fetch_layer(light_behind, ivec2(pixel), view.layer);
    if (HAS_SPLATS) {
        vec4 far = fetch_layer(splats_behind.color, ivec2(pixel), view.layer);
        splats += direct * far;
        back.a = saturate(back.a + far.a);
        store_layer(splat_color, pixel, view.layer, round_to_half(splats));
    }
    sum += direct * back.rgb;
    float transparency = direct * (1.0 - back.a);
    if (HAS_FEATURE(FEATURE_TRANSMISSION) && max_component(refracted) > 0.0) {
        vec4 transmitted = transmitted_light(behind, view, refraction, pixel), glass = see_through(refracted * (1.0 - transmitted.a));
        sum += refracted * transmitted.rgb + glass.rgb;
        // A highlight must not be lost in a faint alpha.
        transparency = min(transparency + glass.a, 1.0 - saturate(max_component(sum)));
    }
    store_layer(color, pixel, view.layer, vec4(min(sum, HALF_MAX), saturate(1.0 - transparency - splats.a)));
}
