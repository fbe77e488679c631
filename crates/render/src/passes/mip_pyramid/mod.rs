//! Ever smaller copies of a batch's image, which rough glass and bloom read as blurs.

use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Dispatch, ImageHandle};

use crate::Result;
use crate::frame::FrameContext;
use crate::shaders::Downsample;

/// A pyramid for this frame. Its first level has half the size of `image`.
pub(crate) fn pyramid_of(frame: &mut FrameContext, image: ImageHandle) -> ImageHandle {
    let pyramid = frame.graph.image("pyramid", pyramid_desc(frame.graph.image_desc(image)));
    downsample(frame, image, pyramid);
    pyramid
}

/// Leaves a pyramid of `image` in the history, under `key`.
pub(crate) fn keep_pyramid_of(
    frame: &mut FrameContext,
    image: ImageHandle,
    key: &'static str,
) -> Result<()> {
    let pyramid = frame.new_history_image(key, pyramid_desc(frame.graph.image_desc(image)))?;
    downsample(frame, image, pyramid);
    Ok(())
}

fn pyramid_desc(image: ImageDesc) -> ImageDesc {
    let size = image.size.map(|side| side.div_ceil(2));
    ImageDesc::new(size, Format::Rgba16Float).with_shape(image.shape).with_mip_chain()
}

fn downsample(frame: &mut FrameContext, image: ImageHandle, pyramid: ImageHandle) {
    let desc = frame.graph.image_desc(pyramid);
    let linear_sampler = frame.linear_sampler();
    for level in 0..desc.levels {
        let each_texel = Dispatch::threads(desc.level_extent(level));
        frame.graph.compute_shader("blur", each_texel, move |pass| Downsample {
            size: desc.level_size(level),
            source: pass.sample(if level == 0 { image } else { pyramid }),
            source_level: level.saturating_sub(1),
            destination: pass.store_level(pyramid, level),
            linear_sampler,
        });
    }
}
