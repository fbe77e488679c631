// All that lights a batch of views. Every user's pass parses this, so it includes little code.
#include "brdf/brdf_lut.glsl"
#include "lighting/light_clusters.glsl"
#include "lighting/options.glsl"
#include "lighting/shadow_maps.glsl"
#include "scene/tables.glsl"

struct HeightFog {
    vec3 albedo;
    // This is the extinction coefficient at `height`.
    float density;
    float height;
    float inverse_falloff;
};

struct Illumination {
    Lights lights;
    ShadowMaps shadows;
    LightGrid grid;
    BrdfLut brdf_lut;
    // The array image of ambient visibility.
    uint occlusion;
    float exposure;
    // These array images hold the exposed radiance that rays have found, averaged over a lobe.
    uint indirect_diffuse;
    uint indirect_specular;
    HeightFog fog;
    // An upscaled frame filters its textures for the output's pixels, which are this fraction of its own.
    float footprint;
    uint padding;
};
