//! Counts the pixels of a picture that the scene covers, and those of them that are clipped.

use pyrolith_gpu::Format;
use pyrolith_graph::{BufferHandle, Dispatch, ImageHandle};

use crate::frame::{FrameContext, VisibilityBuffer};
use crate::shaders::{COUNT_BITS, COUNTED_SIDE, CountPixels};

/// The least sRGB level that counts as white, and the greatest that counts as black.
pub(crate) const WHITE_LEVEL: u8 = 245;
pub(crate) const BLACK_LEVEL: u8 = 12;

/// Counts of a picture's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// The number of pixels in the picture.
    pub pixels: u32,
    /// The pixels that show a surface, a line or a point, or that splats cover by half.
    pub covered: u32,
    /// The covered pixels in which each channel has a level of at least 245.
    pub white: u32,
    /// The covered pixels in which no channel has a level above 12.
    pub black: u32,
}

impl Statistics {
    /// Adds the words that the pass has written for one view.
    pub(crate) fn add_counts(&mut self, words: &[u32]) {
        for word in words {
            let field = |number: u32| word >> (number * COUNT_BITS) & ((1 << COUNT_BITS) - 1);
            self.covered += field(0);
            self.white += field(1);
            self.black += field(2);
        }
    }
}

/// Where the counts go, and the rectangle of each view that they cover.
#[derive(Clone, Copy)]
pub(crate) struct StatisticsTarget {
    pub counts: BufferHandle,
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

/// The words that the counts of one view take, for a rectangle of `size` pixels.
pub(crate) fn words_per_view(size: [u32; 2]) -> usize {
    size.map(|side| side.div_ceil(COUNTED_SIDE) as usize).iter().product()
}

pub(crate) fn count_pixels(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    picture: ImageHandle,
    StatisticsTarget { counts, corner, size }: StatisticsTarget,
) {
    let [white, black] = match frame.graph.image_desc(picture).format {
        // Linear light is judged by what the neutral tone map would make of it.
        Format::Rgba32Float => [1.2, 0.004],
        _ => {
            [f32::from(WHITE_LEVEL) - 0.5, f32::from(BLACK_LEVEL) + 0.5].map(|level| level / 255.0)
        }
    };
    let each_pixel = Dispatch::threads([size[0], size[1], visibility.views.count]);
    frame.graph.compute_shader("count pixels", each_pixel, move |pass| CountPixels {
        views: visibility.views.read(pass),
        layers: visibility.read_layers(pass),
        pixels: pass.read(visibility.pixels),
        splats: visibility.read_splats(pass),
        counts: pass.write(counts),
        corner,
        size,
        picture: pass.sample(picture),
        white,
        black,
        padding: 0,
    });
}
