//! The description of a sampler.

use crate::Compare;

/// How texels or mip levels are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest texel or level.
    Nearest,
    /// Linear interpolation between the nearest texels or levels.
    #[default]
    Linear,
}

/// The address mode for coordinates outside a texture.
#[doc(alias = "AddressMode")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The texture repeats.
    #[default]
    Repeat,
    /// The texture repeats, and every other copy is mirrored.
    Mirror,
    /// The edge texels extend outwards.
    Clamp,
    /// The [border colour](SamplerDesc::border).
    Border,
}

/// How a texture is sampled. The default is trilinear and repeating.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// Wrapping along the depth of a 3D image.
    pub wrap_depth: Wrap,
    /// The colour of [`Wrap::Border`]. Any but transparent black, black and white needs
    /// [`Feature::CustomBorderColors`](crate::Feature::CustomBorderColors).
    pub border: [f32; 4],
    /// For a shadow sampler, how the shader's depth is compared with the texel's.
    pub compare: Option<Compare>,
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
            wrap_depth: Wrap::Repeat,
            border: [0.0; 4],
            compare: None,
            anisotropy: 1,
        }
    }
}
