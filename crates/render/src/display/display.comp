#version 460
// Tone-maps one sample and adds it to the others. After the last, it lays the mean over the
// background and encodes it. Averaging after the tone map keeps bright edges smooth.

#include "prelude.glsl"
#include "color.glsl"
#include "tone_map.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

PARAMETERS Display {
    // sRGB with straight alpha, at the top and the bottom of the image.
    vec4 background[2];
    // The sum of the earlier samples. Unused if there is only one.
    Colors sums;
    uvec2 size;
    uint sample_index;
    uint sample_count;
    uint curve;
    uint color;
    uint picture;
    uint padding;
};

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size))) return;
    vec4 sum = texelFetch(sampled_images[color], ivec2(pixel), 0);
    sum.rgb = sum.a > 0.0 ? tone_map(curve, sum.rgb / sum.a) * sum.a : vec3(0.0);

    uint index = pixel.y * size.x + pixel.x;
    if (sample_index > 0) sum += sums.at[index];
    if (sample_index + 1 < sample_count) {
        sums.at[index] = sum;
        return;
    }
    vec4 mean = sum / sample_count;
    vec4 behind = mix(background[0], background[1], (pixel.y + 0.5) / size.y);
    mean += vec4(linear_from_srgb(behind.rgb), 1.0) * behind.a * (1.0 - mean.a);
    vec3 straight = mean.a > 0.0 ? mean.rgb / mean.a : vec3(0.0);
    imageStore(storage_images[picture], ivec2(pixel), vec4(srgb_from_linear(straight), mean.a));
}
