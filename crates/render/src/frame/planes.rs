//! Where a frame's results go.

use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Bindings, BufferHandle, ImageHandle};

use crate::shaders::{self, NONE};

/// A `[view, row, column]` array, which starts `offset` bytes into a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub buffer: BufferHandle,
    pub offset: u64,
}

impl Plane {
    /// Each pixel is written once, so the passes that write a plane may overlap.
    pub fn write(self, pass: &mut Bindings) -> BufferAddress {
        pass.write_shared(self.buffer).offset(self.offset)
    }
}

/// The memory of a batch's pictures.
#[derive(Clone, Copy)]
pub(crate) enum Picture {
    /// An image with a layer for each view.
    Image(ImageHandle),
    Plane(Plane),
}

impl Picture {
    pub fn image(self) -> Option<ImageHandle> {
        match self {
            Self::Image(image) => Some(image),
            Self::Plane(_) => None,
        }
    }

    pub fn write(self, pass: &mut Bindings) -> shaders::Picture {
        let (plane, image) = match self {
            Self::Image(image) => (BufferAddress::default(), pass.store_shared(image)),
            Self::Plane(plane) => (plane.write(pass), NONE),
        };
        shaders::Picture { plane, image, padding: 0 }
    }
}
