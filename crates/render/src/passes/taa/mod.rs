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

/// Where one image's history is kept.
#[derive(Clone, Copy)]
struct HistoryKeys {
    color: &'static str,
    weights: &'static str,
}

const LIGHT: HistoryKeys = HistoryKeys { color: "resolved colour", weights: "weights of samples" };
const SPLATS: HistoryKeys = HistoryKeys { color: "resolved splats", weights: "weights of splats" };

/// The light and the splats each hold their share of a pixel, so they can be resolved apart.
fn resolve_each(
    mut color: SceneColor,
    mut resolve: impl FnMut(ImageHandle, HistoryKeys) -> Result<ImageHandle>,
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
    resolve_each(color, |image, keys| resolve_image(frame, views, image, keys, motion, temporal))
}

fn resolve_image(
    frame: &mut FrameContext,
    views: ViewBatch,
    color: ImageHandle,
    keys: HistoryKeys,
    motion: MotionVectors,
    temporal: Temporal,
) -> Result<ImageHandle> {
    let [previous_color, resolved] =
        frame.history_image_pair(keys.color, views.image_desc(Format::Rgba16Float))?;
    let linear_sampler = frame.linear_sampler();
    frame.graph.compute_shader("resolve history", views.each_pixel(), move |pass| {
        ResolveTemporal {
            size: views.size(),
            blend_factor: (temporal.weight as f32).recip(),
            has_changed: temporal.has_changed.into(),
            color: pass.sample(color),
            motion: pass.sample(motion.current),
            previous_color: pass.sample(previous_color),
            previous_motion: pass.sample(motion.previous),
            resolved: pass.store(resolved),
            linear_sampler,
        }
    });
    Ok(resolved)
}
