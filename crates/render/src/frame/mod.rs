//! The frame, from culling to linear light.

pub(crate) mod illumination;
pub(crate) mod views;

use pyrolith_gpu::Device;
use pyrolith_graph::{BufferHandle, Graph, ImageHandle};
use pyrolith_scene::DebugLine;

use crate::passes::cull::DepthPyramid;
use crate::passes::debug_view::show_debug_view;
use crate::passes::gtao::ambient_occlusion;
use crate::passes::light_clusters::cluster_lights;
use crate::passes::path_tracer::{RaySceneBindings, composite_points_and_lines};
use crate::passes::raster::{RasterMode, VisibilityBuffer, rasterize};
use crate::passes::shade::{Illumination, shade_layers, shade_opaque};
use crate::passes::shadows::Shadows;
use crate::pipeline::ShaderRevision;
use crate::pipeline::hooks::Inputs;
use crate::resident::environment::GpuEnvironment;
use crate::shaders::{CameraView, FEATURE_POINTS_AND_LINES, ListSizes};
use crate::world::{RenderWorld, SceneBindings};
use crate::{BuiltIn, Passes, Point, Result, Settings};

/// A graph under construction, with what all of its passes may need.
pub(crate) struct FrameContext<'a> {
    pub graph: Graph,
    pub device: &'a Device,
    pub settings: &'a Settings,
    pub world: &'a RenderWorld,
    pub passes: &'a Passes,
    pub shader_revision: &'a ShaderRevision,
    pub scene: SceneBindings,
    pub debug_lines: &'a [DebugLine],
    /// Pixels for each point.
    pub scale: f32,
    pub environment: Option<GpuEnvironment>,
    /// Only while paths are traced.
    pub ray_scene: Option<RaySceneBindings>,
    pub brdf_lut: ImageHandle,
    /// A sampler that is smooth and clamps.
    pub linear_sampler: u32,
    pub method: RasterMode,
    /// Whether views are worth culling by what hides what.
    pub culls_occluded: bool,
    /// The layers of all views, once one needs them. They are counted together.
    pub fragments: Option<BufferHandle>,
    /// The length of each growable list.
    pub capacities: ListSizes,
    /// Where passes note the lengths that they needed.
    pub list_sizes: BufferHandle,
}

/// One sample of each pixel, in premultiplied, exposed, linear light.
#[derive(Clone, Copy)]
pub(crate) struct ShadedView {
    pub visibility: VisibilityBuffer,
    /// For the users' passes that follow.
    pub inputs: Inputs,
    pub behind_glass: ImageHandle,
    pub color: ImageHandle,
}

impl FrameContext<'_> {
    /// For light that was found another way. What each pixel shows is still needed, by overlays and
    /// users' passes, and points and lines can only be rasterized.
    pub fn lit_by(&mut self, camera: CameraView, color: ImageHandle) -> Result<ShadedView> {
        if self.scene.shape_features & FEATURE_POINTS_AND_LINES != 0 {
            let rasterized = self.light(camera, 0, None, None, &mut None)?;
            let color = composite_points_and_lines(self, color, rasterized);
            return Ok(ShadedView { behind_glass: color, color, ..rasterized });
        }
        let (visibility, illumination) =
            (rasterize(self, camera.view, &mut None)?, Illumination::new(self, None, None, None));
        Ok(ShadedView {
            visibility,
            inputs: Inputs { camera, visibility, illumination, motion: None },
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
        depth_pyramid: &mut Option<DepthPyramid>,
    ) -> Result<ShadedView> {
        let clusters = cluster_lights(self, camera.view);
        let visibility = rasterize(self, camera.view, depth_pyramid)?;
        let lit_by = |illumination| Inputs { camera, visibility, illumination, motion: None };
        if let Some(view) = self.settings.debug_view {
            let illumination = Illumination::new(self, None, clusters, None);
            let color = show_debug_view(self, view, camera, visibility, illumination);
            return Ok(ShadedView {
                visibility,
                inputs: lit_by(illumination),
                behind_glass: color,
                color,
            });
        }
        let unoccluded = lit_by(Illumination::new(self, shadows, clusters, None));
        let occlusion = ambient_occlusion(self, &unoccluded, sample)?;
        let illumination = Illumination::new(self, shadows, clusters, occlusion);
        let inputs = lit_by(illumination);
        let opaque = (self.run_replacement(BuiltIn::Shading, &inputs, None)?)
            .unwrap_or_else(|| shade_opaque(self, camera, visibility, illumination));
        let opaque = self.run_passes(Point::AfterOpaque, &inputs, opaque)?;
        let [behind_glass, color] =
            shade_layers(self, camera, visibility, illumination, opaque, overview);
        let color = self.run_passes(Point::AfterLayers, &inputs, color)?;
        Ok(ShadedView { visibility, inputs, behind_glass, color })
    }
}
