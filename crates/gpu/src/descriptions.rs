//! Plain descriptions of resources and pipelines.

use bytemuck::{Pod, Zeroable};

use crate::Layout;

/// Where a buffer's memory lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Memory {
    /// Fastest for the GPU, and out of the CPU's reach.
    Device,
    /// Mapped for the CPU to write.
    Upload,
    /// Mapped for the CPU to read.
    Readback,
}

/// A pointer into a buffer, as a shader sees it. The default is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct BufferAddress(pub(crate) u64);

impl BufferAddress {
    /// The address `bytes` further on.
    #[must_use]
    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }
}

/// The format of an image's texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum Format {
    Rgba8Unorm,
    Rgba8Srgb,
    Bgra8Unorm,
    Bgra8Srgb,
    Rgba16Float,
    Rgba32Float,
    R32Uint,
    R32Float,
    Depth32Float,
    Bc7Unorm,
    Bc7Srgb,
}

impl Format {
    /// How many texels along each side form a block. 1 unless the format is compressed.
    pub fn block_side(self) -> u32 {
        if matches!(self, Self::Bc7Unorm | Self::Bc7Srgb) { 4 } else { 1 }
    }

    /// The size of one block.
    pub fn block_bytes(self) -> u64 {
        match self {
            Self::Rgba8Unorm | Self::Rgba8Srgb | Self::Bgra8Unorm | Self::Bgra8Srgb => 4,
            Self::R32Uint | Self::R32Float | Self::Depth32Float => 4,
            Self::Rgba16Float => 8,
            Self::Rgba32Float | Self::Bc7Unorm | Self::Bc7Srgb => 16,
        }
    }

    /// Whether reads decode, and writes encode, the sRGB curve.
    pub fn is_srgb(self) -> bool {
        matches!(self, Self::Rgba8Srgb | Self::Bgra8Srgb | Self::Bc7Srgb)
    }

    /// Whether it holds depth rather than colour.
    pub fn is_depth(self) -> bool {
        self == Self::Depth32Float
    }
}

bitflags::bitflags! {
    /// What an image may be used for.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ImageUsage: u32 {
        /// Sampled by shaders.
        const SAMPLED = 1;
        /// Written by shaders.
        const STORAGE = 1 << 1;
        /// Drawn to, as colour or depth according to its format.
        const ATTACHMENT = 1 << 2;
        /// Copied from and to, and cleared.
        const COPY = 1 << 3;
    }
}

/// The shape of a 2D image or a cube map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageDesc {
    /// Width and height of the first level.
    pub size: [u32; 2],
    /// The format of its texels.
    pub format: Format,
    /// The number of mip levels.
    pub levels: u32,
    /// What it may be used for.
    pub usage: ImageUsage,
    /// Whether it has six square faces. Shaders reach a cube map; copies and draws do not.
    pub is_cube: bool,
}

impl ImageDesc {
    /// One level, with no usage yet.
    pub fn new(size: [u32; 2], format: Format) -> Self {
        Self { size, format, levels: 1, usage: ImageUsage::empty(), is_cube: false }
    }

    /// A cube map of one level, with no usage yet.
    pub fn cube(side: u32, format: Format) -> Self {
        Self { is_cube: true, ..Self::new([side; 2], format) }
    }

    /// Adds to what it may be used for.
    #[must_use]
    pub fn with_usage(mut self, usage: ImageUsage) -> Self {
        self.usage |= usage;
        self
    }

    /// Gives it every mip level, down to 1×1.
    #[must_use]
    pub fn with_mip_chain(mut self) -> Self {
        self.levels = self.size[0].max(self.size[1]).max(1).ilog2() + 1;
        self
    }

    pub(crate) fn layers(&self) -> u32 {
        if self.is_cube { 6 } else { 1 }
    }

    /// Width and height of a mip level.
    pub fn level_size(&self, level: u32) -> [u32; 2] {
        self.size.map(|side| side.unbounded_shr(level).max(1))
    }

    /// The size of the first level's texels, tightly packed.
    pub fn bytes(&self) -> u64 {
        self.rows_bytes(0, self.size[1])
    }

    /// The size of some of a level's rows, tightly packed.
    pub(crate) fn rows_bytes(&self, level: u32, rows: u32) -> u64 {
        let blocks = |texels: u32| u64::from(texels.div_ceil(self.format.block_side()));
        blocks(self.level_size(level)[0]) * blocks(rows) * self.format.block_bytes()
    }

    /// The layout that the image must be in when shaders use it.
    pub fn shader_layout(&self) -> Layout {
        let bound = self.usage & (ImageUsage::SAMPLED | ImageUsage::STORAGE);
        if bound == ImageUsage::SAMPLED { Layout::Sampled } else { Layout::General }
    }
}

/// How texels or mip levels are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The closest one.
    Nearest,
    /// A weighted mean.
    #[default]
    Linear,
}

/// What lies outside a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// Copies of it.
    #[default]
    Repeat,
    /// Copies of it, every other one mirrored.
    Mirror,
    /// Its edge texels.
    Clamp,
}

/// How a texture is sampled. The default is trilinear and repeating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SamplerDesc {
    /// The filter where texels are larger than pixels.
    pub magnify: Filter,
    /// The filter where texels are smaller than pixels.
    pub minify: Filter,
    /// The filter between mip levels, or `None` to use the first level alone.
    pub mipmap: Option<Filter>,
    /// Wrapping along u and v.
    pub wrap: [Wrap; 2],
    /// The most anisotropic samples to take, where the adapter can.
    pub anisotropy: u32,
}

impl Default for SamplerDesc {
    fn default() -> Self {
        Self {
            magnify: Filter::Linear,
            minify: Filter::Linear,
            mipmap: Some(Filter::Linear),
            wrap: [Wrap::Repeat; 2],
            anisotropy: 1,
        }
    }
}

/// The fixed-function state of a pipeline that draws triangle lists.
///
/// Depth is reversed: a fragment passes when it is at least as great as what is there.
/// Front faces are counter-clockwise as seen in the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct GraphicsState {
    /// The format of the colour attachment, if there is one.
    pub color: Option<Format>,
    /// The format of the depth attachment, if there is one.
    pub depth: Option<Format>,
    /// Whether back faces are dropped.
    pub cull_back_faces: bool,
    /// Whether premultiplied colour is laid over what is there, rather than replacing it.
    pub blends: bool,
}

/// What an attachment holds when drawing begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Load {
    /// What it held before.
    Keep,
    /// Zeros, which is the far plane for depth.
    Clear,
    /// Anything: every pixel will be drawn.
    Discard,
}
