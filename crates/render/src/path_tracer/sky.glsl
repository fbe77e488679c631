// Picks directions by how bright the environment is there.
#include "random.glsl"

// The panorama in cells. `shares` has the running totals of the rows, and then those within each row.
struct SkyMap {
    Shares shares;
    uvec2 size;
};

uint row_start(SkyMap sky, uint row) {
    return sky.size.y + 1 + row * (sky.size.x + 1);
}

// Cells are even in longitude and latitude, and so is a direction within its cell.
float sky_density_at(SkyMap sky, float chance, float sine) {
    return chance * float(sky.size.x * sky.size.y) / (2.0 * PI * PI * max(sine, 1e-6));
}

vec3 sample_sky(SkyMap sky, vec2 u, out float density) {
    float row_chance, column_chance;
    uint row = pick(sky.shares, 0, sky.size.y, u.y, row_chance);
    uint column = pick(sky.shares, row_start(sky, row), sky.size.x, u.x, column_chance);
    vec2 place = (vec2(column, row) + u) / vec2(sky.size), around = on_circle(place.x - 0.5), down = on_circle(place.y / 2.0);
    density = sky_density_at(sky, row_chance * column_chance, down.y);
    return normalize(vec3(around.x * down.y, down.x, around.y * down.y));
}

float sky_density(SkyMap sky, vec3 direction) {
    float sine = length(direction.xz);
    vec2 place = vec2(0.5 + (sine > 0.0 ? atan(direction.z, direction.x) : 0.0) / (2.0 * PI), atan(sine, direction.y) / PI);
    uvec2 cell = min(uvec2(max(place, 0.0) * vec2(sky.size)), sky.size - 1);
    return sky_density_at(sky, chance_of(sky.shares, cell.y) * chance_of(sky.shares, row_start(sky, cell.y) + cell.x), sine);
}
