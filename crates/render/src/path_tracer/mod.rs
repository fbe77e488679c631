//! The path tracer. It shares materials, lights and cameras with the rasterizer, and all that follows light.

mod film;
mod shares;
#[cfg(test)]
mod tests;
mod world;

use std::ops::Range;

use bytemuck::Zeroable;
use glam::Vec3;
use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Bindings, Dispatch, ImageHandle, Rays};

pub(crate) use self::film::Film;
pub(crate) use self::world::{GpuWorld, World};
use crate::frame::{Frame, Lit};
use crate::shaders::*;
use crate::{Background, PathSampling};

/// Adds some samples of some rows of a view to `film`.
pub(crate) fn trace(
    frame: &mut Frame,
    camera: CameraView,
    film: &Film,
    rows: Range<u32>,
    samples: Range<u32>,
) {
    // A frame that only rehearses has no world.
    let Some(world) = frame.world else { return };
    let Frame { scene, environment, response_table, filtering, demand, .. } = *frame;
    let (settings, path) = (frame.settings, frame.settings.path);
    let punctual_count = frame.mirror.lights().table.rows().len() as u32;
    let traces = bits([
        (TRACES_ENVIRONMENT, environment.is_some()),
        (TRACES_EMITTERS, world.emitter_count > 0),
        (TRACES_PUNCTUAL_LIGHTS, punctual_count > 0),
        (TRACES_GROUND, camera.ground_drop > 0.0),
        (TRACES_GUIDES, film.has_guides()),
        (TRACES_LIGHTS_ALONE, path.sampling == PathSampling::Lights),
        (TRACES_MATERIALS_ALONE, path.sampling == PathSampling::Materials),
    ]);
    let is_length = |length: &f32| length.is_normal() && *length > 0.0;
    let to_center = (world.anchor - Vec3::from(camera.view.eye)).dot(camera.view.forward.into());
    let focus = [path.focus_distance, Some(to_center), Some(frame.mirror.bounds().size().length())];
    let focus_distance = focus.into_iter().flatten().find(is_length).unwrap_or(1.0);
    let brightest =
        path.clamp.filter(is_length).map_or(f32::MAX, |most| most / settings.exposure.exp2());
    let shows_environment = (settings.background == Background::Environment).into();

    let rays = Rays::pixels([camera.view.size[0], rows.len() as u32])
        .specialized([world.features, traces]);
    let film = film.import(&mut frame.graph);
    frame.trace_materials("trace paths", rays, move |pass: &mut Bindings| {
        let [light, albedo, normals] =
            film.map(|plane| plane.map(|plane| pass.write(plane)).unwrap_or_default());
        TracePaths {
            camera,
            scene: scene.read(pass),
            illumination: PathLight {
                environment: environment.map_or(Zeroable::zeroed(), |maps| maps.read(pass)),
                sky: world.sky.map_or(Zeroable::zeroed(), |(shares, size)| SkyMap {
                    shares: pass.read(shares),
                    size,
                }),
                emitters: pass.read(world.emitters),
                powers: pass.read(world.powers),
                emitter_count: world.emitter_count,
                punctual_count,
                response_table: pass.sample(response_table),
                filtering,
            },
            film: crate::shaders::Film { light, albedo, normals },
            traced: pass.read(world.traced),
            world: pass.search(world.structure),
            demand: pass.write_shared(demand),
            anchor: world.anchor.into(),
            first_row: rows.start,
            first_sample: samples.start,
            end_sample: samples.end,
            bounces: path.bounces,
            seed: path.seed,
            lens_radius: Some(path.aperture).filter(is_length).unwrap_or(0.0) / 2.0,
            focus_distance,
            jitter: (path.samples > 1).into(),
            brightest,
            shows_environment,
            padding: 0,
        }
    });
}

/// `traced`, with the pixels of `rasterized` that show a point or a line.
pub(crate) fn composite_strokes(
    frame: &mut Frame,
    traced: ImageHandle,
    rasterized: Lit,
) -> ImageHandle {
    let (seen, size) = (rasterized.seen, rasterized.inputs.camera.view.size);
    let color = frame.graph.image("colour with strokes", ImageDesc::new(size, Format::Rgba16Float));
    frame.graph.compute_shader("composite strokes", Dispatch::pixels(size), move |pass| {
        CompositeStrokes {
            visible: seen.visible.read(pass),
            layers: seen.read_layers(pass),
            pixels: pass.read(seen.pixels),
            size,
            traced: pass.sample(traced),
            rasterized: pass.sample(rasterized.color),
            color: pass.store(color),
            padding: 0,
        }
    });
    color
}
