//! All that lights a batch of views.

use bytemuck::Zeroable;
use pyrolith_graph::{Bindings, BufferHandle, ImageHandle};

use super::{FrameContext, ViewBatch};
use crate::shaders::{
    self, BrdfLut, OPTION_ENVIRONMENT, OPTION_FITTED_SHADOWS, OPTION_LOCAL_LIGHTS,
    OPTION_OCCLUSION, OPTION_RANGED_LIGHTS, OPTION_SHADOWS, bits,
};

/// The inputs of shading. The passes that come before it fill in the optional ones.
#[derive(Clone, Copy)]
pub(crate) struct Illumination {
    pub shadows: Option<ShadowMaps>,
    pub grid: Option<LightGrid>,
    /// The fraction of the environment that each pixel's opaque surface sees.
    pub occlusion: Option<ImageHandle>,
    lights: BufferHandle,
    has_environment: bool,
    has_local_lights: bool,
    brdf_lut: BrdfLut,
    exposure: f32,
}

impl Illumination {
    pub fn new(frame: &FrameContext, views: ViewBatch) -> Self {
        Self {
            shadows: None,
            grid: None,
            occlusion: None,
            lights: frame.scene.lights,
            has_environment: views.has_environment,
            has_local_lights: views.has_local_lights,
            brdf_lut: frame.brdf_lut(),
            exposure: frame.settings.exposure.exp2(),
        }
    }

    /// The options that a pipeline needs in order to shade with it. The rest are compiled out.
    pub fn options(&self) -> u32 {
        bits([
            (OPTION_ENVIRONMENT, self.has_environment),
            (OPTION_SHADOWS, self.shadows.is_some()),
            (OPTION_FITTED_SHADOWS, self.shadows.is_some_and(|shadows| shadows.is_fitted)),
            (OPTION_OCCLUSION, self.occlusion.is_some()),
            (OPTION_LOCAL_LIGHTS, self.has_local_lights),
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
        }
    }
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
