// Fixed-point edge functions with the top-left rule: Pineda, "A Parallel Algorithm for Polygon
// Rasterization", 1988.
#include "compute.glsl"

// The precision is the hardware's, so that both rasterizers cover the same pixels.
const int SUBPIXEL_BITS = 8;
const int SUBPIXELS = 1 << SUBPIXEL_BITS;

// Returns the first and the last pixel whose centres lie in both the triangle's box and the view.
ivec4 pixel_box(ScreenTriangle t, uvec2 view_size) {
    ivec2 minimum = min(t.corners[0], min(t.corners[1], t.corners[2]));
    ivec2 maximum = max(t.corners[0], max(t.corners[1], t.corners[2]));
    return ivec4(
        max((minimum + SUBPIXELS / 2 - 1) >> SUBPIXEL_BITS, 0),
        min((maximum - SUBPIXELS / 2) >> SUBPIXEL_BITS, ivec2(view_size) - 1));
}

uvec2 tiles_in(ivec4 box) {
    return uvec2(box.zw - box.xy) / TILE_SIZE + 1;
}

// Returns the first and the last pixel of one of a box's tiles.
ivec4 tile_box(ivec4 box, uint tile) {
    uint across = tiles_in(box).x, row = uint((tile + 0.5) / across);
    ivec2 origin = box.xy + TILE_SIZE * ivec2(tile - row * across, row);
    return ivec4(origin, min(box.zw, origin + TILE_SIZE - 1));
}

int64_t cross_wide(ivec2 a, ivec2 b) {
    return int64_t(a.x) * b.y - int64_t(a.y) * b.x;
}

// Component i is the edge opposite corner i. A pixel is covered where none is negative.
struct Edges {
    ivec3 at_origin;
    ivec3 per_x;
    ivec3 per_y;
    // Depth is base + dot(edges, slopes). No term is negative, so nothing cancels.
    float depth_base;
    vec3 depth_slopes;
};

// The products of coordinates fit 32 bits in a triangle whose box is narrower than this, in subpixels.
const int NARROW_EXTENT = 1 << 14;

bool is_narrow(ScreenTriangle t) {
    ivec2 extent = max(t.corners[0], max(t.corners[1], t.corners[2])) - min(t.corners[0], min(t.corners[1], t.corners[2]));
    return max(extent.x, extent.y) < NARROW_EXTENT;
}

int cross_narrow(ivec2 a, ivec2 b) {
    return a.x * b.y - a.y * b.x;
}

// `narrow` must be a constant, and may be set only for a narrow triangle with `origin` in its box.
Edges edges_from(ScreenTriangle t, ivec2 origin, bool narrow) {
    ivec2 center = origin * SUBPIXELS + SUBPIXELS / 2;
    Edges edges;
    vec3 remainders;
    [[unroll]] for (int i = 0; i < 3; i++) {
        ivec2 from = t.corners[(i + 1) % 3];
        ivec2 along = t.corners[(i + 2) % 3] - from;
        bool is_top_left = along.y < 0 || (along.y == 0 && along.x > 0);
        // Steps are whole pixels, so dropping the subpixel bits keeps every sign.
        if (narrow) {
            int exact = cross_narrow(along, center - from);
            edges.at_origin[i] = (exact - (is_top_left ? 0 : 1)) >> SUBPIXEL_BITS;
            remainders[i] = float(exact - (edges.at_origin[i] << SUBPIXEL_BITS));
        } else {
            int64_t exact = cross_wide(along, center - from);
            // So does the clamp: within the guard band, a tile's steps add up to less than 2^29.
            int64_t reduced = clamp((exact - (is_top_left ? 0 : 1)) >> SUBPIXEL_BITS, -(1l << 30), 1l << 30);
            edges.at_origin[i] = int(reduced);
            remainders[i] = float(exact - (reduced << SUBPIXEL_BITS));
        }
        edges.per_x[i] = -along.y;
        edges.per_y[i] = along.x;
    }
    ivec2 a = t.corners[1] - t.corners[0], b = t.corners[2] - t.corners[0];
    float area = narrow ? float(cross_narrow(a, b)) : float(cross_wide(a, b));
    float farthest = min(t.depths.x, min(t.depths.y, t.depths.z));
    vec3 slopes = (t.depths - farthest) / area;
    edges.depth_base = farthest + dot(remainders, slopes);
    edges.depth_slopes = slopes * SUBPIXELS;
    return edges;
}

// The data that writing one triangle's pixels needs is loaded once.
struct Writer {
    uint id;
    uint first_pixel;
    uvec2 view_size;
    // This is not loaded for opaque triangles.
    Triangle triangle;
};

Writer writer_for(RasterInputs raster, ScreenTriangle t) {
    Writer writer;
    writer.id = t.id;
    writer.first_pixel = raster.views.at[t.view].first_pixel;
    writer.view_size = raster.views.at[t.view].size;
    if (LIST != LIST_OPAQUE) writer.triangle = load_triangle(raster.scene, raster.views, cluster_of(raster.visible, t.id), t.id);
    return writer;
}

void write_if_covered(RasterTarget target, Writer writer, Edges edges, ivec3 values, ivec2 pixel) {
    if ((values.x | values.y | values.z) < 0) return;
    float depth = edges.depth_base + dot(vec3(values), edges.depth_slopes);
    // The far plane is tested here, since a floor often crosses it and clipping is slow.
    if (depth < 0.0) return;
    uint index = writer.first_pixel + pixel.y * writer.view_size.x + pixel.x;
    uvec2 fragment = uvec2(writer.id, floatBitsToUint(depth));
    if (LIST != LIST_OPAQUE) {
        if (fails_depth_test(target, index, fragment.y) || fails_alpha_test(writer.triangle, uvec2(pixel), writer.view_size)) return;
    }
#ifdef DEPTH_ONLY
    atomicMax(Words(target.pixels).at[index], fragment.y);
#else
    if (LIST == LIST_LAYERED) {
        add_layer(target, index, fragment);
    } else {
        atomicMax(target.pixels.at[index], pack64(fragment));
    }
#endif
}

// Draws every `step`th row of a box from `first_row` on, and visits only the span that a row covers.
void draw_spans(RasterTarget target, Writer writer, Edges edges, ivec2 origin, ivec2 last, int first_row, int step) {
    bvec3 is_left = greaterThan(edges.per_x, ivec3(0)), is_right = lessThan(edges.per_x, ivec3(0));
    vec3 per_value = -1.0 / vec3(edges.per_x);
    for (int y = first_row; y <= last.y; y += step) {
        ivec3 row = edges.at_origin + edges.per_y * y;
        vec3 crossings = vec3(row) * per_value;
        // The slack covers rounding. The exact test has the last word.
        float start = max_component(mix(vec3(0.0), crossings, is_left)), end = -max_component(-mix(vec3(last.x), crossings, is_right));
        int x = int(ceil(clamp(start - 0.01, 0.0, last.x + 1))), last_x = int(floor(clamp(end + 0.01, -1.0, last.x)));
        for (ivec3 values = row + edges.per_x * x; x <= last_x; x++, values += edges.per_x) {
            write_if_covered(target, writer, edges, values, origin + ivec2(x, y));
        }
    }
}
