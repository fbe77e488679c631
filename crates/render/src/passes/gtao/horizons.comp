#version 460
// Ground-truth ambient occlusion: Jimenez et al., "Practical Realtime Strategies for Accurate
// Indirect Occlusion", 2016.
#include "gtao.glsl"

PARAMETERS SearchHorizons {
    CameraView camera;
    // How far to search, in the world and at most in pixels.
    float radius;
    float max_radius_pixels;
    // From 0 to 1, and different for each sample of a pixel.
    vec2 phase;
    uint distances;
    uint openness;
};

const int SLICES = 2;
const int STEPS = 6;
// What rises less steeply than this above a point is taken for its own faceted surface.
const float MIN_HORIZON_SINE = 0.12;

float distance_at(ivec2 pixel) {
    return all(lessThan(uvec2(pixel), camera.view.size)) ? fetch(distances, pixel).r : SKY_DEPTH;
}

vec3 point_at(ivec2 pixel) {
    return unproject(camera, vec2(pixel) + 0.5, distance_at(pixel));
}

// Along the surface, from the side on which it goes on more smoothly.
vec3 tangent(ivec2 pixel, ivec2 step, vec3 point) {
    float here = distance_at(pixel);
    vec2 near = vec2(distance_at(pixel + step), distance_at(pixel - step));
    vec2 far = vec2(distance_at(pixel + 2 * step), distance_at(pixel - 2 * step));
    vec2 bend = abs(2.0 * near - far - here);
    return normalize(bend.x < bend.y ? point_at(pixel + step) - point : point - point_at(pixel - step));
}

// The cosine-weighted light from the view direction to `horizon`. Both angles are from the former.
float arc(float horizon, float normal) {
    return cos(normal) + 2.0 * horizon * sin(normal) - cos(2.0 * horizon - normal);
}

// Returns the cosine of the highest horizon on one side, or `lowest` if nothing rises above it.
float search(ivec2 pixel, vec2 reach, float start, vec3 point, vec3 normal, vec3 to_eye, float range, float lowest) {
    float highest = lowest;
    for (int i = 0; i < STEPS; i++) {
        vec2 offset = reach * square((i + start) / STEPS) + normalize(reach) * 1.5;
        vec3 to_sample = point_at(pixel + ivec2(round(offset))) - point;
        float gap = length(to_sample);
        if (gap < range && dot(to_sample, normal) > MIN_HORIZON_SINE * gap) {
            highest = max(highest, mix(lowest, dot(to_sample, to_eye) / gap, saturate(2.0 - 2.0 * gap / range)));
        }
    }
    return highest;
}

float ambient_visibility(ivec2 pixel) {
    float distance = distance_at(pixel);
    if (distance >= SKY_DEPTH) return 1.0;
    vec3 point = point_at(pixel), to_eye = direction_to_eye(camera, point);
    vec3 normal = normalize_or(cross(tangent(pixel, ivec2(0, 1), point), tangent(pixel, ivec2(1, 0), point)), to_eye);
    float pixel_width = camera.view.pixel_width * (is_orthographic(camera) ? 1.0 : distance);
    float pixels = min(radius / pixel_width, max_radius_pixels);
    if (pixels < 1.0) return 1.0;

    ivec2 cell = (pixel + camera.crop_origin) & (PATTERN - 1);
    float turn = (((cell.x + cell.y) % PATTERN) * PATTERN + cell.x + phase.x) / (PATTERN * PATTERN);
    float start = fract((((cell.y - cell.x) & (PATTERN - 1)) + 0.5 * (cell.x & 1) + phase.y) / PATTERN);
    float open = 0.0, whole = 0.0;
    for (int slice = 0; slice < SLICES; slice++) {
        float angle = (slice + turn) * PI / SLICES;
        vec2 heading = vec2(cos(angle), sin(angle));
        vec3 aside = normalize(camera.per_x * heading.x + camera.per_y * heading.y);
        aside = normalize(aside - to_eye * dot(aside, to_eye));
        vec2 in_slice = vec2(dot(normal, aside), max(dot(normal, to_eye), 1e-4));
        float tilt = atan(in_slice.x, in_slice.y);
        for (float side = -1.0; side <= 1.0; side += 2.0) {
            float lowest = tilt + side * PI / 2.0;
            float cosine = search(pixel, heading * side * pixels, start, point, normal, to_eye, pixels * pixel_width, cos(lowest));
            open += length(in_slice) * arc(cosine > cos(lowest) ? side * acos(min(cosine, 1.0)) : lowest, tilt);
            whole += length(in_slice) * arc(lowest, tilt);
        }
    }
    return saturate(open / whole);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (all(lessThan(pixel, camera.view.size))) store(openness, pixel, vec4(ambient_visibility(ivec2(pixel))));
}
