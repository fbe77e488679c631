//! Where one camera's frames go.

use pyrolith_gpu::{Device, Format, Image, ImageDesc, ImageUsage, Layout};
use pyrolith_graph::{Graph, ImageHandle};

use crate::raster::MAX_VIEW_SIZE;
use crate::{Error, Result};

/// The latest picture of one camera, and whatever else carries over between its frames.
pub struct Viewport {
    size: [u32; 2],
    picture: Option<Image>,
}

impl Viewport {
    /// A viewport of `size` pixels. It takes no memory until it is drawn to.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, picture: None }
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Changes its size, which drops its picture.
    pub fn resize(&mut self, size: [u32; 2]) {
        if size != self.size {
            *self = Self::new(size);
        }
    }

    pub(crate) fn picture(&self) -> Result<&Image> {
        self.picture.as_ref().ok_or(Error::NothingDrawn)
    }

    /// The picture, for a frame to overwrite. It holds sRGB values in a format that does not know.
    pub(crate) fn import(&mut self, device: &Device, graph: &mut Graph) -> Result<ImageHandle> {
        if self.picture.is_none() {
            let (size, limit) = (self.size, MAX_VIEW_SIZE.min(device.adapter().max_image_size));
            if !size.iter().all(|side| (1..=limit).contains(side)) {
                return Err(Error::InvalidSize { size, limit });
            }
            let usage = ImageUsage::STORAGE | ImageUsage::SAMPLED | ImageUsage::COPY;
            let desc = ImageDesc::new(size, Format::Rgba8Unorm).with_usage(usage);
            self.picture = Some(Image::new(device, "picture", desc)?);
        }
        Ok(graph.import_image("picture", self.picture()?, Layout::Undefined, Layout::General))
    }
}
