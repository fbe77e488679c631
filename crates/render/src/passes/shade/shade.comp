#version 460
// Shades the opaque pixels of one material class.
#include "background.glsl"
#include "common/display.glsl"
#include "eye_dome.glsl"
#include "lighting/radiance.glsl"
#include "scene/ground_truth.glsl"
#include "tiles.glsl"

// A scene with one class needs no bins, and has a workgroup for each tile.
layout(constant_id = 2) const bool IS_BINNED = false;
// Where nothing comes between shading and display, it writes the picture, and perhaps ground truth.
layout(constant_id = 3) const uint OUTPUT = OUTPUT_LIGHT;

PARAMETERS Shade {
    ViewBatch views;
    SceneTables scene;
    VisibleSet visible;
    Illumination illumination;
    ClassBins binned;
    WordPairs pixels;
    // This is the image of light, unless the pass is fused.
    Picture color;
    DisplayTransform transform;
    AovPlanes planes;
    uint bin;
    uint shows_environment;
    // Eye-dome lighting reads no further than this many pixels, which keeps it within a tile's margin.
    float max_reach;
    uint padding;
};

// `light` is opaque, or else nothing.
void store_light(View view, uvec2 pixel, vec4 light) {
    // Rounding here, and not in the image, makes a fused picture equal to any other.
    light = vec4(unpackHalf2x16(packHalf2x16(light.rg)), unpackHalf2x16(packHalf2x16(light.ba)));
    if (OUTPUT == OUTPUT_LIGHT) {
        store_layer(color.image, pixel, view.layer, light);
        return;
    }
    vec4 shown = light.a > 0.0 ? vec4(tone_map(transform.curve, light.rgb, transform.headroom), 1.0) : backdrop_at(transform.backdrop, view, pixel);
    store_levels(color, view, pixel, encode(transform, shown, vec2(ivec2(pixel) + view.crop_origin)));
}

void shade_background(View view, uvec2 pixel) {
    vec4 light = vec4(0.0);
    if (OUTPUT != OUTPUT_LIGHT && HAS_OPTION(OPTION_ENVIRONMENT) && shows_environment != 0) {
        light = environment_behind(illumination, view, pixel);
    }
    store_light(view, pixel, light);
    if (OUTPUT == OUTPUT_PICTURE_AND_AOVS) write_background(planes, pixel_index(view, pixel));
}

void shade(View view, uvec2 pixel) {
    if (!is_inside(view, pixel)) return;
    uvec2 id_depth = pixels.at[pixel_index(view, pixel)];
    if (id_depth.y == 0) {
        if (bin == 0) shade_background(view, pixel);
        return;
    }
    Triangle triangle = load_triangle(scene, visible, id_depth.x, view);
    if (IS_BINNED && bin_of(binned, triangle.material.row.shading_class) != bin) return;

    Barycentrics barycentrics = barycentrics_at(triangle, pixel, view.size);
    if (OUTPUT == OUTPUT_PICTURE_AND_AOVS) write_geometry(planes, view, pixel, triangle, barycentrics);
    ShadingPoint point;
    Surface s = surface_at_pixel(illumination, view, triangle, barycentrics, pixel, point);
    if (OUTPUT == OUTPUT_PICTURE_AND_AOVS && IS_WANTED(planes.base_colors)) planes.base_colors.at[pixel_index(view, pixel)] = s.base_color;
    Lobes lobes = lobe_weights(illumination.brdf_lut, s, point.to_eye);
    vec3 light = radiance(illumination, view, s, lobes, point, ambient_visibility_at(illumination, view, pixel));
    if (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && is_plain_point(triangle)) {
        PointSprite sprite = load_point(scene, views.views, cluster_of(visible, id_depth.x), id_depth.x);
        light *= eye_dome_light(view, pixels, pixel, sprite, max_reach);
    }
    if (HAS_OPTION(OPTION_FOG)) {
        vec4 fog = exposed_fog(illumination, view, point.position);
        light = fog.rgb + fog.a * light;
    }
    store_light(view, pixel, vec4(light, 1.0));
}

void main() {
    uvec3 tile = gl_WorkGroupID;
    if (IS_BINNED) {
        uint index = tile.y * BIN_ROW_TILES + tile.x;
        if (index >= binned.bins.at[bin].tile_count) return;
        uvec2 listed = binned.tiles.at[bin * binned.capacity + index];
        tile = uvec3(listed.x & 0xFFFFu, listed.x >> 16, listed.y);
    }
    shade(view_at(views, tile.z), tile.xy * gl_WorkGroupSize.xy + gl_LocalInvocationID.xy);
}
