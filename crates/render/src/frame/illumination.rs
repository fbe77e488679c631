//! All that lights a batch of views.

use bytemuck::Zeroable;
use pyrolith_assets::srgb;
use pyrolith_graph::{Bindings, BufferHandle, ImageHandle};

use super::{FrameContext, ViewBatch};
use crate::Settings;
use crate::shaders::{
    self, BrdfLut, HeightFog, OPTION_AREA_LIGHTS, OPTION_ENVIRONMENT, OPTION_FITTED_SHADOWS,
    OPTION_FOG, OPTION_GROUND_OCCLUSION, OPTION_INDIRECT, OPTION_LOCAL_LIGHTS, OPTION_OCCLUSION,
    OPTION_RANGED_LIGHTS, OPTION_SHADOWS, OPTION_SIZED_LIGHTS, OPTION_TRACED_GLASS,
    OPTION_UPSCALING, bits,
};

/// The inputs of shading. The passes that come before it fill in the optional ones.
#[derive(Clone, Copy)]
pub(crate) struct Illumination {
    pub shadows: Option<ShadowMaps>,
    pub grid: Option<LightGrid>,
    /// The fraction of the environment that each pixel's opaque surface sees.
    pub occlusion: Option<ImageHandle>,
    pub indirect: Option<IndirectLight>,
    /// Whether the indirect light holds all the light of solid glass.
    pub has_traced_glass: bool,
    /// The width of the output's pixels, in the frame's own.
    pub footprint: f32,
    lights: BufferHandle,
    /// The options that no pass adds.
    scene_options: u32,
    fog: Option<HeightFog>,
    brdf_lut: BrdfLut,
    exposure: f32,
}

impl Illumination {
    pub fn new(frame: &FrameContext, views: ViewBatch) -> Self {
        let settings = frame.settings;
        let (lights, fog) = (frame.world.lights().set(), fog(settings));
        Self {
            shadows: None,
            grid: None,
            occlusion: None,
            lights: frame.scene.lights,
            indirect: None,
            has_traced_glass: false,
            footprint: 1.0,
            scene_options: bits([
                (OPTION_ENVIRONMENT, views.has_environment),
                (OPTION_LOCAL_LIGHTS, views.has_local_lights),
                (OPTION_SIZED_LIGHTS, lights.has_sized),
                (OPTION_AREA_LIGHTS, lights.has_area),
                (OPTION_FOG, fog.is_some()),
            ]),
            fog,
            brdf_lut: frame.brdf_lut(),
            exposure: settings.exposure.exp2(),
        }
    }

    /// The options that a pipeline needs in order to shade with it. The rest are compiled out.
    pub fn options(&self) -> u32 {
        self.scene_options
            | bits([
                (OPTION_SHADOWS, self.shadows.is_some()),
                (OPTION_FITTED_SHADOWS, self.shadows.is_some_and(|shadows| shadows.is_fitted)),
                (OPTION_OCCLUSION, self.occlusion.is_some()),
                (OPTION_INDIRECT, self.indirect.is_some_and(|light| light.specular.is_some())),
                (OPTION_GROUND_OCCLUSION, self.indirect.is_some()),
                (OPTION_TRACED_GLASS, self.has_traced_glass && self.indirect.is_some()),
                (OPTION_UPSCALING, self.footprint < 1.0),
                (OPTION_RANGED_LIGHTS, self.grid.is_some()),
            ])
    }

    pub fn read(&self, pass: &mut Bindings) -> shaders::Illumination {
        shaders::Illumination {
            lights: pass.read(self.lights),
            shadows: self.shadows.map_or(Zeroable::zeroed(), |shadows| shadows.read(pass)),
            grid: self.grid.map_or(Zeroable::zeroed(), |grid| grid.read(pass)),
            brdf_lut: self.brdf_lut,
            occlusion: self.occlusion.map_or(0, |occlusion| pass.sample(occlusion)),
            exposure: self.exposure,
            indirect_diffuse: self.indirect.map_or(0, |light| pass.sample(light.diffuse)),
            indirect_specular: (self.indirect.and_then(|light| light.specular))
                .map_or(0, |specular| pass.sample(specular)),
            fog: self.fog.unwrap_or(Zeroable::zeroed()),
            footprint: self.footprint,
            padding: 0,
        }
    }
}

/// The fog of the settings, unless the air is clear.
pub(crate) fn fog(settings: &Settings) -> Option<HeightFog> {
    (settings.fog > 0.0 && settings.fog_height.is_finite()).then(|| HeightFog {
        albedo: settings.fog_color.map(|level| srgb::decode(f32::from(level) / 255.0)),
        density: settings.fog.min(f32::MAX),
        height: settings.fog_height,
        inverse_falloff: settings.fog_falloff.max(1e-12).recip(),
    })
}

/// The denoised light that rays have found.
#[derive(Clone, Copy)]
pub(crate) struct IndirectLight {
    /// The ground's pixels hold the fraction of the environment's light that it loses.
    pub diffuse: ImageHandle,
    /// This is `None` if rays were sent from the ground alone.
    pub specular: Option<ImageHandle>,
}

/// The shadow maps of a batch.
#[derive(Clone, Copy)]
pub(crate) struct ShadowMaps {
    pub views: BufferHandle,
    pub depths: BufferHandle,
    pub maps_of_light: BufferHandle,
    /// Whether they are fitted to the surfaces that their views show, and cover nothing else.
    pub is_fitted: bool,
    /// The fields that are not addresses.
    pub constants: shaders::ShadowMaps,
}

impl ShadowMaps {
    fn read(&self, pass: &mut Bindings) -> shaders::ShadowMaps {
        shaders::ShadowMaps {
            views: pass.read(self.views),
            depths: pass.read(self.depths),
            maps_of_light: pass.read(self.maps_of_light),
            ..self.constants
        }
    }
}

/// The lights that reach each tile and each depth slice of each view.
#[derive(Clone, Copy)]
pub(crate) struct LightGrid {
    pub masks: BufferHandle,
    /// The fields that are not addresses.
    pub constants: shaders::LightGrid,
}

impl LightGrid {
    fn read(&self, pass: &mut Bindings) -> shaders::LightGrid {
        shaders::LightGrid { masks: pass.read(self.masks), ..self.constants }
    }
}
