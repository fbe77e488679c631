// Importance-samples the environment by its brightness. Directions are in the panorama's own axes.
#include "common/random.glsl"
#include "common/view.glsl"

uint row_start(EnvironmentCdf sky, uint row) {
    return sky.size.y + 1 + row * (sky.size.x + 1);
}

// Cells are uniform in longitude and latitude, and so is a direction within its cell.
float environment_pdf_at(EnvironmentCdf sky, float probability, float sine) {
    return probability * float(sky.size.x * sky.size.y) / (2.0 * PI * PI * max(sine, 1e-6));
}

vec3 sample_environment_cdf(EnvironmentCdf sky, vec2 u, out float pdf) {
    float row_probability, column_probability;
    uint row = sample_cdf(sky.cdf, 0, sky.size.y, u.y, row_probability);
    uint column = sample_cdf(sky.cdf, row_start(sky, row), sky.size.x, u.x, column_probability);
    vec2 uv = (vec2(column, row) + u) / vec2(sky.size), around = on_circle(uv.x - 0.5), down = on_circle(uv.y / 2.0);
    pdf = environment_pdf_at(sky, row_probability * column_probability, down.y);
    return normalize(vec3(around.x * down.y, down.x, around.y * down.y));
}

float environment_pdf(EnvironmentCdf sky, vec3 direction) {
    float sine = length(direction.xz);
    vec2 uv = vec2(0.5 + (sine > 0.0 ? atan(direction.z, direction.x) : 0.0) / (2.0 * PI), atan(sine, direction.y) / PI);
    uvec2 cell = min(uvec2(max(uv, 0.0) * vec2(sky.size)), sky.size - 1);
    return environment_pdf_at(sky, cdf_probability(sky.cdf, cell.y) * cdf_probability(sky.cdf, row_start(sky, cell.y) + cell.x), sine);
}
