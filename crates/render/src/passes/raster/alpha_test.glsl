// What the fragment shaders share. Masks use the same derivatives as the compute rasterizer's.
#include "hardware.glsl"
#include "fragments.glsl"

layout(location = 0) flat in uint id;

bool fragment_fails_alpha_test() {
    VisibleCluster cluster = visible.clusters.at[id >> TRIANGLE_BITS];
    View view = visible.views.at[cluster.view];
    return fails_alpha_test(LOAD_TRIANGLE(cluster, id, view), uvec2(gl_FragCoord.xy) - view.origin, view.size);
}
