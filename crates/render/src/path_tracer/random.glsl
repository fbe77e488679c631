// Low-discrepancy numbers: Burley, "Practical Hash-based Owen Scrambling", 2020.
#include "prelude.glsl"

struct Sampler {
    // It changes with each draw, so that the dimensions are unrelated.
    uint seed;
    uint index;
};

// Wellons's "lowbias32".
uint hash(uint x) {
    x = (x ^ x >> 16) * 0x7FEB352Du;
    x = (x ^ x >> 15) * 0x846CA68Bu;
    return x ^ x >> 16;
}

// From 0 up to, and never at, 1.
float fraction_of(uint bits) {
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
vec2 draw_pair(inout Sampler stream) {
    stream.seed = hash(stream.seed + 0x9E3779B9u);
    uint x = bitfieldReverse(permute(bitfieldReverse(stream.index), stream.seed)), y = x;
    // The second is the first times Pascal's triangle, modulo 2.
    y ^= y >> 1 & 0x55555555u;
    y ^= y >> 2 & 0x33333333u;
    y ^= y >> 4 & 0x0F0F0F0Fu;
    y ^= y >> 8 & 0x00FF00FFu;
    y ^= y >> 16;
    uint first = hash(stream.seed ^ 1u), second = hash(first);
    return vec2(fraction_of(bitfieldReverse(permute(x, first))), fraction_of(bitfieldReverse(permute(y, second))));
}

// For what needs a different number for each triangle that a ray passes.
uint draw_bits(Sampler stream) {
    return hash(stream.seed ^ hash(stream.index));
}

vec2 on_circle(float turns) {
    return vec2(cos(2.0 * PI * turns), sin(2.0 * PI * turns));
}

vec2 on_disc(vec2 u) {
    return sqrt(u.x) * on_circle(u.y);
}

// Barycentric weights, evenly over the area.
vec3 on_triangle(vec2 u) {
    float root = sqrt(u.x);
    return vec3(1.0 - root, root * (1.0 - u.y), root * u.y);
}

CONSTANT_ARRAY(Shares, float, 4);

// `shares` holds `count` + 1 running totals from `first` on, which run from 0 to 1. `u` is made ready
// for another use.
uint pick(Shares shares, uint first, uint count, inout float u, out float chance) {
    uint picked = 0;
    for (uint span = count; span > 1; span -= span / 2) {
        if (shares.at[first + picked + span / 2] <= u) picked += span / 2;
    }
    float start = shares.at[first + picked];
    chance = shares.at[first + picked + 1] - start;
    u = min((u - start) / chance, 0.99999994);
    return picked;
}

float chance_of(Shares shares, uint index) {
    return shares.at[index + 1] - shares.at[index];
}

// Veach's power heuristic, as a ratio so that no density overflows.
float share_of_strategy(float own_density, float other_density) {
    return own_density > 0.0 ? 1.0 / (1.0 + square(other_density / own_density)) : 0.0;
}

// Whether a candidate replaces the one that is kept, so that each ends up kept by its share of the total.
bool replaces(float weight, inout float total, inout float u) {
    if (!(weight > 0.0)) return false;
    total += weight;
    float chance = weight / total;
    bool does = u < chance;
    u = min(does ? u / chance : (u - chance) / (1.0 - chance), 0.99999994);
    return does;
}
