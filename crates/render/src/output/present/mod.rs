//! Encodes the picture for a display. It draws, since that is all that every swapchain allows.

use pyrolith_gpu::{ColorSpace, Image, Layout, Load};
use pyrolith_graph::{Draw, Graph, ImageHandle};

use crate::shaders::{ENCODE_HDR10, ENCODE_LINEAR, ENCODE_SRGB, Present};
use crate::{Hdr, Viewport};

/// What a linear 1 stands for, in cd/m².
const SC_RGB_UNIT: f32 = 80.0;
const ST_2084_UNIT: f32 = 10_000.0;

/// An image that a picture is encoded into.
pub(crate) struct PresentTarget {
    image: Image,
    color_space: ColorSpace,
    white_nits: f32,
    /// The layout that it is left in.
    layout: Layout,
}

impl PresentTarget {
    pub fn new(
        image: &Image,
        color_space: ColorSpace,
        viewport: &Viewport,
        layout: Layout,
    ) -> Self {
        let white_nits = Hdr::white_nits(viewport.hdr().unwrap_or_default());
        Self { image: image.clone(), color_space, white_nits, layout }
    }

    #[cfg(feature = "window")]
    pub fn window(window: &pyrolith_gpu::SwapchainFrame, viewport: &Viewport) -> Self {
        Self::new(window.image(), window.color_space(), viewport, Layout::Present)
    }
}

/// `picture` is an array of one layer.
pub(crate) fn present(graph: &mut Graph, picture: ImageHandle, output: &PresentTarget) {
    let desc = *output.image.desc();
    let (encoding, white) = match output.color_space {
        ColorSpace::Hdr10 => (ENCODE_HDR10, output.white_nits / ST_2084_UNIT),
        ColorSpace::ScRgb => (ENCODE_LINEAR, output.white_nits / SC_RGB_UNIT),
        _ if desc.format.is_srgb() => (ENCODE_LINEAR, 1.0),
        _ => (ENCODE_SRGB, 1.0),
    };
    let target = graph.import_image("window", &output.image, Layout::Undefined, output.layout);
    let draw = Draw::vertices(desc.size, 3).color(target, Load::Discard);
    graph.draw_shader("present", draw, move |pass| Present {
        picture: pass.sample(picture),
        encoding,
        white,
    });
}
