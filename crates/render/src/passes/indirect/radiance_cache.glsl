// A hash grid in world space of the light that leaves surfaces, at which rays can end: Binder et al., "Massively
// Parallel Path Space Filtering", 2019, and Boissé et al., "GI-1.0", 2022.
#include "common/random.glsl"
#include "common/camera.glsl"

// A cell is in one of this many neighbouring entries.
const uint CACHE_BUCKET = 4;
// A frame's sums are in fixed point, with room for this many samples of the greatest light.
const uint CACHE_MAX_SAMPLES = 1023;
const float CACHE_UNIT = 1024.0;
const float CACHE_MAX_LIGHT = 4096.0;

struct CacheEntry {
    // This is the cell's checksum, or 0 if the entry is free.
    uint key;
    // This is how many samples the mean counts for.
    float weight;
    // This is the mean of the exposed light, in half floats.
    uvec2 mean;
};
ARRAY(CacheEntries, CacheEntry, 16);

struct RadianceCache {
    CacheEntries entries;
    // Each entry has this frame's sums of red, green and blue, and their count.
    WordQuads sums;
    // This is a power of two.
    uint capacity;
    // A cell is at least this fraction of the view's height across.
    float relative_cell_size;
};

vec3 mean_of(CacheEntry entry) {
    return vec3(unpackHalf2x16(entry.mean.x), unpackHalf2x16(entry.mean.y).x);
}

// Returns the hash and the checksum of the cell that a ray finds after `distance`. Cells grow with that distance and
// with their distance from the eye, so no scale needs tuning. Directions keep the two sides of a wall apart.
uvec2 cell_at(RadianceCache cache, View view, vec3 position, float from_eye, vec3 normal, vec3 direction, float distance) {
    float in_view = cache.relative_cell_size * view.size.y * footprint_at(view, from_eye);
    float level = ceil(log2(max(max(in_view, distance / 8.0), 1e-30))), size = exp2(level);
    // The offset keeps walls at round coordinates from lying between two cells.
    uvec3 cell = uvec3(ivec3(floor(clamp(position / size + 0.38, -1e9, 1e9))));
    uvec3 facing = uvec3(round(1.1 * normal) + 1.0), heading = uvec3(lessThan(direction, vec3(0.0)));
    uint kind = uint(level + 128.0) << 10 | uint(distance < size) << 9 | facing.x << 7 | facing.y << 5 | facing.z << 3 | heading.x << 2 | heading.y << 1 | heading.z;
    uint slot = hash(cell.x + hash(cell.y + hash(cell.z + hash(kind))));
    return uvec2(slot & (cache.capacity - CACHE_BUCKET), max(hash(kind + hash(cell.z ^ hash(cell.x ^ hash(cell.y)))), 1));
}

// Returns false if the cell has no light yet.
bool look_up(RadianceCache cache, uvec2 cell, out vec3 light) {
    CacheEntry found = CacheEntry(0, 0.0, uvec2(0));
    [[unroll]] for (uint i = 0; i < CACHE_BUCKET; i++) {
        CacheEntry entry = cache.entries.at[cell.x + i];
        if (entry.key == cell.y) found = entry;
    }
    light = mean_of(found);
    return found.weight > 0.0;
}

// Returns the cell's entry, or NONE if its bucket is full.
uint find_or_insert(RadianceCache cache, uvec2 cell) {
    [[unroll]] for (uint i = 0; i < CACHE_BUCKET; i++) if (cache.entries.at[cell.x + i].key == cell.y) return cell.x + i;
    for (uint i = 0; i < CACHE_BUCKET; i++) {
        uint held = atomicCompSwap(cache.entries.at[cell.x + i].key, 0, cell.y);
        if (held == 0 || held == cell.y) return cell.x + i;
    }
    return NONE;
}

// `dither` is from 0 to 1, and keeps faint light from being rounded away.
void deposit(RadianceCache cache, uint entry, vec3 light, float dither) {
    if (entry == NONE || atomicAdd(cache.sums.at[entry].w, 1) >= CACHE_MAX_SAMPLES) return;
    uvec3 fixed_point = uvec3(min(light, CACHE_MAX_LIGHT) * CACHE_UNIT + dither);
    atomicAdd(cache.sums.at[entry].x, fixed_point.x);
    atomicAdd(cache.sums.at[entry].y, fixed_point.y);
    atomicAdd(cache.sums.at[entry].z, fixed_point.z);
}
