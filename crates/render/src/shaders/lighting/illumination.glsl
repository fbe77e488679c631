// All that lights a batch of views.
#include "brdf/brdf_lut.glsl"
#include "lighting/fog.glsl"
#include "lighting/light_clusters.glsl"
#include "lighting/options.glsl"
#include "lighting/shadows.glsl"
#include "scene/tables.glsl"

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
