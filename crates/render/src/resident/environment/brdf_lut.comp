#version 460
// Integrates the table that directional_albedo() reads.
#include "brdf/brdf_lut.glsl"
#include "brdf/microfacet.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMETERS IntegrateBrdf {
    uint table;
};

const uint SAMPLES = 512;

void main() {
    vec2 at = vec2(gl_GlobalInvocationID.xy) / (BRDF_LUT_SIZE - 1);
    float n_dot_v = max(square(at.x), 1e-3), alpha = max(square(at.y), 1e-4);
    vec3 to_eye = vec3(sqrt(1.0 - square(n_dot_v)), 0.0, n_dot_v), sum = vec3(0.0);
    // Turns the lobe's masking and shadowing into shadowing alone.
    float unmask = 2.0 * (n_dot_v + sqrt(mix(square(n_dot_v), 1.0, square(alpha))));
    for (uint i = 0; i < SAMPLES; i++) {
        float height = (i + 0.5) / SAMPLES, angle = 2.0 * PI * float(bitfieldReverse(i)) / 4294967296.0;
        vec2 around = vec2(cos(angle), sin(angle));
        vec3 half_vector = sample_ggx_vndf(to_eye, vec2(alpha), around, height);
        float n_dot_l = reflect(-to_eye, half_vector).z, grazing = schlick_weight(dot(to_eye, half_vector));
        if (n_dot_l > 0.0) sum.xy += vec2(1.0 - grazing, grazing) * ggx_visibility(n_dot_l, n_dot_v, alpha) * n_dot_l * unmask;

        vec3 to_light = vec3(around * sqrt(1.0 - square(height)), height);
        sum.z += 2.0 * PI * sheen_lobe(height, n_dot_v, normalize(to_eye + to_light).z, at.y);
    }
    store(table, gl_GlobalInvocationID.xy, vec4(min(sum / SAMPLES, 1.0), 0.0));
}
