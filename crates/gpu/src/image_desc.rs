//! The description of an image.

use crate::flags::flags;
use crate::{Format, Layout};

flags! {
    /// What an image may be used for.
    ImageUsage {
        /// Sampled by shaders.
        SAMPLED = 0,
        /// Written by shaders.
        STORAGE = 1,
        /// Drawn to, as colour or depth according to its format.
        ATTACHMENT = 2,
        /// Copied, blitted and resolved from and to, and cleared.
        COPY = 3,
        /// Sets the [shading rate](crate::Targets::shading_rates) of a rendering.
        SHADING_RATES = 4,
        /// Sets the [density](crate::Targets::density_map) of a rendering.
        DENSITY_MAP = 5,
    }
}

/// How an image's texels are arranged, and so which type a shader declares for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImageShape {
    /// One row: a 1D image.
    Line,
    /// A 2D image.
    Plane,
    /// This many layers of 2D images.
    Array(u32),
    /// A 3D image of this depth.
    Volume(u32),
    /// Six square layers, in the order +x, -x, +y, -y, +z, -z.
    Cube,
    /// This many cubes.
    CubeArray(u32),
}

/// The shape, format and usage of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageDesc {
    /// Width and height of the first level.
    pub size: [u32; 2],
    /// Whether the image is 1D, 2D, 3D, an array or a cube map.
    pub shape: ImageShape,
    /// The format of the texels.
    pub format: Format,
    /// The number of mip levels.
    pub levels: u32,
    /// The samples in each texel.
    pub samples: u32,
    /// What the image may be used for.
    pub usage: ImageUsage,
}

impl ImageDesc {
    /// A 2D image of one level, with no usage yet.
    pub fn new(size: [u32; 2], format: Format) -> Self {
        let (shape, usage) = (ImageShape::Plane, ImageUsage::empty());
        Self { size, shape, format, levels: 1, samples: 1, usage }
    }

    /// A cube map of one level, with no usage yet.
    pub fn cube(side: u32, format: Format) -> Self {
        Self::new([side; 2], format).with_shape(ImageShape::Cube)
    }

    /// Makes the image 1D, 3D or layered.
    #[must_use]
    pub fn with_shape(self, shape: ImageShape) -> Self {
        Self { shape, ..self }
    }

    /// Makes the image multisampled.
    #[must_use]
    pub fn with_samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// Adds to what the image may be used for.
    #[must_use]
    pub fn with_usage(self, usage: ImageUsage) -> Self {
        Self { usage: self.usage | usage, ..self }
    }

    /// Gives the image a full mip chain, down to one texel.
    #[must_use]
    pub fn with_mip_chain(self) -> Self {
        let longest = self.size[0].max(self.size[1]).max(self.depth(0));
        Self { levels: longest.ilog2() + 1, ..self }
    }

    /// The number of array layers. Each face of a cube counts as one.
    pub fn layers(&self) -> u32 {
        match self.shape {
            ImageShape::Line | ImageShape::Plane | ImageShape::Volume(_) => 1,
            ImageShape::Array(layers) => layers,
            ImageShape::Cube => 6,
            ImageShape::CubeArray(cubes) => cubes.saturating_mul(6),
        }
    }

    /// Width and height of a mip level.
    pub fn level_size(&self, level: u32) -> [u32; 2] {
        self.size.map(|side| side.unbounded_shr(level).max(1))
    }

    /// Width, height, and depth or layers of a mip level.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        let [width, height] = self.level_size(level);
        [width, height, self.depth(level) * self.layers()]
    }

    /// The size of the first level's texels, tightly packed.
    pub fn bytes(&self) -> u64 {
        self.packed_bytes(self.level_extent(0))
    }

    /// The layout that the image must be in when shaders use it.
    pub fn shader_layout(&self) -> Layout {
        let bound = self.usage & (ImageUsage::SAMPLED | ImageUsage::STORAGE);
        if bound == ImageUsage::SAMPLED { Layout::Sampled } else { Layout::General }
    }

    pub(crate) fn depth(&self, level: u32) -> u32 {
        match self.shape {
            ImageShape::Volume(depth) => depth.unbounded_shr(level).max(1),
            _ => 1,
        }
    }

    pub(crate) fn packed_bytes(&self, [width, height, depth]: [u32; 3]) -> u64 {
        let blocks = |texels: u32| u64::from(texels.div_ceil(self.format.block_side()));
        blocks(width) * blocks(height) * u64::from(depth) * self.format.block_bytes()
    }
}
