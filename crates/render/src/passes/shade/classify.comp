#version 460
// Adds each tile to the bin of every material class that has a pixel in it.

#extension GL_KHR_shader_subgroup_arithmetic : require
#include "tiles.glsl"

PARAMETERS ClassifyTiles {
    SceneTables scene;
    VisibleSet visible;
    ClassBins binned;
    WordPairs pixels;
    uvec2 size;
};

shared uint tile_bins;

uint bin_at(uvec2 pixel) {
    uvec2 id_depth = pixels.at[pixel.y * size.x + pixel.x];
    if (id_depth.y == 0) return 0;
    uint instance = visible.clusters.at[id_depth.x >> TRIANGLE_BITS].instance;
    return bin_of(binned, scene.materials.at[scene.instances.at[instance].material].shading_class);
}

void main() {
    if (gl_LocalInvocationIndex == 0) tile_bins = 0;
    barrier();
    uint bins = subgroupOr(1u << bin_at(min(gl_GlobalInvocationID.xy, size - 1)));
    if (subgroupElect()) atomicOr(tile_bins, bins);
    barrier();

    uint bin = gl_LocalInvocationIndex;
    if (bin < MAX_CLASSES && (tile_bins & (1u << bin)) != 0) {
        uint index = atomicAdd(binned.bins.at[bin].tile_count, 1);
        atomicMax(binned.bins.at[bin].dispatch.x, dispatch_for(index + 1).x);
        binned.tiles.at[bin * binned.capacity + index] = gl_WorkGroupID.x | gl_WorkGroupID.y << 16;
    }
}
