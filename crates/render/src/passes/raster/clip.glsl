// Clips a triangle to the near plane and the guard bands: Sutherland and Hodgman, "Reentrant
// Polygon Clipping", 1974.
#include "prelude.glsl"

// How far from a view's centre a corner may be, in pixels, for the edge functions to fit.
const float GUARD_BAND = 8000.0;
// Pixels are tested against the far plane. A corner may be this many depth ranges beyond it, at little cost in precision.
const float DEPTH_GUARD_BAND = 4.0;
const int CLIP_PLANES = 6;
const int MAX_POLYGON = 3 + CLIP_PLANES;

// Returns the guard band in clip units.
vec2 guard_band(uvec2 view_size) {
    return 2.0 * GUARD_BAND / vec2(view_size);
}

// The distance is not negative inside the plane.
float clip_distance(vec4 p, int plane, vec2 guard) {
    precise float distance;
    switch (plane) {
        case 0: distance = p.w - p.z; break;
        case 1: distance = fma(guard.x, p.w, p.x); break;
        case 2: distance = fma(guard.x, p.w, -p.x); break;
        case 3: distance = fma(guard.y, p.w, p.y); break;
        case 4: distance = fma(guard.y, p.w, -p.y); break;
        default: distance = fma(DEPTH_GUARD_BAND, p.w, p.z); break;
    }
    return distance;
}

bool is_inside_planes(vec4 p, vec2 guard) {
    return p.z <= p.w && p.z >= -DEPTH_GUARD_BAND * p.w && all(lessThanEqual(abs(p.xy), guard * p.w));
}

// Returns whether all corners are beyond one side of the frustum.
bool is_outside_frustum(vec4 clip[3]) {
    vec3 x = vec3(clip[0].x, clip[1].x, clip[2].x), y = vec3(clip[0].y, clip[1].y, clip[2].y);
    vec3 z = vec3(clip[0].z, clip[1].z, clip[2].z), w = vec3(clip[0].w, clip[1].w, clip[2].w);
    return all(greaterThan(x, w)) || all(lessThan(x, -w)) || all(greaterThan(y, w)) || all(lessThan(y, -w))
        || all(greaterThan(z, w)) || all(lessThan(z, vec3(0.0)));
}

// An edge is always cut from the inside out, so that the triangles on both sides of an edge agree on the point.
vec4 crossing(vec4 inside, float inside_by, vec4 outside, float outside_by) {
    precise vec4 point = (inside * outside_by + outside * inside_by) / (inside_by + outside_by);
    return point;
}

// Takes a triangle in the first three corners, and returns how many corners are left.
int clip_polygon(inout vec4 polygon[MAX_POLYGON], vec2 guard) {
    int count = 3;
    uint crossed = 0;
    [[unroll]] for (int plane = 0; plane < CLIP_PLANES; plane++) {
        [[unroll]] for (int i = 0; i < 3; i++) crossed |= clip_distance(polygon[i], plane, guard) >= 0.0 ? 0 : 1u << plane;
    }
    [[dont_unroll]] for (int plane = 0; plane < CLIP_PLANES; plane++) {
        if ((crossed & (1u << plane)) == 0) continue;
        vec4 kept[MAX_POLYGON];
        int kept_count = 0;
        [[dont_unroll]] for (int i = 0; i < count; i++) {
            vec4 a = polygon[i], b = polygon[i + 1 == count ? 0 : i + 1];
            float a_by = clip_distance(a, plane, guard), b_by = clip_distance(b, plane, guard);
            // Rounding can make the polygon a little concave, and so longer than it should be.
            if (a_by >= 0.0 && kept_count < MAX_POLYGON) kept[kept_count++] = a;
            if ((a_by >= 0.0) != (b_by >= 0.0) && kept_count < MAX_POLYGON) {
                vec4 p = a_by >= 0.0 ? crossing(a, a_by, b, -b_by) : crossing(b, b_by, a, -a_by);
                // On the near plane w is tiny, and all that the sum above has of it is rounding.
                if (plane == 0) p.w = p.z;
                kept[kept_count++] = p;
            }
        }
        count = kept_count;
        [[dont_unroll]] for (int i = 0; i < count; i++) polygon[i] = kept[i];
    }
    return count;
}
