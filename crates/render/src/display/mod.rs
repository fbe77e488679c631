//! Turns linear light into the picture: tone mapping, averaging of samples, background and sRGB.

use pyrolith_graph::{BufferHandle, Dispatch, Graph, ImageHandle};

use crate::shaders::{Display, TONE_MAP_ACES, TONE_MAP_AGX, TONE_MAP_LINEAR, TONE_MAP_NEUTRAL};
use crate::{Background, Settings, ToneMap};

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

/// Writes `picture` once the last sample is in.
pub(crate) fn display(
    graph: &mut Graph,
    settings: &Settings,
    sample: Sample,
    color: ImageHandle,
    picture: ImageHandle,
) {
    let opaque = |[r, g, b]: [u8; 3]| [r, g, b, 255].map(|level| f32::from(level) / 255.0);
    let background = match settings.background {
        Background::Backdrop => BACKDROP.map(opaque),
        Background::Color(color) => [opaque(color); 2],
        Background::Transparent => [[0.0; 4]; 2],
    };
    let curve = match settings.tone_map {
        ToneMap::Neutral => TONE_MAP_NEUTRAL,
        ToneMap::Aces => TONE_MAP_ACES,
        ToneMap::Agx => TONE_MAP_AGX,
        ToneMap::Linear => TONE_MAP_LINEAR,
    };
    let size = graph.image_desc(color).size;
    graph.compute("display", Dispatch::pixels(size), move |pass| Display {
        background,
        sums: sample.sums.map(|sums| pass.write(sums)).unwrap_or_default(),
        size,
        sample_index: sample.index,
        sample_count: sample.count,
        curve,
        color: pass.sample(color),
        picture: pass.store(picture),
        padding: 0,
    });
}
