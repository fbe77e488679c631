//! The path tracer. It shares materials, lights and cameras with the rasterizer, and all that follows light.
//!
//! A view gives it a camera, lights and an environment. The BVH holds the whole world.

mod film;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::Zeroable;
use pyrolith_gpu::Format;
use pyrolith_graph::{Dispatch, ImageHandle};

use self::film::FilmPlanes;
pub(crate) use self::film::{denoise, resolve_film};
use crate::frame::{
    FrameContext, RaySceneBindings, SceneColor, SplatLayer, ViewBatch, VisibilityBuffer, fog,
};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    CompositeRasterized, OPTION_BSDF_SAMPLING_ONLY, OPTION_LIGHT_SAMPLING_ONLY, TracePaths, bits,
};
use crate::{Background, PathSampling, Result};

/// The paths that one frame adds to the film.
#[derive(Clone)]
pub(crate) struct PathWork {
    pub rows: Range<u32>,
    /// The film holds `samples.end` samples afterwards. The first overwrites it.
    pub samples: Range<u32>,
    /// Whether the film also takes the denoiser's albedo and normals.
    pub has_guides: bool,
}

impl PathWork {
    pub fn is_first(&self) -> bool {
        self.rows.start == 0 && self.samples.start == 0
    }
}

/// Adds some samples of some rows of every view to the film in the history.
pub(crate) fn trace(
    frame: &mut FrameContext,
    views: ViewBatch,
    rays: RaySceneBindings,
    PathWork { rows, samples, has_guides }: PathWork,
) -> Result<()> {
    if samples.is_empty() {
        return Ok(());
    }
    let FrameContext { settings, assets, list_sizes, .. } = *frame;
    let path = settings.path;
    let sampling = bits([
        (OPTION_LIGHT_SAMPLING_ONLY, path.sampling == PathSampling::Lights),
        (OPTION_BSDF_SAMPLING_ONLY, path.sampling == PathSampling::Materials),
    ]);
    let (bounds, exposure) = (frame.world.bounds(assets), settings.exposure.exp2());
    let positive = |value: f32| Some(value).filter(|value| value.is_normal() && *value > 0.0);
    // Splats are seen through a pinhole, and would not fill in behind a blurred outline.
    let aperture = positive(path.aperture).filter(|_| !frame.scene.has_splats());
    let lens_radius = aperture.unwrap_or(0.0) / 2.0;
    let focus_distance = path.focus_distance.and_then(positive).unwrap_or(0.0);
    let default_focus_distance = positive(bounds.size().length()).unwrap_or(1.0);
    let radiance_clamp = path.clamp.and_then(positive).map_or(f32::MAX, |clamp| clamp / exposure);
    let (background, fog) = (settings.background, fog(settings).unwrap_or(Zeroable::zeroed()));

    let film = FilmPlanes::from_history(frame, views, has_guides)?;
    let variant =
        [rays.features, rays.options | sampling, views.sees_ground.into(), has_guides.into()];
    let dispatch =
        Dispatch::threads([views.size()[0], rows.len() as u32, views.count]).specialized(variant);
    frame.compute_materials("trace paths", MaterialFilter::All, dispatch, move |pass| TracePaths {
        views: views.read(pass),
        rays: rays.read(pass),
        film: film.write(pass),
        list_sizes: pass.write_shared(list_sizes),
        fog,
        first_row: rows.start,
        end_row: rows.end,
        first_sample: samples.start,
        end_sample: samples.end,
        bounces: path.bounces,
        seed: path.seed,
        lens_radius,
        focus_distance,
        scene_center: bounds.center().into(),
        default_focus_distance,
        jitter: (path.samples > 1).into(),
        radiance_clamp,
        exposure,
        shows_environment: (background == Background::Environment).into(),
        is_transparent: (background == Background::Transparent).into(),
        padding: 0,
    });
    Ok(())
}

/// Returns `traced`, with the pixels of `rasterized` that show a point or a line, and behind its splats.
pub(crate) fn composite_rasterized(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    traced: ImageHandle,
    rasterized: SceneColor,
) -> SceneColor {
    let views = visibility.views;
    let color = frame.graph.image("composited colour", views.image_desc(Format::Rgba16Float));
    frame.graph.compute_shader("composite rasterized", views.each_pixel(), move |pass| {
        CompositeRasterized {
            views: views.read(pass),
            visible: visibility.visible.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            splats: visibility.read_splats(pass),
            splat_layer: SplatLayer::read(rasterized.splats, pass),
            traced: pass.sample(traced),
            rasterized: pass.sample(rasterized.light),
            color: pass.store(color),
            padding: 0,
        }
    });
    SceneColor { light: color, ..rasterized }
}
