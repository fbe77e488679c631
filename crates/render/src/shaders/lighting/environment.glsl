// Samples the environment: its prefiltered cube and its panorama.
#include "common/camera.glsl"

const uint ENVIRONMENT_SIDE = 256;
const uint ENVIRONMENT_LEVELS = 6;

// Levels crowd at low roughness, where blur changes fastest to the eye.
float roughness_of_level(uint level) {
    float fraction = float(level) / (ENVIRONMENT_LEVELS - 1);
    return fraction * sqrt(fraction);
}

// At roughness 1 the blur is a cosine lobe, so that level also lights diffuse surfaces.
vec3 environment_light(EnvironmentMaps maps, vec3 direction, float roughness) {
    float level = pow(max(roughness, 1e-6), 2.0 / 3.0) * (ENVIRONMENT_LEVELS - 1);
    return textureLod(samplerCube(sampled_cubes[maps.cube], samplers[maps.linear_sampler]), direction, level).rgb * maps.brightness;
}

// The panorama is filtered by hand, since not every adapter filters 32-bit floats. The middle of the image is +X.
vec3 panorama_light(uint panorama, vec3 direction) {
    ivec2 size = textureSize(sampled_images[panorama], 0);
    float level_length = length(direction.xz);
    vec2 uv = vec2(0.5 + (level_length > 0.0 ? atan(direction.z, direction.x) : 0.0) / (2.0 * PI), atan(level_length, direction.y) / PI);
    vec2 position = uv * vec2(size) - 0.5, t = fract(position);
    ivec2 first = ivec2(floor(position));
    ivec2 x = (first.x + size.x + ivec2(0, 1)) % size.x, y = clamp(first.y + ivec2(0, 1), 0, size.y - 1);
    return mix(
        mix(fetch(panorama, ivec2(x[0], y[0])), fetch(panorama, ivec2(x[1], y[0])), t.x),
        mix(fetch(panorama, ivec2(x[0], y[1])), fetch(panorama, ivec2(x[1], y[1])), t.x), t.y).rgb;
}

// The exposed light of the panorama behind a pixel. It is transparent where the maps stand for darkness.
vec4 environment_behind(View view, uvec2 pixel, float exposure) {
    if (view.environment.brightness == 0.0) return vec4(0.0);
    vec3 direction = -direction_to_eye(view, unproject(view, vec2(pixel) + 0.5, 1.0));
    return vec4(min(panorama_light(view.environment.panorama, direction) * exposure, HALF_MAX), 1.0);
}
