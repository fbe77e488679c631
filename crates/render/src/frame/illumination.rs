//! All that lights a frame.

use bytemuck::Zeroable;
use pyrolith_graph::{Bindings, ImageHandle};

use crate::frame::FrameContext;
use crate::passes::light_clusters::LightClusters;
use crate::passes::shadows::Shadows;
use crate::resident::environment::GpuEnvironment;
use crate::shaders::{
    self, OPTION_ENVIRONMENT, OPTION_LOCAL_LIGHTS, OPTION_OCCLUSION, OPTION_RANGED_LIGHTS,
    OPTION_SHADOWS, bits,
};

#[derive(Clone, Copy)]
pub(crate) struct Illumination {
    shadows: Option<Shadows>,
    clusters: Option<LightClusters>,
    occlusion: Option<ImageHandle>,
    environment: Option<GpuEnvironment>,
    has_local_lights: bool,
    brdf_lut: ImageHandle,
    linear_sampler: u32,
    exposure: f32,
}

impl Illumination {
    pub fn new(
        frame: &FrameContext,
        shadows: Option<Shadows>,
        clusters: Option<LightClusters>,
        occlusion: Option<ImageHandle>,
    ) -> Self {
        let lights = frame.world.lights();
        Self {
            shadows,
            clusters,
            occlusion,
            environment: frame.environment,
            has_local_lights: lights.table.rows().len() > lights.directional_count as usize,
            brdf_lut: frame.brdf_lut,
            linear_sampler: frame.linear_sampler,
            exposure: frame.settings.exposure.exp2(),
        }
    }

    /// What a pipeline needs in order to shade with it. The rest is left out of the shader.
    pub fn options(&self) -> u32 {
        bits([
            (OPTION_ENVIRONMENT, self.environment.is_some()),
            (OPTION_SHADOWS, self.shadows.is_some()),
            (OPTION_OCCLUSION, self.occlusion.is_some()),
            (OPTION_LOCAL_LIGHTS, self.has_local_lights),
            (OPTION_RANGED_LIGHTS, self.clusters.is_some()),
        ])
    }

    pub(crate) fn without_occlusion(self) -> Self {
        Self { occlusion: None, ..self }
    }

    pub fn read(&self, pass: &mut Bindings) -> shaders::Illumination {
        shaders::Illumination {
            shadows: self.shadows.map_or(Zeroable::zeroed(), |shadows| shadows.read(pass)),
            cells: self.clusters.map_or(Zeroable::zeroed(), |clusters| clusters.read(pass)),
            environment: self.environment.map_or(Zeroable::zeroed(), |maps| maps.read(pass)),
            occlusion: self.occlusion.map_or(0, |occlusion| pass.sample(occlusion)),
            brdf_lut: pass.sample(self.brdf_lut),
            linear_sampler: self.linear_sampler,
            exposure: self.exposure,
        }
    }
}
