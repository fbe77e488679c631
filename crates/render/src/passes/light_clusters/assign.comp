#version 460
// One thread fills each word of each cell's mask.
#include "lighting/light_clusters.glsl"
#include "scene/tables.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMETERS AssignLights {
    ViewBatch views;
    Lights lights;
    LightGrid grid;
};

// The four sides of a tile, with unit normals that point inwards.
mat4 tile_planes(View view, uint tile) {
    vec2 first = vec2(tile % grid.tiles_across, tile / grid.tiles_across) * LIGHT_TILE;
    vec2 least = 2.0 * first / vec2(view.size) - 1.0, most = least + 2.0 * LIGHT_TILE / vec2(view.size);
    vec4 x = view.clip_from_relative[0], y = view.clip_from_relative[1], w = view.clip_from_relative[3];
    mat4 planes = mat4(x - least.x * w, most.x * w - x, y - least.y * w, most.y * w - y);
    [[unroll]] for (int i = 0; i < 4; i++) planes[i] /= length(planes[i].xyz);
    return planes;
}

void main() {
    uint cell = gl_GlobalInvocationID.x, word = gl_GlobalInvocationID.y;
    if (cell >= grid.cell_count || word >= grid.words) return;
    View view = view_at(views, gl_WorkGroupID.z);
    mat4 planes = tile_planes(view, max(cell, LIGHT_SLICES) - LIGHT_SLICES);
    uint first = view.lights.first + view.lights.unranged_count + 32 * word, mask = 0;
    for (uint i = first; i < min(first + 32, view.lights.first + view.lights.count); i++) {
        vec3 center = lights.at[i].position - view.eye;
        float range = inversesqrt(lights.at[i].inverse_range2), depth = dot(center, view.forward);
        bool reaches = cell < LIGHT_SLICES
            ? slice_at(view, depth - range) <= cell && cell <= slice_at(view, depth + range)
            : all(greaterThan(vec4(center, 1.0) * planes, vec4(-range)));
        mask |= uint(reaches) << (i - first);
    }
    grid.masks.at[mask_index(grid, view.layer, cell) + word] = mask;
}
