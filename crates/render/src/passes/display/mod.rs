//! Turns linear light into the picture: bloom, tone mapping, the mean of samples, background, sRGB.

mod hdr;

use pyrolith_gpu::Format;
use pyrolith_graph::{BufferHandle, Dispatch, ImageHandle};

pub use self::hdr::Hdr;
use crate::frame::FrameContext;
use crate::passes::mip_pyramid::pyramid_of;
use crate::shaders::{
    Backdrop, CameraView, Display, NONE, TONE_MAP_ACES, TONE_MAP_AGX, TONE_MAP_LINEAR,
    TONE_MAP_NEUTRAL,
};
use crate::{Background, ToneMap};

/// In levels. It stays below a half, so that a colour which has a level of its own keeps it.
const DITHER: f32 = 0.375;
const BACKDROP: [[u8; 3]; 2] = [[88, 92, 100], [44, 46, 52]];

/// One of a picture's samples.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub index: u32,
    pub count: u32,
    /// Needed when there are several.
    pub sums: Option<BufferHandle>,
}

impl Sample {
    pub const ONLY: Self = Self { index: 0, count: 1, sums: None };
}

/// Where the result goes.
#[derive(Clone, Copy)]
pub(crate) struct Picture {
    pub image: ImageHandle,
    /// With it, the image holds 16-bit floats: sRGB levels that go on past 1.
    pub hdr: Option<Hdr>,
}

impl From<ImageHandle> for Picture {
    fn from(image: ImageHandle) -> Self {
        Self { image, hdr: None }
    }
}

/// Writes `picture` once the last sample is in. One of 32-bit floats gets linear light, not tone-mapped.
/// `overview` is a pyramid of the whole image, if `color` is only a tile of it.
pub(crate) fn display(
    frame: &mut FrameContext,
    camera: CameraView,
    sample: Sample,
    color: ImageHandle,
    overview: Option<ImageHandle>,
    overlay: Option<ImageHandle>,
    picture: impl Into<Picture>,
) {
    let Picture { image: picture, hdr } = picture.into();
    let is_light = frame.settings.debug_view.is_none();
    let curve = match frame.settings.tone_map {
        ToneMap::Neutral if is_light => TONE_MAP_NEUTRAL,
        ToneMap::Aces if is_light => TONE_MAP_ACES,
        ToneMap::Agx if is_light => TONE_MAP_AGX,
        _ => TONE_MAP_LINEAR,
    };
    let bloom = (frame.settings.bloom && is_light)
        .then(|| overview.unwrap_or_else(|| pyramid_of(frame, color)));
    let dither = if frame.settings.dither && is_light { DITHER } else { 0.0 };
    let is_linear = frame.graph.image_desc(picture).format == Format::Rgba32Float;
    let (backdrop, linear_sampler) = (backdrop(frame), frame.linear_sampler);
    let dispatch =
        Dispatch::pixels(camera.view.size).specialized([bloom.is_some().into(), is_linear.into()]);
    frame.graph.compute_shader("display", dispatch, move |pass| Display {
        camera,
        backdrop,
        sums: sample.sums.map(|sums| pass.write(sums)).unwrap_or_default(),
        sample_index: sample.index,
        sample_count: sample.count,
        curve,
        color: pass.sample(color),
        picture: pass.store(picture),
        bloom: bloom.map_or(0, |bloom| pass.sample(bloom)),
        linear_sampler,
        dither,
        overlay: overlay.map_or(NONE, |overlay| pass.sample(overlay)),
        headroom: hdr.filter(|_| is_light).map_or(1.0, Hdr::headroom),
    });
}

pub(crate) fn backdrop(frame: &FrameContext) -> Backdrop {
    let opaque = |[r, g, b]: [u8; 3]| [r, g, b, 255].map(|level| f32::from(level) / 255.0);
    let [top, bottom] = match frame.settings.background {
        Background::Color(color) => [opaque(color); 2],
        // It shows only where the environment is darkness.
        Background::Environment => [opaque([0; 3]); 2],
        Background::Transparent => [[0.0; 4]; 2],
        _ => BACKDROP.map(opaque),
    };
    Backdrop { top, bottom }
}
