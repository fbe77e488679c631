// A workgroup for each few clusters. It projects each vertex once, and drops the triangles whose box holds
// no pixel centre, which in a small view is most of them. The rest wait until there is one for each thread.
//
// Its speed follows from how many workgroups fit a processor, so it keeps little in shared memory.
#include "triangles.glsl"
#include "points.glsl"

layout(local_size_x = RASTER_THREADS) in;

// A vertex's cell is the first pixel centre that is not before it, in 14 + 14 bits. A triangle whose
// corners share a column or a row of cells covers no centre. The other bits say that it is out of depth.
const uint CELL_BITS = 14;
const uint CELL_COLUMN = (1 << CELL_BITS) - 1;
const uint CELL_ROW = CELL_COLUMN << CELL_BITS;
const uint CELL_TOO_NEAR = 1 << 28;
const uint CELL_TOO_FAR = 1 << 29;

const uint TRIANGLES_PER_THREAD = (1 << TRIANGLE_BITS) / RASTER_THREADS;

shared uint vertex_cells[256];
// This is a stack of ids. Fewer than one for each thread are left from earlier clusters.
shared uint survivors[(1 << TRIANGLE_BITS) + RASTER_THREADS];
shared uint survivor_count;

// `is_inside` must be a constant, which says that the whole cluster is within the frustum.
void find_cells(RasterInputs raster, VisibleCluster cluster, bool is_inside) {
    uint count = cluster.bits >> VISIBLE_VERTEX_COUNT_SHIFT;
    // Each vertex is loaded a round before it is needed.
    uvec4 next = cluster.vertices.at[min(gl_LocalInvocationIndex, max(count, 1) - 1)];
    Instance instance = raster.scene.instances.at[cluster.instance];
    vec3 eye = raster.views.at[cluster.view].eye;
    vec4 clip_from_relative[4] = raster.views.at[cluster.view].clip_from_relative;
    uvec2 view_size = raster.views.at[cluster.view].size;
    vec2 guard = guard_band(view_size);
    for (uint i = gl_LocalInvocationIndex; i < count; i += RASTER_THREADS) {
        vec4 clip = clip_position(clip_from_relative, relative_position(instance, eye, uintBitsToFloat(next.xyz)));
        next = cluster.vertices.at[min(i + RASTER_THREADS, count - 1)];
        ivec2 cell = (snap(clip, view_size) + SUBPIXELS / 2 - 1) >> SUBPIXEL_BITS;
        if (!is_inside) cell = clamp(cell, ivec2(0), ivec2(view_size));
        uint bits = uint(cell.x + (cell.y << CELL_BITS));
        // A vertex that is to be clipped gets a cell of its own, far beyond the view.
        if (!is_inside && !is_inside_planes(clip, guard)) bits = (CELL_COLUMN - i) * ((1 << CELL_BITS) + 1) | (clip.z > clip.w ? CELL_TOO_NEAR : 0);
        vertex_cells[i] = bits | (!is_inside && clip.z < 0.0 ? CELL_TOO_FAR : 0);
    }
}

bool may_cover_a_center(uvec3 corners) {
    uint a = vertex_cells[corners.x], b = vertex_cells[corners.y], c = vertex_cells[corners.z];
    uint differences = (a ^ b) | (a ^ c);
    return (a & b & c) < CELL_TOO_NEAR && (differences & CELL_COLUMN) != 0 && (differences & CELL_ROW) != 0;
}

// The number in its cluster of a thread's `turn`th triangle. The dispatch's y shares them out further.
uint triangle_number(uint turn) {
    return (turn * gl_NumWorkGroups.y + gl_WorkGroupID.y) * RASTER_THREADS + gl_LocalInvocationIndex;
}

void list_survivors(RasterInputs raster, uint first_id) {
    VisibleCluster cluster;
    if (!load_cluster(raster.visible, first_id, cluster)) cluster.bits = 0;
    if (HAS_FEATURE(FEATURE_POINTS_AND_LINES) && has_points(cluster)) {
        draw_points(raster, cluster, first_id);
        cluster.bits = 0;
    }
    uint count = cluster.bits & VISIBLE_COUNT_MASK, triangles[TRIANGLES_PER_THREAD];
    [[unroll]] for (uint turn = 0; turn < TRIANGLES_PER_THREAD; turn++) {
        triangles[turn] = triangle_number(turn) < count ? cluster.triangles.at[triangle_number(turn)] : 0;
    }
    if ((cluster.bits & VISIBLE_IS_INSIDE) != 0) find_cells(raster, cluster, true); else find_cells(raster, cluster, false);
    // Lines are widened only as each triangle is loaded.
    bool is_widened = HAS_FEATURE(FEATURE_POINTS_AND_LINES) && (cluster.bits & VISIBLE_LINES) != 0;
    barrier();
    [[unroll]] for (uint turn = 0; turn < TRIANGLES_PER_THREAD; turn++) {
        if (triangle_number(turn) < count && (is_widened || may_cover_a_center(unpack_corners(triangles[turn])))) {
            survivors[atomicAdd(survivor_count, 1)] = first_id + triangle_number(turn);
        }
    }
    barrier();
}

// Draws survivors until there are too few for all threads, or until there are none if it is the `last` time.
void draw_survivors(RasterInputs raster, TileQueue queue, bool is_last) {
    uint count = survivor_count, kept = is_last ? 0 : count % RASTER_THREADS;
    for (uint i = kept + gl_LocalInvocationIndex; i < count; i += RASTER_THREADS) {
        rasterize_triangle(raster, queue, cluster_of(raster.visible, survivors[i]), survivors[i]);
    }
    barrier();
    if (gl_LocalInvocationIndex == 0) survivor_count = kept;
}

// The slow pass takes all triangles of a deferred cluster.
void list_all(RasterInputs raster, uint slot) {
    uint id = slot << TRIANGLE_BITS | triangle_number(0);
    VisibleCluster cluster;
    barrier();
    if (load_cluster(raster.visible, id, cluster)) survivors[atomicAdd(survivor_count, 1)] = id;
    barrier();
}

void rasterize_clusters(RasterInputs raster, TileQueue queue) {
    if (gl_LocalInvocationIndex == 0) survivor_count = 0;
    uint count = IS_SLOW_PASS ? raster.work.value.lists[LIST].deferred_count : raster.work.value.lists[LIST].chunk_count;
    FOR_EACH_GROUP(group, count) {
        // Lavapipe loads for one more group than there is.
        uint number = min(group, count - 1);
        if (IS_SLOW_PASS) list_all(raster, queue.deferred.at[number]); else list_survivors(raster, listed_chunk(raster, number));
        draw_survivors(raster, queue, group + gl_NumWorkGroups.x >= count);
    }
}
