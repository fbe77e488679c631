// What the fragment shaders share. Masks use the same derivatives as the compute rasterizer's.
#include "hardware.glsl"
#include "fragments.glsl"

layout(location = 0) flat in uint id;

bool fragment_is_hole() {
    VisibleCluster cluster = visible.clusters.at[id >> TRIANGLE_BITS];
    View view = visible.views.at[cluster.view];
    return is_hole(LOAD_TRIANGLE(cluster, id, view), uvec2(gl_FragCoord.xy) - view.origin, view.size);
}
