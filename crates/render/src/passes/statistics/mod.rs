//! Counts the pixels of a picture that the scene covers, and those of them that are clipped.

use std::sync::Arc;

use pyrolith_gpu::Buffer;
use pyrolith_graph::{BufferHandle, Dispatch, ImageHandle};

use crate::frame::FrameContext;
use crate::passes::raster::VisibilityBuffer;
use crate::shaders::{COUNT_BITS, COUNTED_SIDE, CountPixels};
use crate::{Channel, Result};

/// The least sRGB level that counts as white, and the greatest that counts as black.
pub(crate) const WHITE_LEVEL: u8 = 245;
pub(crate) const BLACK_LEVEL: u8 = 12;

/// Counts of a picture's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// All of them.
    pub pixels: u32,
    /// Those that show a surface, a line or a point.
    pub covered: u32,
    /// Those of the covered ones in which each channel has a level of at least 245.
    pub white: u32,
    /// Those of the covered ones in which no channel has a level above 12.
    pub black: u32,
}

impl Statistics {
    pub(crate) fn sum([width, height]: [u32; 2], buffers: &[Arc<Buffer>]) -> Result<Self> {
        let mut sums = [0; 3];
        for buffer in buffers {
            for word in buffer.read::<u32>(0, buffer.size() as usize / 4)? {
                for (field, sum) in (0..).zip(&mut sums) {
                    *sum += word >> (field * COUNT_BITS) & ((1 << COUNT_BITS) - 1);
                }
            }
        }
        let [covered, white, black] = sums;
        Ok(Self { pixels: width * height, covered, white, black })
    }
}

/// The length of the counts for a part of `size` pixels.
pub(crate) fn bytes(size: [u32; 2]) -> usize {
    4 * size.map(|side| side.div_ceil(COUNTED_SIDE) as usize).iter().product::<usize>()
}

/// Counts in the part of a view that starts at `corner`. Returns the counts, and their length.
pub(crate) fn count(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    (channel, picture): (Channel, ImageHandle),
    view_size: [u32; 2],
    [corner, size]: [[u32; 2]; 2],
) -> (BufferHandle, usize) {
    // Linear light is judged by what the neutral tone map would make of it.
    let [white, black] = match channel {
        Channel::Color => {
            [f32::from(WHITE_LEVEL) - 0.5, f32::from(BLACK_LEVEL) + 0.5].map(|level| level / 255.0)
        }
        _ => [1.2, 0.004],
    };
    let counts = frame.graph.buffer::<u8>("pixel counts", bytes(size) as u64);
    frame.graph.compute_shader("count pixels", Dispatch::pixels(size), move |pass| CountPixels {
        layers: visibility.read_layers(pass),
        pixels: pass.read(visibility.pixels),
        counts: pass.write(counts),
        corner,
        size,
        view_width: view_size[0],
        picture: pass.sample(picture),
        white,
        black,
    });
    (counts, bytes(size))
}
