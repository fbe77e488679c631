#version 460
// Lays the splats over the opaque surfaces, with the shadows of meshes and the fog at their surface.
#include "lighting/direct.glsl"
#include "lighting/environment.glsl"
#include "lighting/fog.glsl"
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS CompositeSplats {
    ViewBatch views;
    Illumination illumination;
    SplatSurfaces surfaces;
    Layers layers;
    WordPairs veils;
    SplatLayer blended;
    uint shaded;
    uint curve;
    uint opaque;
    uint light;
};

// Splats often lie just above a mesh that stands for the same floor. Nothing within this many pixels shades them.
const float CLEARANCE = 3.0;

// Splats have their light in them already, so they lose the fraction of it that meshes keep away. Their
// normals are too rough to shade with: each light counts as if they faced it.
float lit_fraction(View view, ShadingPoint point) {
    float total = 0.0, lost = 0.0;
    if (HAS_OPTION(OPTION_ENVIRONMENT)) total = PI * luminance(diffuse_environment_light(view.environment, vec3(0.0, 1.0, 0.0)));
    LightIterator iterator = iterate_lights(illumination, view, point);
    for (uint index; next_light(iterator, illumination, view, point, index);) {
        vec3 to_light;
        float light = luminance(illuminance(illumination, view, index, point, to_light));
        ShadingPoint receiver = point;
        receiver.position += to_light * (CLEARANCE * footprint_at(view, dot(point.position, view.forward)));
        if (dot(point.face_normal, to_light) <= 0.0) receiver.face_normal = to_light;
        total += light;
        if (light > 0.0) lost += light * (1.0 - shadow_factor(illumination, view, index, receiver, to_light, 1.0));
    }
    return total > 0.0 ? saturate(1.0 - lost / total) : 1.0;
}

// Multiplies the splats' linear colour by `factor`, and adds `haze` to it.
vec4 shade(vec4 splats, float factor, vec3 haze) {
    if (splats.a <= 0.0 || factor == 1.0) return splats;
    return vec4(splat_from_linear(blended, factor * linear_from_splat(blended, splats.rgb / splats.a) + haze), 1.0) * splats.a;
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    uint index = pixel_index(view, pixel);
    vec4 splats = fetch_layer(blended.color, ivec2(pixel), view.layer);
    store_layer(light, pixel, view.layer, round_to_half(fetch_layer(opaque, ivec2(pixel), view.layer) * (1.0 - splats.a)));
    if (!HAS_OPTION(OPTION_SHADOWS | OPTION_FOG)) return;

    SplatSurface surface = surfaces.at[index];
    if (surface.depth != 0) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, linear_depth(view, surface.mean_depth));
        ShadingPoint point = ShadingPoint(pixel, position, direction_to_eye(view, position), decode_octahedral(surface.normal), 0.0, 0.0);
        vec4 fog = exposed_fog(illumination, view, position);
        vec3 haze = fog.a < 1.0 ? tone_map(curve, fog.rgb / (1.0 - fog.a), 1.0) * (1.0 - fog.a) : vec3(0.0);
        float factor = fog.a * (HAS_OPTION(OPTION_SHADOWS) ? lit_fraction(view, point) : 1.0);
        splats = shade(splats, factor, haze);
        for (uint number = layers.capacity != 0 ? layers.heads.at[index] : 0; number != 0; number = layers.fragments.at[number].next) {
            veils.at[number] = pack_half4(shade(unpack_half4(veils.at[number]), factor, haze));
        }
    }
    store_layer(shaded, pixel, view.layer, round_to_half(splats));
}
