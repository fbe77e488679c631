// What the fragment shaders share. Masks use the same derivatives as the compute rasterizer's.
#include "raster.glsl"

bool fragment_fails_alpha_test(RasterInputs raster, uint id, uvec2 pixel) {
    VisibleCluster cluster = cluster_of(raster.visible, id);
    return fails_alpha_test(load_triangle(raster.scene, raster.views, cluster, id), pixel, raster.views.at[cluster.view].size);
}

// A point is drawn as its box, of which only the disc counts.
bool fragment_misses_point(RasterInputs raster, uint id, uvec2 pixel) {
    VisibleCluster cluster = cluster_of(raster.visible, id);
    return has_points(cluster) && !sprite_covers(load_point(raster.scene, raster.views, cluster, id), ivec2(pixel));
}
