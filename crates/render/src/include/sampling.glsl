// Samples a texture over a pixel's footprint.

// As the Vulkan specification describes it: trilinear taps along the longer axis.
vec4 sample_anisotropically(uint image, uint filtering, vec2 uv, vec2 per_x, vec2 per_y, float most_taps) {
    vec2 size = vec2(textureSize(sampled_images[nonuniformEXT(image)], 0));
    float along_x = length(per_x * size), along_y = length(per_y * size);
    float longer = max(along_x, along_y);
    // Taps less than a texel apart would add nothing.
    float ratio = clamp(longer / max(min(along_x, along_y), 1.0), 1.0, most_taps);
    float taps = round(ratio), lod = log2(longer / ratio);
    vec2 step = (along_x > along_y ? per_x : per_y) / taps;
    vec4 sum = vec4(0.0);
    for (float tap = 0.5 - taps / 2.0; tap < taps / 2.0; tap++) {
        sum += textureLod(nonuniformEXT(sampler2D(sampled_images[image], samplers[filtering])), uv + tap * step, lod);
    }
    return sum / taps;
}

vec4 sample_texture(TextureUse use, vec2 uv, vec2 per_x, vec2 per_y) {
    uint filtering = use.sampler_and_set & SAMPLER_INDEX_MASK;
    if (HAS_FEATURE(FEATURE_SHADER_ANISOTROPY)) {
        float most_taps = (use.sampler_and_set & SAMPLER_IS_SMOOTH) != 0 ? 8.0 : 1.0;
        return sample_anisotropically(use.image, filtering, uv, per_x, per_y, most_taps);
    }
    return textureGrad(nonuniformEXT(sampler2D(sampled_images[use.image], samplers[filtering])), uv, per_x, per_y);
}
