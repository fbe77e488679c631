#version 460
// One thread for each word of each cell's mask.
#include "lighting/light_clusters.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMETERS AssignLights {
    View view;
    SceneTables scene;
    LightGrid cells;
    uint cell_count;
    uint light_count;
};

// The four sides of a tile, with unit normals that point inwards.
mat4 tile_planes(uint tile) {
    vec2 first = vec2(tile % cells.tiles_across, tile / cells.tiles_across) * LIGHT_TILE;
    vec2 least = 2.0 * first / vec2(view.size) - 1.0, most = least + 2.0 * LIGHT_TILE / vec2(view.size);
    vec4 x = view.clip_from_relative[0], y = view.clip_from_relative[1], w = view.clip_from_relative[3];
    mat4 planes = mat4(x - least.x * w, most.x * w - x, y - least.y * w, most.y * w - y);
    [[unroll]] for (int i = 0; i < 4; i++) planes[i] /= length(planes[i].xyz);
    return planes;
}

void main() {
    uint cell = gl_GlobalInvocationID.x, word = gl_GlobalInvocationID.y;
    if (cell >= cell_count || word >= cells.words) return;
    mat4 planes = tile_planes(max(cell, LIGHT_SLICES) - LIGHT_SLICES);
    uint first = scene.unranged_light_count + 32 * word, mask = 0;
    for (uint i = first; i < min(first + 32, light_count); i++) {
        vec3 center = scene.lights.at[i].position - view.eye;
        float range = inversesqrt(scene.lights.at[i].inverse_range2), depth = dot(center, view.forward);
        bool reaches = cell < LIGHT_SLICES
            ? slice_at(cells, depth - range) <= cell && cell <= slice_at(cells, depth + range)
            : all(greaterThan(vec4(center, 1.0) * planes, vec4(-range)));
        mask |= uint(reaches) << (i - first);
    }
    cells.masks.at[cell * cells.words + word] = mask;
}
