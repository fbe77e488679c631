//! Turns linear light into the picture: bloom, tone mapping, the mean of samples, background, sRGB.

mod hdr;

use pyrolith_graph::ImageHandle;

pub use self::hdr::Hdr;
use crate::frame::jitter::Sample;
use crate::frame::{FrameContext, Picture, SceneColor, SplatLayer, ViewBatch};
use crate::passes::overlay::Overlay;
use crate::shaders::{
    Backdrop, Display, DisplayTransform, NONE, TONE_MAP_ACES, TONE_MAP_AGX, TONE_MAP_LINEAR,
    TONE_MAP_NEUTRAL,
};
use crate::{Background, Result, Settings, ToneMap};

/// The dither's amplitude in levels. It stays below a half, so that a colour which has a level of its
/// own keeps it.
const DITHER: f32 = 0.375;
const BACKDROP: [[u8; 3]; 2] = [[88, 92, 100], [44, 46, 52]];

/// One sample of a batch's light.
#[derive(Clone, Copy)]
pub(crate) struct DisplayInput {
    pub views: ViewBatch,
    pub sample: Sample,
    pub color: SceneColor,
    /// A pyramid of the whole image's colour, if it is to bloom.
    pub bloom: Option<ImageHandle>,
}

/// What a picture holds.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// Light in 32-bit floats, which is not tone-mapped.
    Linear,
    /// Levels of sRGB. With an [`Hdr`] they are 16-bit floats, and go on past 1.
    Srgb(Option<Hdr>),
}

/// Adds a sample to the sums in the history. After the last one, it writes their mean to `picture`.
pub(crate) fn display(
    frame: &mut FrameContext,
    DisplayInput { views, sample, color, bloom }: DisplayInput,
    overlay: Overlay,
    encoding: Encoding,
    picture: Picture,
) -> Result<()> {
    let (is_linear, hdr) = match encoding {
        Encoding::Linear => (true, None),
        Encoding::Srgb(hdr) => (false, hdr),
    };
    let mut sums = None;
    if sample.summed_count > 1 {
        let key = if is_linear { "sums of light" } else { "sums of colour" };
        let bytes = size_of::<[f32; 4]>() as u64 * views.pixel_count();
        sums = Some(frame.history_buffer(key, bytes, 0)?.0);
    }
    let transform = display_transform(frame.settings, hdr);
    let linear_sampler = frame.linear_sampler();
    let variant = [bloom.is_some(), is_linear, color.splats.is_some()].map(u32::from);
    let dispatch = views.each_pixel().specialized(variant);
    frame.graph.compute_shader("display", dispatch, move |pass| Display {
        views: views.read(pass),
        transform,
        picture: picture.write(pass),
        sums: sums.map(|sums| pass.write(sums)).unwrap_or_default(),
        splats: SplatLayer::read(color.splats, pass),
        sample_index: if sums.is_some() { sample.index } else { 0 },
        sample_count: sample.summed_count,
        color: pass.sample(color.light),
        bloom: bloom.map_or(0, |bloom| pass.sample(bloom)),
        linear_sampler,
        overlay: overlay.marks.map_or(NONE, |marks| pass.sample(marks)),
        text: overlay.text.map_or(NONE, |text| pass.sample(text)),
        padding: 0,
    });
    Ok(())
}

pub(crate) fn display_transform(settings: &Settings, hdr: Option<Hdr>) -> DisplayTransform {
    // A debug view holds data rather than light, and must reach the picture unchanged.
    let is_light = settings.debug_view.is_none();
    DisplayTransform {
        backdrop: backdrop(settings),
        curve: match settings.tone_map {
            ToneMap::Neutral if is_light => TONE_MAP_NEUTRAL,
            ToneMap::Aces if is_light => TONE_MAP_ACES,
            ToneMap::Agx if is_light => TONE_MAP_AGX,
            _ => TONE_MAP_LINEAR,
        },
        dither: if settings.dither && is_light { DITHER } else { 0.0 },
        headroom: if is_light { hdr.map_or(1.0, Hdr::headroom) } else { 1.0 },
        padding: 0,
    }
}

fn backdrop(settings: &Settings) -> Backdrop {
    let opaque = |[r, g, b]: [u8; 3]| [r, g, b, 255].map(|level| f32::from(level) / 255.0);
    let [top, bottom] = match settings.background {
        Background::Color(color) => [opaque(color); 2],
        // This shows only where the environment is darkness.
        Background::Environment => [opaque([0; 3]); 2],
        Background::Transparent => [[0.0; 4]; 2],
        _ => BACKDROP.map(opaque),
    };
    Backdrop { top, bottom }
}
