//! Ambient occlusion: how much of the environment each pixel sees, judged from the depths around it.

use pyrolith_gpu::Format;
use pyrolith_graph::ImageHandle;

use crate::frame::tiles::tile_margin;
use crate::frame::{FrameContext, VisibilityBuffer};
use crate::shaders::{DenoiseOcclusion, LinearizeDepth, SearchHorizons};

const NAME: &str = "ambient occlusion";
/// The search reaches this fraction of the scene's diagonal, or of the image's height if that is less.
const RELATIVE_RADIUS: f32 = 0.15;
/// The pixels that normals and denoising read beyond the search.
const EXTRA_PIXELS: u32 = 5;

/// Each `sample` of a pixel searches in other directions.
pub(crate) fn ambient_occlusion(
    frame: &mut FrameContext,
    VisibilityBuffer { views, pixels, .. }: VisibilityBuffer,
    sample: u32,
) -> ImageHandle {
    let within_margin = tile_margin(frame.settings) - EXTRA_PIXELS;
    let max_radius_pixels =
        (RELATIVE_RADIUS * views.crop.image_size[1] as f32).min(within_margin as f32);
    // The phases follow Roberts's R2 sequence.
    let phase = [0.754_877_7, 0.569_840_3].map(|step: f32| (0.5 + step * sample as f32).fract());

    let graph = &mut *frame.graph;
    let distances = graph.image("distances", views.image_desc(Format::R32Float));
    let noisy = graph.image("noisy occlusion", views.image_desc(Format::Rg32Float));
    let denoised = graph.image("occlusion", views.image_desc(Format::R32Float));
    graph.compute_shader(NAME, views.each_pixel(), move |pass| LinearizeDepth {
        views: views.read(pass),
        pixels: pass.read(pixels),
        distances: pass.store(distances),
        padding: 0,
    });
    graph.compute_shader(NAME, views.each_pixel(), move |pass| SearchHorizons {
        views: views.read(pass),
        relative_radius: RELATIVE_RADIUS,
        max_radius_pixels,
        phase,
        distances: pass.sample(distances),
        visibility: pass.store(noisy),
    });
    graph.compute_shader(NAME, views.each_pixel(), move |pass| DenoiseOcclusion {
        views: views.read(pass),
        noisy: pass.sample(noisy),
        denoised: pass.store(denoised),
    });
    denoised
}
