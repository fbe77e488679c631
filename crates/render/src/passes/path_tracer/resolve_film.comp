#version 460
// Turns sums of radiance into an exposed image.
#include "common/view.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS ResolveFilm {
    ViewBatch views;
    Colors light;
    float samples;
    float exposure;
    uint color;
    uint padding;
};

void main() {
    View view = view_at(views, gl_WorkGroupID.z);
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (!is_inside(view, pixel)) return;
    vec4 mean = light.at[pixel_index(view, pixel)] / samples;
    store_layer(color, pixel, view.layer, vec4(clamp(mean.rgb * exposure, 0.0, HALF_MAX), saturate(mean.a)));
}
