//! The frame, from culling to linear light.

use pyrolith_gpu::Device;
use pyrolith_graph::{BufferHandle, Graph, ImageHandle};
use pyrolith_scene::DebugLine;

use crate::ambient_occlusion::ambient_occlusion;
use crate::cull::Occluders;
use crate::debug::show_debug_view;
use crate::environment::GpuEnvironment;
use crate::extending::Edition;
use crate::extending::passes::Inputs;
use crate::light_clusters::cluster_lights;
use crate::mirror::{GpuScene, Mirror};
use crate::path_tracer::{GpuWorld, composite_strokes};
use crate::raster::{Method, Seen, rasterize};
use crate::shade::{Illumination, shade_layers, shade_opaque};
use crate::shaders::{CameraView, Demand, FEATURE_POINTS_AND_LINES};
use crate::shadows::Shadows;
use crate::{BuiltIn, Passes, Point, Result, Settings};

/// A graph under construction, with what all of its passes may need.
pub(crate) struct Frame<'a> {
    pub graph: Graph,
    pub device: &'a Device,
    pub settings: &'a Settings,
    pub mirror: &'a Mirror,
    pub passes: &'a Passes,
    pub edition: &'a Edition,
    pub scene: GpuScene,
    pub debug_lines: &'a [DebugLine],
    /// Pixels for each point.
    pub scale: f32,
    pub environment: Option<GpuEnvironment>,
    /// Only while paths are traced.
    pub world: Option<GpuWorld>,
    pub response_table: ImageHandle,
    /// A sampler that is smooth and clamps.
    pub filtering: u32,
    pub method: Method,
    /// Whether views are worth culling by what hides what.
    pub culls_occluded: bool,
    /// The layers of all views, once one needs them. They are counted together.
    pub fragments: Option<BufferHandle>,
    /// The length of each growable list.
    pub capacities: Demand,
    /// Where passes note the lengths that they needed.
    pub demand: BufferHandle,
}

/// One sample of each pixel, in premultiplied, exposed, linear light.
#[derive(Clone, Copy)]
pub(crate) struct Lit {
    pub seen: Seen,
    /// For the users' passes that follow.
    pub inputs: Inputs,
    pub behind_glass: ImageHandle,
    pub color: ImageHandle,
}

impl Frame<'_> {
    /// For light that was found another way. What each pixel shows is still needed, by overlays and
    /// users' passes, and points and lines can only be rasterized.
    pub fn lit_by(&mut self, camera: CameraView, color: ImageHandle) -> Result<Lit> {
        if self.scene.shape_features & FEATURE_POINTS_AND_LINES != 0 {
            let rasterized = self.light(camera, 0, None, None, &mut None)?;
            let color = composite_strokes(self, color, rasterized);
            return Ok(Lit { behind_glass: color, color, ..rasterized });
        }
        let (seen, illumination) =
            (rasterize(self, camera.view, &mut None)?, Illumination::new(self, None, None, None));
        Ok(Lit {
            seen,
            inputs: Inputs { camera, seen, illumination, motion: None },
            behind_glass: color,
            color,
        })
    }

    /// `overview` is a pyramid of what is behind glass in the whole image, if the view is only a tile of it.
    pub fn light(
        &mut self,
        camera: CameraView,
        sample: u32,
        shadows: Option<Shadows>,
        overview: Option<ImageHandle>,
        occluders: &mut Option<Occluders>,
    ) -> Result<Lit> {
        let clusters = cluster_lights(self, camera.view);
        let seen = rasterize(self, camera.view, occluders)?;
        let lit_by = |illumination| Inputs { camera, seen, illumination, motion: None };
        if let Some(view) = self.settings.debug_view {
            let illumination = Illumination::new(self, None, clusters, None);
            let color = show_debug_view(self, view, camera, seen, illumination);
            return Ok(Lit { seen, inputs: lit_by(illumination), behind_glass: color, color });
        }
        let unoccluded = lit_by(Illumination::new(self, shadows, clusters, None));
        let occlusion = ambient_occlusion(self, &unoccluded, sample)?;
        let illumination = Illumination::new(self, shadows, clusters, occlusion);
        let inputs = lit_by(illumination);
        let opaque = (self.run_replacement(BuiltIn::Shading, &inputs, None)?)
            .unwrap_or_else(|| shade_opaque(self, camera, seen, illumination));
        let opaque = self.run_passes(Point::AfterOpaque, &inputs, opaque)?;
        let [behind_glass, color] =
            shade_layers(self, camera, seen, illumination, opaque, overview);
        let color = self.run_passes(Point::AfterLayers, &inputs, color)?;
        Ok(Lit { seen, inputs, behind_glass, color })
    }
}
