// A workgroup for each cluster. It projects each vertex once, drops the triangles whose box holds no
// pixel centre, which in a small view is most of them, and shares out the rest among its threads.
#include "clip.glsl"
#include "triangles.glsl"

layout(local_size_x = RASTER_THREADS) in;

// A vertex's cell is the first pixel centre that is not before it, in 14 + 14 bits. A triangle whose
// corners share a column or a row of cells covers no centre. The other bits mark a vertex to be clipped.
const uint CELL_BITS = 14;
const uint CELL_COLUMN = (1 << CELL_BITS) - 1;
const uint CELL_ROW = CELL_COLUMN << CELL_BITS;
const uint CELL_NEEDS_CLIPPING = 1 << 28;
const uint CELL_TOO_NEAR = 1 << 29;
const uint CELL_TOO_FAR = 1 << 30;

// A survivor is the three bytes of its corners, its number in the cluster, and this.
const uint SURVIVOR_NEEDS_CLIPPING = 1 << 31;

shared ivec2 vertex_positions[256];
shared float vertex_depths[256];
shared uint vertex_cells[256];
shared uint survivors[1 << TRIANGLE_BITS];
shared uint survivor_count;

vec2 guard_band(uvec2 view_size) {
    return 2.0 * GUARD_BAND / vec2(view_size);
}

void project_vertices(RasterInputs raster, VisibleCluster cluster, uvec2 view_size) {
    Instance instance = raster.scene.instances.at[cluster.instance];
    vec3 eye = raster.views.at[cluster.view].eye;
    vec4 clip_from_relative[4] = raster.views.at[cluster.view].clip_from_relative;
    vec2 guard = guard_band(view_size);
    // Points and lines are widened triangle by triangle, on the path that clips.
    bool is_widened = HAS_FEATURE(FEATURE_POINTS_AND_LINES) && (cluster.bits & (VISIBLE_LINES | VISIBLE_POINTS)) != 0;
    for (uint i = gl_LocalInvocationIndex; i < cluster.bits >> VISIBLE_VERTEX_COUNT_SHIFT; i += RASTER_THREADS) {
        vec4 clip = clip_position(clip_from_relative, relative_position(instance, eye, uintBitsToFloat(cluster.vertices.at[i].xyz)));
        ScreenVertex vertex = to_screen(clip, view_size);
        uvec2 cell = uvec2(clamp((vertex.position + SUBPIXELS / 2 - 1) >> SUBPIXEL_BITS, ivec2(0), ivec2(view_size)));
        uint bits = cell.x | cell.y << CELL_BITS;
        if (is_widened || !is_inside_planes(clip, guard)) {
            bits = CELL_NEEDS_CLIPPING | (clip.z > clip.w ? CELL_TOO_NEAR : 0) | (clip.z < 0.0 ? CELL_TOO_FAR : 0);
        }
        vertex_positions[i] = vertex.position;
        vertex_depths[i] = vertex.depth;
        vertex_cells[i] = bits;
    }
}

// The dispatch's y shares out the triangles among several workgroups.
void list_survivors(VisibleCluster cluster) {
    uint first = gl_WorkGroupID.y * RASTER_THREADS + gl_LocalInvocationIndex;
    for (uint i = first; i < (cluster.bits & VISIBLE_COUNT_MASK); i += RASTER_THREADS * gl_NumWorkGroups.y) {
        uint bytes = cluster.triangles.at[i];
        uvec3 corners = unpack_corners(bytes);
        uint a = vertex_cells[corners.x], b = vertex_cells[corners.y], c = vertex_cells[corners.z];
        uint differences = (a ^ b) | (a ^ c);
        bool needs_clipping = (a | b | c) >= CELL_NEEDS_CLIPPING;
        bool survives = needs_clipping ? (a & b & c) < CELL_TOO_NEAR : (differences & CELL_COLUMN) != 0 && (differences & CELL_ROW) != 0;
        if (survives) survivors[atomicAdd(survivor_count, 1)] = bytes | i << 24 | (needs_clipping ? SURVIVOR_NEEDS_CLIPPING : 0);
    }
}

void draw_survivor(RasterInputs raster, TileQueue queue, VisibleCluster cluster, uint first_id, uint survivor, uint first_pixel, uvec2 view_size) {
    uint id = first_id | bitfieldExtract(survivor, 24, int(TRIANGLE_BITS));
    uvec3 indices = unpack_corners(survivor);
    ScreenVertex corners[3];
    [[unroll]] for (int i = 0; i < 3; i++) corners[i] = ScreenVertex(vertex_positions[indices[i]], vertex_depths[indices[i]]);

    bool needs_clipping = (survivor & SURVIVOR_NEEDS_CLIPPING) != 0;
    vec4 polygon[MAX_POLYGON];
    int corner_count = 3;
    if (needs_clipping) {
        vec4 clip[3] = load_triangle(raster.scene, raster.views, cluster, id).clip;
        if (any(isinf(clip[0] + clip[1] + clip[2]))) return;
        [[unroll]] for (int i = 0; i < 3; i++) polygon[i] = clip[i];
        vec2 guard = guard_band(view_size);
        bool is_whole = is_inside_planes(clip[0], guard) && is_inside_planes(clip[1], guard) && is_inside_planes(clip[2], guard);
        if (!is_whole) corner_count = clip_polygon(polygon, guard);
    }
    [[dont_unroll]] for (int last = 2; last < corner_count; last++) {
        if (needs_clipping) {
            corners = ScreenVertex[](to_screen(polygon[0], view_size), to_screen(polygon[last - 1], view_size), to_screen(polygon[last], view_size));
        }
        draw_triangle(raster, queue, corners, id, cluster, first_pixel, view_size);
    }
}

void rasterize_clusters(RasterInputs raster, TileQueue queue) {
    uint chunk_count = raster.work.value.lists[LIST].chunk_count;
    FOR_EACH_GROUP(group, chunk_count) {
        // Lavapipe loads for one more group than there is.
        uint first_id = listed_chunk(raster, min(group, chunk_count - 1));
        VisibleCluster cluster;
        if (!load_cluster(raster.visible, first_id, cluster)) cluster.bits = 0;
        uvec2 view_size = raster.views.at[cluster.view].size;
        uint first_pixel = raster.views.at[cluster.view].first_pixel;

        if (gl_LocalInvocationIndex == 0) survivor_count = 0;
        project_vertices(raster, cluster, view_size);
        barrier();
        list_survivors(cluster);
        barrier();
        for (uint i = gl_LocalInvocationIndex, count = survivor_count; i < count; i += RASTER_THREADS) {
            draw_survivor(raster, queue, cluster, first_id, survivors[i], first_pixel, view_size);
        }
        barrier();
    }
}
