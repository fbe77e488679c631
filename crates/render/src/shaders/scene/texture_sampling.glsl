// Samples a texture over a pixel's footprint.
#include "scene/features.glsl"

// Takes trilinear taps along the longer axis, as the Vulkan specification describes.
vec4 sample_anisotropically(uint image, uint sampler_index, vec2 uv, vec2 ddx, vec2 ddy, float max_taps) {
    vec2 size = vec2(textureSize(sampled_images[nonuniformEXT(image)], 0));
    float along_x = length(ddx * size), along_y = length(ddy * size);
    float longer = max(along_x, along_y);
    // Taps less than a texel apart would add nothing.
    float ratio = clamp(longer / max(min(along_x, along_y), 1.0), 1.0, max_taps);
    float taps = round(ratio), lod = log2(longer / ratio);
    vec2 step = (along_x > along_y ? ddx : ddy) / taps;
    vec4 sum = vec4(0.0);
    for (float tap = 0.5 - taps / 2.0; tap < taps / 2.0; tap++) {
        sum += textureLod(nonuniformEXT(sampler2D(sampled_images[image], samplers[sampler_index])), uv + tap * step, lod);
    }
    return sum / taps;
}

vec4 sample_texture(TextureUse use, vec2 uv, vec2 ddx, vec2 ddy) {
    uint sampler_index = use.sampler_and_set & SAMPLER_INDEX_MASK;
    if (HAS_FEATURE(FEATURE_SHADER_ANISOTROPY)) {
        float max_taps = (use.sampler_and_set & SAMPLER_IS_SMOOTH) != 0 ? 8.0 : 1.0;
        return sample_anisotropically(use.image, sampler_index, uv, ddx, ddy, max_taps);
    }
    return textureGrad(nonuniformEXT(sampler2D(sampled_images[use.image], samplers[sampler_index])), uv, ddx, ddy);
}
