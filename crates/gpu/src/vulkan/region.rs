//! The part of an image that a copy reads or writes.

use ash::vk;

use crate::error::require;
use crate::{CommandList, Image, ImageShape, ImageUsage, Result};

/// A box of texels in one mip level. The third coordinate counts layers, or depth in a 3D image.
/// A whole `&Image` converts to its first level. Commands check that it fits.
#[doc(alias = "Subresource")]
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    pub(super) image: &'a Image,
    pub(super) level: u32,
    origin: [u32; 3],
    pub(super) extent: [u32; 3],
}

impl Image {
    /// The region that covers one whole mip level.
    pub fn level(&self, level: u32) -> Region<'_> {
        Region { image: self, level, origin: [0; 3], extent: self.desc().level_extent(level) }
    }
}

impl<'a> From<&'a Image> for Region<'a> {
    fn from(image: &'a Image) -> Self {
        image.level(0)
    }
}

impl Region<'_> {
    /// Narrows the region to `extent` texels from `origin`.
    #[must_use]
    pub fn part(self, origin: [u32; 3], extent: [u32; 3]) -> Self {
        Self { origin, extent, ..self }
    }

    /// Narrows the region to one layer, or to one slice of a 3D image.
    #[must_use]
    pub fn layer(mut self, layer: u32) -> Self {
        self.origin[2] = layer;
        self.extent[2] = 1;
        self
    }

    /// Whether the regions share a subresource. A subresource has one layout, so it cannot be both
    /// the source and the destination of a copy.
    pub(super) fn shares_layout_with(&self, other: &Self) -> bool {
        let [a, b] =
            [self, other].map(|region| region.origin[2]..region.origin[2] + region.extent[2]);
        let is_volume = matches!(self.image.desc().shape, ImageShape::Volume(_));
        self.image == other.image
            && self.level == other.level
            && (is_volume || a.start < b.end && b.start < a.end)
    }

    pub(super) fn check(&self, commands: &CommandList) -> Result<CheckedRegion> {
        let Self { image, level, origin, extent } = *self;
        let desc = image.desc();
        commands.check_image(image)?;
        require!(desc.usage.contains(ImageUsage::COPY), "the image lacks the copy usage");
        require!(level < desc.levels, "level {level} is not among {}", desc.levels);
        let (whole, side) = (desc.level_extent(level), desc.format.block_side());
        let end = [0, 1, 2].map(|i| origin[i].saturating_add(extent[i]));
        require!(
            (0..3).all(|i| extent[i] > 0 && end[i] <= whole[i]),
            "{extent:?} texels from {origin:?} are not among {whole:?}"
        );
        let is_whole = |i: usize| {
            origin[i].is_multiple_of(side) && (end[i].is_multiple_of(side) || end[i] == whole[i])
        };
        require!(is_whole(0) && is_whole(1), "a compressed image is copied in whole blocks");

        let third = origin[2]..end[2];
        let (layers, depths) = match desc.shape {
            ImageShape::Volume(_) => (0..1, third),
            _ => (third, 0..1),
        };
        let corner =
            |[x, y, _]: [u32; 3], z: u32| vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 };
        Ok(CheckedRegion {
            raw: image.0.raw,
            layers: vk::ImageSubresourceLayers {
                aspect_mask: image.0.aspects(),
                mip_level: level,
                base_array_layer: layers.start,
                layer_count: layers.end - layers.start,
            },
            corners: [corner(origin, depths.start), corner(end, depths.end)],
            extent: vk::Extent3D {
                width: extent[0],
                height: extent[1],
                depth: depths.end - depths.start,
            },
        })
    }
}

/// A checked region, in Vulkan's terms.
pub(super) struct CheckedRegion {
    pub raw: vk::Image,
    pub layers: vk::ImageSubresourceLayers,
    pub corners: [vk::Offset3D; 2],
    pub extent: vk::Extent3D,
}
