//! Temporal anti-aliasing: each real-time frame is one more sample of the frames before it.

mod upscale;

use pyrolith_gpu::Format;
use pyrolith_graph::ImageHandle;

pub(crate) use self::upscale::Upscaler;
use crate::Result;
use crate::frame::temporal::Temporal;
use crate::frame::{FrameContext, SceneColor, ViewBatch};
use crate::passes::motion::MotionVectors;
use crate::shaders::ResolveTemporal;

/// One of the images that are resolved, with the keys of its history.
#[derive(Clone, Copy)]
struct Signal {
    color: &'static str,
    weights: &'static str,
    is_light: bool,
}

const LIGHT: Signal =
    Signal { color: "resolved colour", weights: "weights of samples", is_light: true };
const SPLATS: Signal =
    Signal { color: "resolved splats", weights: "weights of splats", is_light: false };

/// The light and the splats each hold their share of a pixel, so they can be resolved apart.
fn resolve_each(
    mut color: SceneColor,
    mut resolve: impl FnMut(ImageHandle, Signal) -> Result<ImageHandle>,
) -> Result<SceneColor> {
    color.light = resolve(color.light, LIGHT)?;
    if let Some(splats) = &mut color.splats {
        splats.color = resolve(splats.color, SPLATS)?;
    }
    Ok(color)
}

/// Returns `color` blended with the earlier frames. The next frame reads the result, so it must not change.
pub(crate) fn resolve(
    frame: &mut FrameContext,
    views: ViewBatch,
    color: SceneColor,
    motion: MotionVectors,
    temporal: Temporal,
) -> Result<SceneColor> {
    resolve_each(color, |image, signal| {
        resolve_image(frame, views, image, signal, motion, temporal)
    })
}

fn resolve_image(
    frame: &mut FrameContext,
    views: ViewBatch,
    color: ImageHandle,
    signal: Signal,
    motion: MotionVectors,
    temporal: Temporal,
) -> Result<ImageHandle> {
    let [previous_color, resolved] =
        frame.history_image_pair(signal.color, views.image_desc(Format::Rgba16Float))?;
    let linear_sampler = frame.linear_sampler();
    let dispatch = views.each_pixel().specialized([0, signal.is_light.into()]);
    frame.graph.compute_shader("resolve history", dispatch, move |pass| ResolveTemporal {
        size: views.size(),
        blend_factor: (temporal.weight as f32).recip(),
        has_changed: temporal.has_changed.into(),
        color: pass.sample(color),
        motion: pass.sample(motion.current),
        previous_color: pass.sample(previous_color),
        previous_motion: pass.sample(motion.previous),
        resolved: pass.store(resolved),
        linear_sampler,
    });
    Ok(resolved)
}
