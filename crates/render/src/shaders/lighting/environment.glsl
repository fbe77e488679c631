// Samples the environment: its prefiltered cube and its panorama.
#include "common/camera.glsl"

const uint ENVIRONMENT_SIDE = 256;
const uint ENVIRONMENT_LEVELS = 6;
const uint DIFFUSE_SIDE = 32;

// Levels crowd at low roughness, where blur changes fastest to the eye.
float roughness_of_level(uint level) {
    float fraction = float(level) / (ENVIRONMENT_LEVELS - 1);
    return fraction * sqrt(fraction);
}

vec3 panorama_from_world(EnvironmentMaps maps, vec3 direction) {
    vec2 level = mat2(maps.rotation, -maps.rotation.y, maps.rotation.x) * direction.xz;
    return vec3(level.x, direction.y, level.y);
}

vec3 world_from_panorama(EnvironmentMaps maps, vec3 direction) {
    maps.rotation.y = -maps.rotation.y;
    return panorama_from_world(maps, direction);
}

// Returns the irradiance on a surface with this normal, over π.
vec3 diffuse_environment_light(EnvironmentMaps maps, vec3 normal) {
    return textureLod(samplerCube(sampled_cubes[maps.diffuse_cube], samplers[maps.linear_sampler]), panorama_from_world(maps, normal), 0.0).rgb * maps.brightness;
}

// At roughness 1 the blur is a cosine lobe.
vec3 environment_light(EnvironmentMaps maps, vec3 direction, float roughness) {
    float level = pow(max(roughness, 1e-6), 2.0 / 3.0) * (ENVIRONMENT_LEVELS - 1);
    return textureLod(samplerCube(sampled_cubes[maps.cube], samplers[maps.linear_sampler]), panorama_from_world(maps, direction), level).rgb * maps.brightness;
}

vec3 panorama_texel(uint panorama, float ceiling, int x, int y) {
    vec3 light = fetch(panorama, ivec2(x, y)).rgb;
    return max_component(light) > ceiling ? light * (ceiling / max_component(light)) : light;
}

// The panorama is filtered by hand, since not every adapter filters 32-bit floats. The middle of the image is +X.
vec3 panorama_light(uint panorama, float ceiling, vec3 direction) {
    ivec2 size = textureSize(sampled_images[panorama], 0);
    float level_length = length(direction.xz);
    vec2 uv = vec2(0.5 + (level_length > 0.0 ? atan(direction.z, direction.x) : 0.0) / (2.0 * PI), atan(level_length, direction.y) / PI);
    vec2 position = uv * vec2(size) - 0.5, t = fract(position);
    ivec2 first = ivec2(floor(position));
    ivec2 x = (first.x + size.x + ivec2(0, 1)) % size.x, y = clamp(first.y + ivec2(0, 1), 0, size.y - 1);
    return mix(
        mix(panorama_texel(panorama, ceiling, x[0], y[0]), panorama_texel(panorama, ceiling, x[1], y[0]), t.x),
        mix(panorama_texel(panorama, ceiling, x[0], y[1]), panorama_texel(panorama, ceiling, x[1], y[1]), t.x), t.y);
}

// Returns the unfiltered light from a direction, without the sun.
vec3 environment_radiance(EnvironmentMaps maps, vec3 direction) {
    return panorama_light(maps.panorama, maps.ceiling, panorama_from_world(maps, direction)) * maps.intensity;
}

// Returns what the eye sees in a direction, sun and all.
vec3 environment_in_view(EnvironmentMaps maps, vec3 direction) {
    maps.ceiling = 3e38;
    return environment_radiance(maps, direction);
}
