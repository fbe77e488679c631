// The split-sum table: Karis, "Real Shading in Unreal Engine 4", 2013.
#include "prelude.glsl"

const uint BRDF_LUT_SIZE = 64;

struct BrdfLut {
    uint image;
    uint linear_sampler;
};

// The single-scattering albedo is f0 * x + f90 * y. That of a white sheen is z.
vec3 directional_albedo(BrdfLut lut, float n_dot_v, float roughness) {
    vec2 texel = vec2(sqrt(n_dot_v), roughness) * (BRDF_LUT_SIZE - 1) + 0.5;
    return sample_level(lut.image, lut.linear_sampler, texel / BRDF_LUT_SIZE, 0.0).xyz;
}
