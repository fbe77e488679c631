#version 460
// Starts the overlay with the grid and the outlines.
#include "depth_test.glsl"
#include "scene/layers.glsl"
#include "scene/splats.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS DrawGridAndOutlines {
    ViewBatch views;
    SceneTables scene;
    VisibleSet visible;
    Layers layers;
    WordPairs pixels;
    SplatSurfaces splats;
    uint has_grid;
    // The width is in pixels, and is 0 if nothing is outlined.
    int outline_width;
    uint overlay;
    uint padding;
};

const vec4 OUTLINE = vec4(1.0, 0.62, 0.12, 1.0);
// The finest lines vanish as they come this many pixels close.
const float DENSEST = 6.0;

// Returns where a position in the picture meets the plane y = 0, and how far along the axis that is.
vec3 on_plane(View view, vec2 position) {
    vec3 start = unproject(view, position, 0.0), along = unproject(view, position, 1.0) - start;
    float distance = -(view.eye.y + start.y) / along.y;
    return vec3((view.eye + start + along * distance).xz, distance);
}

vec2 line_coverage(vec2 offset, vec2 footprint) {
    return clamp(1.0 - abs(offset) / footprint, 0.0, 1.0);
}

vec4 grid(View view, uvec2 pixel) {
    vec2 center = vec2(pixel) + 0.5;
    vec3 point = on_plane(view, center);
    if (!(point.z > view.near && point.z < 1e30) || is_behind_surfaces(pixels, splats, view, pixel, point.z)) return vec4(0.0);
    vec2 footprint = abs(on_plane(view, center + vec2(1.0, 0.0)).xy - point.xy) + abs(on_plane(view, center + vec2(0.0, 1.0)).xy - point.xy) + 1e-20;
    // Lines lie at every power of ten. Each set fades as it grows dense, and all do at the horizon.
    float level = log2(DENSEST * max(footprint.x, footprint.y)) / log2(10.0), alpha = 0.0;
    [[unroll]] for (int i = 1; i <= 2; i++) {
        float spacing = pow(10.0, floor(level) + i);
        vec2 lines = line_coverage(point.xy - spacing * round(point.xy / spacing), footprint);
        alpha = max(alpha, max(lines.x, lines.y) * 0.22 * (i - fract(level)));
    }
    vec2 axes = 0.8 * line_coverage(point.xy, footprint);
    vec4 color = mix(mix(vec4(vec3(0.75), 1.0) * alpha, vec4(0.3, 0.5, 1.0, 1.0), axes.x), vec4(1.0, 0.3, 0.3, 1.0), axes.y);
    return color * saturate(8.0 * abs(direction_to_eye(view, unproject(view, center, 1.0)).y));
}

bool is_outlined(View view, ivec2 pixel) {
    uint index = pixel_index(view, uvec2(clamp_to_view(view, pixel)));
    uvec2 id_depth = nearest_surface(pixels, layers, index);
    SplatSurface splat = splat_surface_at(splats, index);
    bool is_splat = hides(splat, id_depth.y);
    if (!is_splat && id_depth.y == 0) return false;
    uint instance = is_splat ? splat.instance : visible.clusters.at[id_depth.x >> TRIANGLE_BITS].instance;
    return (scene.instance_shading.at[instance].flags & INSTANCE_IS_OUTLINED) != 0;
}

vec4 outline(View view, ivec2 pixel) {
    if (outline_width == 0 || is_outlined(view, pixel)) return vec4(0.0);
    float near = 0.0;
    for (int i = 0; i < 9; i++) {
        ivec2 step = ivec2(i % 3, i / 3) - 1;
        // Corners reach further, so they take a shorter step.
        if (i != 4 && is_outlined(view, pixel + step * (i % 2 == 0 ? (outline_width + 1) / 2 : outline_width))) near += 0.5;
    }
    return OUTLINE * saturate(near);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    vec4 top = outline(view, ivec2(pixel));
    store_layer(overlay, pixel, view.layer, top + (has_grid != 0 ? grid(view, pixel) : vec4(0.0)) * (1.0 - top.a));
}
