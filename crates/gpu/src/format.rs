//! The formats of texels.

use crate::{Feature, ImageUsage};

/// How a shader sees a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TexelKind {
    Float,
    Srgb,
    Uint,
    Int,
    Depth,
    DepthStencil,
}

/// Each row has a block's bytes, its kind, and for a compressed format the feature that it needs.
macro_rules! formats {
    ($($name:ident: $bytes:literal, $texel:ident $(, $feature:ident)?;)+) => {
        /// The format of an image's texels. Channels are named from the lowest bits up.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[expect(missing_docs, reason = "the names are the documentation")]
        pub enum Format {
            $($name,)+
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            fn row(self) -> (u64, TexelKind, Option<Feature>) {
                match self {
                    $(Self::$name => ($bytes, TexelKind::$texel, None$(.or(Some(Feature::$feature)))?),)+
                }
            }
        }
    };
}

formats! {
    R8Unorm: 1, Float;
    R8Snorm: 1, Float;
    R8Uint: 1, Uint;
    R8Int: 1, Int;
    R16Unorm: 2, Float;
    R16Uint: 2, Uint;
    R16Float: 2, Float;
    R32Uint: 4, Uint;
    R32Int: 4, Int;
    R32Float: 4, Float;
    Rg8Unorm: 2, Float;
    Rg8Snorm: 2, Float;
    Rg8Uint: 2, Uint;
    Rg8Int: 2, Int;
    Rg16Unorm: 4, Float;
    Rg16Uint: 4, Uint;
    Rg16Float: 4, Float;
    Rg32Uint: 8, Uint;
    Rg32Int: 8, Int;
    Rg32Float: 8, Float;
    Rgba8Unorm: 4, Float;
    Rgba8Snorm: 4, Float;
    Rgba8Uint: 4, Uint;
    Rgba8Int: 4, Int;
    Rgba16Unorm: 8, Float;
    Rgba16Uint: 8, Uint;
    Rgba16Float: 8, Float;
    Rgba32Uint: 16, Uint;
    Rgba32Int: 16, Int;
    Rgba32Float: 16, Float;
    Rgba8Srgb: 4, Srgb;
    Bgra8Unorm: 4, Float;
    Bgra8Srgb: 4, Srgb;
    Rgb10A2Unorm: 4, Float;
    Bgr10A2Unorm: 4, Float;
    Rg11B10Float: 4, Float;
    Rgb9E5Float: 4, Float;
    Depth16Unorm: 2, Depth;
    Depth32Float: 4, Depth;
    Depth24Stencil8: 4, DepthStencil;
    Depth32Stencil8: 4, DepthStencil;
    Bc1Unorm: 8, Float, BcTextures;
    Bc1Srgb: 8, Srgb, BcTextures;
    Bc3Unorm: 16, Float, BcTextures;
    Bc3Srgb: 16, Srgb, BcTextures;
    Bc4Unorm: 8, Float, BcTextures;
    Bc5Unorm: 16, Float, BcTextures;
    Bc6Float: 16, Float, BcTextures;
    Bc7Unorm: 16, Float, BcTextures;
    Bc7Srgb: 16, Srgb, BcTextures;
    Etc2Unorm: 16, Float, Etc2Textures;
    Etc2Srgb: 16, Srgb, Etc2Textures;
    Astc4x4Unorm: 16, Float, AstcTextures;
    Astc4x4Srgb: 16, Srgb, AstcTextures;
}

impl Format {
    /// How many texels along each side form a block. 1 unless the format is compressed.
    pub fn block_side(self) -> u32 {
        if self.feature().is_some() { 4 } else { 1 }
    }

    /// The size of one block in bytes. This leaves out stencil, as copies to and from buffers do.
    pub fn block_bytes(self) -> u64 {
        self.row().0
    }

    /// Whether reads decode, and writes encode, the sRGB curve.
    pub fn is_srgb(self) -> bool {
        self.texel() == TexelKind::Srgb
    }

    /// Whether the format holds depth rather than colour.
    pub fn is_depth(self) -> bool {
        matches!(self.texel(), TexelKind::Depth | TexelKind::DepthStencil)
    }

    /// Whether the format holds stencil values beside depth.
    pub fn has_stencil(self) -> bool {
        self.texel() == TexelKind::DepthStencil
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self.texel(), TexelKind::Uint | TexelKind::Int)
    }

    pub(crate) fn texel(self) -> TexelKind {
        self.row().1
    }

    pub(crate) fn feature(self) -> Option<Feature> {
        self.row().2
    }
}

/// What an adapter can do with a format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormatSupport {
    /// What images of the format may be used for.
    pub usage: ImageUsage,
    /// Whether the format can be filtered linearly.
    pub filters: bool,
    /// Whether an attachment can be blended.
    pub blends: bool,
    /// Whether the format can be the source of a blit.
    pub blits_from: bool,
    /// Whether the format can be the destination of a blit.
    pub blits_to: bool,
    /// A bit mask of the supported sample counts, which are powers of two.
    pub(crate) samples: u32,
}

impl FormatSupport {
    /// The sample counts that an attachment may have, in ascending order.
    pub fn sample_counts(self) -> impl Iterator<Item = u32> {
        (0..u32::BITS).map(|bit| 1 << bit).filter(move |count| self.samples & count != 0)
    }
}
