//! The path tracer. It shares materials, lights and cameras with the rasterizer, and all that follows light.
//!
//! A view gives it a camera and lights. The acceleration structure holds the whole world, and the
//! environment is that of the settings.

mod film;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::Zeroable;
use pyrolith_gpu::Format;
use pyrolith_graph::{Bindings, ImageHandle, Rays};

use self::film::FilmPlanes;
pub(crate) use self::film::{denoise, resolve_film};
use crate::frame::{FrameContext, ViewBatch, VisibilityBuffer};
use crate::shaders::{
    CompositePointsAndLines, PathScene, TRACES_BSDF_SAMPLING_ONLY, TRACES_EMITTERS,
    TRACES_ENVIRONMENT, TRACES_GROUND, TRACES_GUIDES, TRACES_LIGHT_SAMPLING_ONLY,
    TRACES_PUNCTUAL_LIGHTS, TracePaths, bits,
};
use crate::world::RaySceneBindings;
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
    ray_scene: RaySceneBindings,
    PathWork { rows, samples, has_guides }: PathWork,
) -> Result<()> {
    if samples.is_empty() {
        return Ok(());
    }
    let FrameContext { scene, settings, assets, list_sizes, .. } = *frame;
    let path = settings.path;
    let environment = assets.environments.get(&settings.environment);
    let options = bits([
        (TRACES_ENVIRONMENT, environment.is_some()),
        (TRACES_EMITTERS, ray_scene.emitter_count > 0),
        (TRACES_PUNCTUAL_LIGHTS, views.has_lights),
        (TRACES_GROUND, settings.ground.is_some()),
        (TRACES_GUIDES, has_guides),
        (TRACES_LIGHT_SAMPLING_ONLY, path.sampling == PathSampling::Lights),
        (TRACES_BSDF_SAMPLING_ONLY, path.sampling == PathSampling::Materials),
    ]);
    let environment_cdf = environment.and_then(|own| own.cdf()).unwrap_or(Zeroable::zeroed());
    let environment =
        environment.map_or(Zeroable::zeroed(), |own| own.maps(&assets.linear_sampler));
    let brdf_lut = frame.brdf_lut();
    let positive = |value: f32| Some(value).filter(|value| value.is_normal() && *value > 0.0);
    let lens_radius = positive(path.aperture).unwrap_or(0.0) / 2.0;
    let focus_distance = path.focus_distance.and_then(positive).unwrap_or(0.0);
    let default_focus_distance =
        positive(frame.world.bounds(assets).size().length()).unwrap_or(1.0);
    let radiance_clamp =
        path.clamp.and_then(positive).map_or(f32::MAX, |clamp| clamp / settings.exposure.exp2());
    let shows_environment = (settings.background == Background::Environment).into();

    let film = FilmPlanes::from_history(frame, views, has_guides)?;
    let rays = Rays::grid([views.size()[0], rows.len() as u32, views.count])
        .specialized([ray_scene.features, options]);
    frame.trace_materials("trace paths", rays, move |pass: &mut Bindings| TracePaths {
        views: views.read(pass),
        scene: PathScene {
            tables: scene.read(pass),
            instances: pass.read(ray_scene.instances),
            lights: pass.read(scene.lights),
            emitters: pass.read(ray_scene.emitters),
            emitter_cdf: pass.read(ray_scene.emitter_cdf),
            environment_cdf,
            environment,
            brdf_lut,
            anchor: ray_scene.anchor.into(),
            emitter_count: ray_scene.emitter_count,
        },
        film: film.write(pass),
        tlas: pass.search(ray_scene.structure),
        list_sizes: pass.write_shared(list_sizes),
        first_row: rows.start,
        first_sample: samples.start,
        end_sample: samples.end,
        bounces: path.bounces,
        seed: path.seed,
        lens_radius,
        focus_distance,
        default_focus_distance,
        jitter: (path.samples > 1).into(),
        radiance_clamp,
        shows_environment,
        padding: 0,
    });
    Ok(())
}

/// Returns `traced`, with the pixels of `rasterized` that show a point or a line.
pub(crate) fn composite_points_and_lines(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    traced: ImageHandle,
    rasterized: ImageHandle,
) -> ImageHandle {
    let views = visibility.views;
    let color = frame.graph.image("composited colour", views.image_desc(Format::Rgba16Float));
    frame.graph.compute_shader("composite points and lines", views.each_pixel(), move |pass| {
        CompositePointsAndLines {
            views: views.read(pass),
            visible: visibility.visible.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            traced: pass.sample(traced),
            rasterized: pass.sample(rasterized),
            color: pass.store(color),
            padding: 0,
        }
    });
    color
}
