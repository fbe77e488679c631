//! Encodes the picture for a display. It draws, since that is all that every swapchain allows.

use pyrolith_gpu::{ColorSpace, Image, ImageUsage, Layout, Load, Submission};
use pyrolith_graph::{Draw, Graph, ImageHandle};

use crate::shaders::{ENCODE_HDR10, ENCODE_LINEAR, ENCODE_SRGB, Present};
use crate::{Error, Hdr, Renderer, Result, Viewport};

/// What a linear 1 stands for, in cd/m².
const SC_RGB_UNIT: f32 = 80.0;
const ST_2084_UNIT: f32 = 10_000.0;

/// An image that a picture is encoded into.
pub(crate) struct Output {
    image: Image,
    color_space: ColorSpace,
    white_nits: f32,
    /// The layout that it is left in.
    layout: Layout,
}

impl Output {
    fn new(image: &Image, color_space: ColorSpace, viewport: &Viewport, layout: Layout) -> Self {
        let white_nits = Hdr::white_nits(viewport.hdr().unwrap_or_default());
        Self { image: image.clone(), color_space, white_nits, layout }
    }

    #[cfg(feature = "window")]
    pub fn window(window: &pyrolith_gpu::SwapchainFrame, viewport: &Viewport) -> Self {
        Self::new(window.image(), window.color_space(), viewport, Layout::Present)
    }
}

pub(crate) fn present(graph: &mut Graph, picture: ImageHandle, output: &Output) {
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

impl Renderer {
    /// Draws the last picture of `viewport` to `target`, just as a window in `color_space` would get it,
    /// and leaves that in [`Layout::General`]. It is an attachment of the viewport's size, in one of the
    /// colour space's [formats](ColorSpace::formats).
    pub fn encode(
        &mut self,
        viewport: &Viewport,
        color_space: ColorSpace,
        target: &Image,
    ) -> Result<Submission> {
        let (picture, desc) = (viewport.picture()?, target.desc());
        let size = picture.desc().size;
        let fits = desc.size == size && desc.usage.contains(ImageUsage::ATTACHMENT);
        if !fits || !color_space.formats().contains(&desc.format) {
            return Err(Error::WrongTarget { size, color_space });
        }
        let mut graph = Graph::new();
        let picture = graph.import_image("picture", picture, Layout::General, Layout::General);
        present(&mut graph, picture, &Output::new(target, color_space, viewport, Layout::General));
        self.run(graph)
    }
}
