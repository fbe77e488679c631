// What every shader starts with: the bindless table, buffer addresses and the parameter block.

#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require

layout(set = 0, binding = 0) uniform texture2D sampled_images[];
layout(set = 0, binding = 0) uniform utexture2D sampled_uint_images[];
layout(set = 0, binding = 0) uniform texture2DArray sampled_arrays[];
layout(set = 0, binding = 0) uniform utexture2DArray sampled_uint_arrays[];
layout(set = 0, binding = 0) uniform textureCube sampled_cubes[];
layout(set = 0, binding = 1) uniform writeonly image2D storage_images[];
layout(set = 0, binding = 1) uniform writeonly image2DArray storage_arrays[];
layout(set = 0, binding = 1) uniform writeonly imageCube storage_cubes[];
layout(set = 0, binding = 2) uniform sampler samplers[];

// Begins the shader's uniform block. Its name becomes the Rust struct that runs the shader.
#define PARAMETERS layout(set = 1, binding = 0, scalar) uniform

// Declare types of address. An alignment of 16 lets a driver load four words at once.
#define ADDRESS(alignment) layout(buffer_reference, scalar, buffer_reference_align = alignment)
#define ARRAY(Name, Element, alignment) ADDRESS(alignment) buffer Name { Element at[]; }
#define CONSTANT_ARRAY(Name, Element, alignment) \
    ADDRESS(alignment) readonly buffer Name { Element at[]; }
#define POINTER(Name, Target) ADDRESS(16) buffer Name { Target value; }
// Adding n to a row pointer moves it on by n rows.
#define ROW_POINTER(Name, Row) ADDRESS(16) readonly buffer Name { Row row; }

ARRAY(Words, uint, 4);
ARRAY(WordPairs, uvec2, 8);
ARRAY(WordQuads, uvec4, 16);
ARRAY(Colors, vec4, 16);
CONSTANT_ARRAY(Cdf, float, 4);

const uint NONE = 0xFFFFFFFF;
const uint MAX_WORKGROUPS = 65535;
const float PI = 3.14159265359;
const float HALF_MAX = 65504.0;

// A dispatch has at most MAX_WORKGROUPS, so each workgroup takes every such group of `count`.
#define FOR_EACH_GROUP(group, count) \
    for (uint group = gl_WorkGroupID.x, end_ = count; group < end_; group += gl_NumWorkGroups.x)

uint div_ceil(uint count, uint size) {
    return (count + size - 1) / size;
}

uvec3 dispatch_for(uint groups) {
    return uvec3(min(groups, MAX_WORKGROUPS), 1, 1);
}

float saturate(float x) {
    return clamp(x, 0.0, 1.0);
}

float square(float x) {
    return x * x;
}

float max_component(vec3 v) {
    return max(v.x, max(v.y, v.z));
}

// The result is `precise`, so that every triangle around a vertex gets the same bits for it and none cracks.
float affine_dot(vec4 row, vec3 p) {
    precise float result = fma(row.x, p.x, fma(row.y, p.y, fma(row.z, p.z, row.w)));
    return result;
}

// It gives `fallback` for NaN too.
vec3 normalize_or(vec3 v, vec3 fallback) {
    float length2 = dot(v, v);
    return length2 > 1e-37 ? v * inversesqrt(length2) : fallback;
}

vec3 any_perpendicular(vec3 v) {
    return normalize(cross(v, abs(v.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
}

vec4 fetch(uint image, ivec2 texel) {
    return texelFetch(sampled_images[image], texel, 0);
}

vec4 sample_level(uint image, uint linear_sampler, vec2 uv, float level) {
    return textureLod(sampler2D(sampled_images[image], samplers[linear_sampler]), uv, level);
}

void store(uint image, uvec2 texel, vec4 value) {
    imageStore(storage_images[image], ivec2(texel), value);
}

// A batch's images are arrays, with a layer for each view.

vec4 fetch_layer(uint image, ivec2 texel, uint layer) {
    return texelFetch(sampled_arrays[image], ivec3(texel, layer), 0);
}

vec4 sample_layer(uint image, uint linear_sampler, vec2 uv, uint layer, float level) {
    return textureLod(sampler2DArray(sampled_arrays[image], samplers[linear_sampler]), vec3(uv, layer), level);
}

void store_layer(uint image, uvec2 texel, uint layer, vec4 value) {
    imageStore(storage_arrays[image], ivec3(texel, layer), value);
}
