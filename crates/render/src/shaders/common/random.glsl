// Low-discrepancy numbers: Burley, "Practical Hash-based Owen Scrambling", 2020.
#include "prelude.glsl"

struct Sampler {
    // The seed changes with each draw, which decorrelates the dimensions.
    uint seed;
    uint index;
};

// Wellons's "lowbias32".
uint hash(uint x) {
    x = (x ^ x >> 16) * 0x7FEB352Du;
    x = (x ^ x >> 15) * 0x846CA68Bu;
    return x ^ x >> 16;
}

// The result is in [0, 1).
float to_unit_float(uint bits) {
    return float(bits >> 8) / 16777216.0;
}

// Each bit is flipped by a hash of those below it.
uint permute(uint x, uint seed) {
    x += seed;
    x ^= x * 0x6C50B47Cu;
    x ^= x * 0xB82F1E52u;
    x ^= x * 0xC7AFE638u;
    return x ^ x * 0x8D22F6E6u;
}

// The first two dimensions of Sobol's sequence, shuffled and scrambled.
vec2 next_2d(inout Sampler rng) {
    rng.seed = hash(rng.seed + 0x9E3779B9u);
    uint x = bitfieldReverse(permute(bitfieldReverse(rng.index), rng.seed)), y = x;
    // The second is the first times Pascal's triangle, modulo 2.
    y ^= y >> 1 & 0x55555555u;
    y ^= y >> 2 & 0x33333333u;
    y ^= y >> 4 & 0x0F0F0F0Fu;
    y ^= y >> 8 & 0x00FF00FFu;
    y ^= y >> 16;
    uint first = hash(rng.seed ^ 1u), second = hash(first);
    return vec2(to_unit_float(bitfieldReverse(permute(x, first))), to_unit_float(bitfieldReverse(permute(y, second))));
}

// These bits seed the alpha test, which needs a number for each triangle that a ray passes.
uint random_bits(Sampler rng) {
    return hash(rng.seed ^ hash(rng.index));
}

vec2 on_circle(float turns) {
    return vec2(cos(2.0 * PI * turns), sin(2.0 * PI * turns));
}

vec2 sample_disc(vec2 u) {
    return sqrt(u.x) * on_circle(u.y);
}

// Returns barycentric coordinates that are uniform over the area.
vec3 sample_triangle(vec2 u) {
    float root = sqrt(u.x);
    return vec3(1.0 - root, root * (1.0 - u.y), root * u.y);
}

// `cdf` holds `count` + 1 running totals from `first` on, which run from 0 to 1. `u` is rescaled,
// so that it can be used again.
uint sample_cdf(Cdf cdf, uint first, uint count, inout float u, out float probability) {
    uint picked = 0;
    for (uint span = count; span > 1; span -= span / 2) {
        if (cdf.at[first + picked + span / 2] <= u) picked += span / 2;
    }
    float start = cdf.at[first + picked];
    probability = cdf.at[first + picked + 1] - start;
    u = min((u - start) / probability, 0.99999994);
    return picked;
}

float cdf_probability(Cdf cdf, uint index) {
    return cdf.at[index + 1] - cdf.at[index];
}

// Veach's power heuristic, as a ratio so that no density overflows.
float power_heuristic(float sampled_pdf, float other_pdf) {
    return sampled_pdf > 0.0 ? 1.0 / (1.0 + square(other_pdf / sampled_pdf)) : 0.0;
}

// Weighted reservoir sampling. Returns whether the candidate replaces the one that is held.
bool reservoir_update(float weight, inout float total, inout float u) {
    if (!(weight > 0.0)) return false;
    total += weight;
    float probability = weight / total;
    bool replaces = u < probability;
    u = min(replaces ? u / probability : (u - probability) / (1.0 - probability), 0.99999994);
    return replaces;
}
