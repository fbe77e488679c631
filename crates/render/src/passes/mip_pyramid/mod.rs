//! Ever smaller copies of an image, which rough glass and bloom read as blurs.

use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Dispatch, ImageHandle};

use crate::frame::FrameContext;
use crate::shaders::Downsample;

/// The first level has half the size of the image.
pub(crate) fn desc(image_size: [u32; 2]) -> ImageDesc {
    ImageDesc::new(image_size.map(|side| side.div_ceil(2)), Format::Rgba16Float).with_mip_chain()
}

pub(crate) fn pyramid_of(frame: &mut FrameContext, image: ImageHandle) -> ImageHandle {
    let pyramid = frame.graph.image("pyramid", desc(frame.graph.image_desc(image).size));
    fill(frame, pyramid, image);
    pyramid
}

pub(crate) fn fill(frame: &mut FrameContext, pyramid: ImageHandle, image: ImageHandle) {
    let (desc, linear_sampler) = (frame.graph.image_desc(pyramid), frame.linear_sampler);
    for level in 0..desc.levels {
        let size = desc.level_size(level);
        frame.graph.compute_shader("blur", Dispatch::pixels(size), move |pass| Downsample {
            size,
            source: pass.sample(if level == 0 { image } else { pyramid }),
            source_level: level.saturating_sub(1),
            destination: pass.store_level(pyramid, level),
            linear_sampler,
        });
    }
}
