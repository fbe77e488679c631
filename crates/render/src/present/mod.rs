//! Shows the picture in a window. It draws, since that is all that every swapchain allows.

use pyrolith_gpu::{Image, Layout, Load};
use pyrolith_graph::{Draw, Graph, ImageHandle};

use crate::shaders::Present;

pub(crate) fn present(graph: &mut Graph, picture: ImageHandle, window: &Image) {
    let desc = *window.desc();
    let window = graph.import_image("window", window, Layout::Undefined, Layout::Present);
    let draw = Draw::vertices(desc.size, 3).color(window, Load::Discard);
    graph.draw("present", draw, move |pass| Present {
        picture: pass.sample(picture),
        window_encodes: desc.format.is_srgb().into(),
    });
}
