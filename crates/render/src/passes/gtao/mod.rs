//! How much of the environment each pixel sees, judged from the depths around it.

use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Dispatch, ImageHandle};

use crate::frame::FrameContext;
use crate::output::capture::tiles::tile_margin;
use crate::pipeline::hooks::Inputs;
use crate::shaders::{DenoiseOcclusion, LinearizeDepth, SearchHorizons};
use crate::{BuiltIn, Result};

/// The search reaches this share of the scene's diagonal, or of the image's height if that is less.
const REACH: f32 = 0.15;
/// What normals and smoothing read beyond the search.
const EXTRA_PIXELS: u32 = 5;

/// `None` where it is off, or there is no environment to occlude.
pub(crate) fn ambient_occlusion(
    frame: &mut FrameContext,
    inputs: &Inputs,
    sample: u32,
) -> Result<Option<ImageHandle>> {
    const NAME: &str = "ambient occlusion";
    if !frame.settings.ambient_occlusion || frame.environment.is_none() {
        return Ok(None);
    }
    if let Some(replaced) = frame.run_replacement(BuiltIn::AmbientOcclusion, inputs, None)? {
        return Ok(Some(replaced));
    }
    let Inputs { camera, visibility, .. } = *inputs;
    let radius = REACH * frame.world.bounds().size().length();
    let within_margin = tile_margin(frame.settings) - EXTRA_PIXELS;
    let max_radius_pixels = (REACH * camera.image_size[1] as f32).min(within_margin as f32);
    // Roberts's R2 sequence.
    let phase = [0.754_877_7, 0.569_840_3].map(|step: f32| (0.5 + step * sample as f32).fract());

    let (graph, size) = (&mut frame.graph, camera.view.size);
    let [distances, noisy, smoothed] = ["distances", "noisy occlusion", "occlusion"]
        .map(|name| graph.image(name, ImageDesc::new(size, Format::R32Float)));
    graph.compute_shader(NAME, Dispatch::pixels(size), move |pass| LinearizeDepth {
        camera,
        pixels: pass.read(visibility.pixels),
        distances: pass.store(distances),
        padding: 0,
    });
    graph.compute_shader(NAME, Dispatch::pixels(size), move |pass| SearchHorizons {
        camera,
        radius,
        max_radius_pixels,
        phase,
        distances: pass.sample(distances),
        openness: pass.store(noisy),
    });
    graph.compute_shader(NAME, Dispatch::pixels(size), move |pass| DenoiseOcclusion {
        camera,
        distances: pass.sample(distances),
        noisy: pass.sample(noisy),
        smoothed: pass.store(smoothed),
    });
    Ok(Some(smoothed))
}
