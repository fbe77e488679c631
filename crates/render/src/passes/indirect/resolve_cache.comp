#version 460
// Adds each cell's new samples to its mean, and frees the cells that no path has visited for long.
#include "common/color.glsl"
#include "radiance_cache.glsl"

layout(local_size_x = 256) in;

PARAMETERS ResolveCache {
    RadianceCache cache;
    Words retention;
    // The weight of older samples falls by this factor with each frame.
    float decay;
    uint padding;
};

const float MIN_WEIGHT = 0.01;

void main() {
    uint index = gl_GlobalInvocationID.x;
    CacheEntry entry = cache.entries.at[index];
    if (entry.key == 0) return;
    uvec4 sums = cache.sums.at[index];
    float kept = entry.weight * decay * uintBitsToFloat(retention.at[0]), weight = kept + min(sums.w, CACHE_MAX_SAMPLES);
    vec3 mean = round_to_half(vec4((mean_of(entry) * kept + vec3(sums.xyz) / CACHE_UNIT) / weight, 0.0)).rgb;
    cache.entries.at[index] = weight > MIN_WEIGHT ? CacheEntry(entry.key, weight, uvec2(packHalf2x16(mean.rg), packHalf2x16(mean.bb))) : CacheEntry(0, 0.0, uvec2(0));
    if (sums.w != 0) cache.sums.at[index] = uvec4(0);
}
