#version 460
// Makes a table of materials: the resident ones, and then a copy for each varied instance of each world.
// Shading thus reads a varied material as it reads any other. A workgroup takes one row.
#include "arrays.glsl"
#include "scene/tables.glsl"

const uint ROW_THREADS = 32;
layout(local_size_x = ROW_THREADS) in;

// An instance whose material varies, and its columns in the arrays, or NONE.
struct MaterialSource {
    uint instance;
    uint color_column;
    uint roughness_column;
    uint texture_column;
};
CONSTANT_ARRAY(MaterialSources, MaterialSource, 16);

ARRAY(VariedInstances, Instance, 16);
ARRAY(VariedMaterials, Material, 16);

PARAMETERS VaryMaterials {
    Materials materials;
    MaterialSources sources;
    // Each texture to choose from is the base colour of a resident material.
    Words texture_materials;
    WorldArray base_colors;
    WorldArray roughness;
    WorldArray textures;
    VariedInstances instances;
    VariedMaterials varied;
    uint resident_count;
    uint source_count;
    uint row_count;
    uint instance_count;
    uint texture_count;
    uint quads_per_row;
};

void vary(uint row, uint world, MaterialSource source) {
    vec3 color = vector_at(base_colors, world, source.color_column, 0);
    if (has_column(base_colors, source.color_column) && is_finite(vec4(color, 0.0))) varied.at[row].base_color.rgb = clamp(color, 0.0, 1.0);
    float value = float_at(roughness, world, source.roughness_column, 0);
    if (has_column(roughness, source.roughness_column) && is_finite(vec4(value))) {
        varied.at[row].roughness = value;
        varied.at[row].glossiness = 1.0 - value;
    }
    uint choice = choice_at(textures, world, source.texture_column, texture_count);
    TextureUse use = materials.at[texture_materials.at[choice != NONE ? choice : 0]].textures[SLOT_BASE_COLOR];
    if (choice != NONE) {
        varied.at[row].textures[SLOT_BASE_COLOR] = use;
        varied.at[row].texture_mask |= 1u << SLOT_BASE_COLOR;
    }
}

void main() {
    FOR_EACH_GROUP(group, row_count) {
        // Lavapipe loads for one more group than there is.
        uint row = min(group, row_count - 1);
        bool is_varied = row >= resident_count;
        uint number = is_varied ? row - resident_count : 0, world = number / source_count;
        MaterialSource source = sources.at[number % source_count];
        uint slot = world * instance_count + source.instance, original = is_varied ? instances.at[slot].material : row;
        for (uint i = gl_LocalInvocationIndex; i < quads_per_row; i += ROW_THREADS) {
            WordQuads(varied).at[row * quads_per_row + i] = WordQuads(materials).at[original * quads_per_row + i];
        }
        memoryBarrierBuffer();
        barrier();
        if (is_varied && gl_LocalInvocationIndex == 0) {
            vary(row, world, source);
            instances.at[slot].material = row;
        }
    }
}
