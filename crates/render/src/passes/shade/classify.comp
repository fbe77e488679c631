#version 460
// Adds each tile to the bin of every material class that has a pixel in it.
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "tiles.glsl"

PARAMETERS ClassifyTiles {
    ViewBatch views;
    SceneTables scene;
    VisibleSet visible;
    ClassBins binned;
    WordPairs pixels;
};

shared uint tile_bins;

uint bin_at(uint index) {
    uvec2 id_depth = pixels.at[index];
    if (id_depth.y == 0) return 0;
    uint instance = visible.clusters.at[id_depth.x >> TRIANGLE_BITS].instance;
    return bin_of(binned, scene.materials.at[scene.instances.at[instance].material].shading_class);
}

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    if (gl_LocalInvocationIndex == 0) tile_bins = 0;
    barrier();
    uint bins = subgroupOr(1u << bin_at(pixel_index(view, min(gl_GlobalInvocationID.xy, view.size - 1))));
    if (subgroupElect()) atomicOr(tile_bins, bins);
    barrier();

    uint bin = gl_LocalInvocationIndex;
    if (bin < MAX_CLASSES && (tile_bins & (1u << bin)) != 0) {
        uint index = atomicAdd(binned.bins.at[bin].tile_count, 1);
        if (index % BIN_ROW_TILES == 0) atomicAdd(binned.bins.at[bin].dispatch.y, 1);
        binned.tiles.at[bin * binned.capacity + index] = uvec2(gl_WorkGroupID.x | gl_WorkGroupID.y << 16, view.layer);
    }
}
