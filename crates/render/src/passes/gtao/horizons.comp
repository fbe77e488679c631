#version 460
// Ground-truth ambient occlusion: Jimenez et al., "Practical Realtime Strategies for Accurate
// Indirect Occlusion", 2016.
#include "gtao.glsl"

PARAMETERS SearchHorizons {
    ViewBatch views;
    // The search reaches this fraction of the scene's diagonal, and at most this many pixels.
    float relative_radius;
    float max_radius_pixels;
    // The phase runs from 0 to 1, and differs for each sample of a pixel.
    vec2 phase;
    uint distances;
    uint visibility;
};

const int SLICES = 2;
const int STEPS = 6;
// What rises less steeply than this above a point is taken for its own faceted surface.
const float MIN_HORIZON_SINE = 0.12;

float distance_at(View view, ivec2 pixel) {
    return is_inside(view, uvec2(pixel)) ? fetch_layer(distances, pixel, view.layer).r : SKY_DEPTH;
}

vec3 point_at(View view, ivec2 pixel) {
    return unproject(view, vec2(pixel) + 0.5, distance_at(view, pixel));
}

// A direction along the surface, from the side on which that goes on more smoothly.
vec3 tangent(View view, ivec2 pixel, ivec2 step, vec3 point) {
    float here = distance_at(view, pixel);
    vec2 near = vec2(distance_at(view, pixel + step), distance_at(view, pixel - step));
    vec2 far = vec2(distance_at(view, pixel + 2 * step), distance_at(view, pixel - 2 * step));
    vec2 bend = abs(2.0 * near - far - here);
    return normalize(bend.x < bend.y ? point_at(view, pixel + step) - point : point - point_at(view, pixel - step));
}

// The cosine-weighted integral from the view direction to `horizon`. Both angles are from the view direction.
float integrate_arc(float horizon, float normal) {
    return cos(normal) + 2.0 * horizon * sin(normal) - cos(2.0 * horizon - normal);
}

// Returns the cosine of the highest horizon on one side, or `lowest` if nothing rises above it.
float search_horizon(View view, ivec2 pixel, vec2 extent, float start, vec3 point, vec3 normal, vec3 to_eye, float range, float lowest) {
    float highest = lowest;
    for (int i = 0; i < STEPS; i++) {
        vec2 offset = extent * square((i + start) / STEPS) + normalize(extent) * 1.5;
        vec3 to_sample = point_at(view, pixel + ivec2(round(offset))) - point;
        float gap = length(to_sample);
        if (gap < range && dot(to_sample, normal) > MIN_HORIZON_SINE * gap) {
            highest = max(highest, mix(lowest, dot(to_sample, to_eye) / gap, saturate(2.0 - 2.0 * gap / range)));
        }
    }
    return highest;
}

float ambient_visibility(View view, ivec2 pixel) {
    float distance = distance_at(view, pixel);
    if (distance >= SKY_DEPTH) return 1.0;
    vec3 point = point_at(view, pixel), to_eye = direction_to_eye(view, point);
    vec3 normal = normalize_or(cross(tangent(view, pixel, ivec2(0, 1), point), tangent(view, pixel, ivec2(1, 0), point)), to_eye);
    float pixel_width = footprint_at(view, distance);
    precise float radius = relative_radius * view.scene_diagonal;
    float pixels = min(radius / pixel_width, max_radius_pixels);
    if (pixels < 1.0) return 1.0;

    ivec2 cell = (pixel + view.crop_origin) & (PATTERN - 1);
    float rotation = (((cell.x + cell.y) % PATTERN) * PATTERN + cell.x + phase.x) / (PATTERN * PATTERN);
    float start = fract((((cell.y - cell.x) & (PATTERN - 1)) + 0.5 * (cell.x & 1) + phase.y) / PATTERN);
    float visible = 0.0, total = 0.0;
    for (int slice = 0; slice < SLICES; slice++) {
        float angle = (slice + rotation) * PI / SLICES;
        vec2 heading = vec2(cos(angle), sin(angle));
        vec3 aside = normalize(view.per_x * heading.x + view.per_y * heading.y);
        aside = normalize(aside - to_eye * dot(aside, to_eye));
        vec2 projected_normal = vec2(dot(normal, aside), max(dot(normal, to_eye), 1e-4));
        float tilt = atan(projected_normal.x, projected_normal.y);
        for (float side = -1.0; side <= 1.0; side += 2.0) {
            float lowest = tilt + side * PI / 2.0;
            float cosine = search_horizon(view, pixel, heading * side * pixels, start, point, normal, to_eye, pixels * pixel_width, cos(lowest));
            visible += length(projected_normal) * integrate_arc(cosine > cos(lowest) ? side * acos(min(cosine, 1.0)) : lowest, tilt);
            total += length(projected_normal) * integrate_arc(lowest, tilt);
        }
    }
    return saturate(visible / total);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    // The denoiser gets the distance in the same texel, which halves its fetches.
    store_layer(visibility, pixel, view.layer, vec4(ambient_visibility(view, ivec2(pixel)), distance_at(view, ivec2(pixel)), 0.0, 0.0));
}
