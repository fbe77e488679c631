//! The path tracer. It shares materials, lights and cameras with the rasterizer, and all that follows light.

mod film;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytemuck::Zeroable;
use glam::Vec3;
use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Bindings, Dispatch, ImageHandle, Rays};

pub(crate) use self::film::Film;
use crate::frame::{FrameContext, ShadedView};
use crate::shaders::*;
pub(crate) use crate::world::ray_scene::{RayScene, RaySceneBindings};
use crate::{Background, PathSampling};

/// Adds some samples of some rows of a view to `film`.
pub(crate) fn trace(
    frame: &mut FrameContext,
    camera: CameraView,
    film: &Film,
    rows: Range<u32>,
    samples: Range<u32>,
) {
    // A frame that only rehearses has no world.
    let Some(ray_scene) = frame.ray_scene else { return };
    let FrameContext { scene, environment, brdf_lut, linear_sampler, list_sizes, .. } = *frame;
    let (settings, path) = (frame.settings, frame.settings.path);
    let punctual_count = frame.world.lights().table.rows().len() as u32;
    let traces = bits([
        (TRACES_ENVIRONMENT, environment.is_some()),
        (TRACES_EMITTERS, ray_scene.emitter_count > 0),
        (TRACES_PUNCTUAL_LIGHTS, punctual_count > 0),
        (TRACES_GROUND, camera.height_above_ground > 0.0),
        (TRACES_GUIDES, film.has_guides()),
        (TRACES_LIGHT_SAMPLING_ONLY, path.sampling == PathSampling::Lights),
        (TRACES_BSDF_SAMPLING_ONLY, path.sampling == PathSampling::Materials),
    ]);
    let is_length = |length: &f32| length.is_normal() && *length > 0.0;
    let to_center =
        (ray_scene.anchor - Vec3::from(camera.view.eye)).dot(camera.view.forward.into());
    let focus = [path.focus_distance, Some(to_center), Some(frame.world.bounds().size().length())];
    let focus_distance = focus.into_iter().flatten().find(is_length).unwrap_or(1.0);
    let radiance_clamp =
        path.clamp.filter(is_length).map_or(f32::MAX, |most| most / settings.exposure.exp2());
    let shows_environment = (settings.background == Background::Environment).into();

    let rays = Rays::pixels([camera.view.size[0], rows.len() as u32])
        .specialized([ray_scene.features, traces]);
    let film = film.import(&mut frame.graph);
    frame.trace_materials("trace paths", rays, move |pass: &mut Bindings| {
        let [light, albedo, normals] =
            film.map(|plane| plane.map(|plane| pass.write(plane)).unwrap_or_default());
        TracePaths {
            camera,
            scene: scene.read(pass),
            illumination: PathLights {
                environment: environment.map_or(Zeroable::zeroed(), |maps| maps.read(pass)),
                sky: ray_scene.sky.map_or(Zeroable::zeroed(), |(cdf, size)| EnvironmentCdf {
                    cdf: pass.read(cdf),
                    size,
                }),
                emitters: pass.read(ray_scene.emitters),
                powers: pass.read(ray_scene.powers),
                emitter_count: ray_scene.emitter_count,
                punctual_count,
                brdf_lut: pass.sample(brdf_lut),
                linear_sampler,
            },
            film: crate::shaders::Film { light, albedo, normals },
            traced: pass.read(ray_scene.traced),
            ray_scene: pass.search(ray_scene.structure),
            list_sizes: pass.write_shared(list_sizes),
            anchor: ray_scene.anchor.into(),
            first_row: rows.start,
            first_sample: samples.start,
            end_sample: samples.end,
            bounces: path.bounces,
            seed: path.seed,
            lens_radius: Some(path.aperture).filter(is_length).unwrap_or(0.0) / 2.0,
            focus_distance,
            jitter: (path.samples > 1).into(),
            radiance_clamp,
            shows_environment,
            padding: 0,
        }
    });
}

/// `traced`, with the pixels of `rasterized` that show a point or a line.
pub(crate) fn composite_points_and_lines(
    frame: &mut FrameContext,
    traced: ImageHandle,
    rasterized: ShadedView,
) -> ImageHandle {
    let (visibility, size) = (rasterized.visibility, rasterized.inputs.camera.view.size);
    let color = frame.graph.image("colour with strokes", ImageDesc::new(size, Format::Rgba16Float));
    frame.graph.compute_shader("composite strokes", Dispatch::pixels(size), move |pass| {
        CompositePointsAndLines {
            visible: visibility.visible.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            size,
            traced: pass.sample(traced),
            rasterized: pass.sample(rasterized.color),
            color: pass.store(color),
            padding: 0,
        }
    });
    color
}
