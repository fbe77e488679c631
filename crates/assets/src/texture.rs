//! An image, and how it lies on a surface.

use glam::{Affine2, Vec2};
use serde::{Deserialize, Serialize};

use crate::{Handle, Image};

/// How neighbouring texels or mip levels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest texel or level.
    Nearest,
    /// A weighted mean.
    Linear,
}

/// How coordinates outside the image are sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Wrap {
    /// The image repeats.
    Repeat,
    /// The image repeats, with every other copy mirrored.
    Mirror,
    /// The edge texels extend outwards.
    Clamp,
}

/// Filtering and wrapping. The default is smooth and repeating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sampling {
    /// The filter where texels are larger than pixels.
    pub magnify: Filter,
    /// The filter where texels are smaller than pixels.
    pub minify: Filter,
    /// The filter between mip levels, or `None` for no mip maps.
    pub mipmap: Option<Filter>,
    /// Wrapping along u and v.
    pub wrap: [Wrap; 2],
}

impl Default for Sampling {
    fn default() -> Self {
        let smooth = Filter::Linear;
        Self { magnify: smooth, minify: smooth, mipmap: Some(smooth), wrap: [Wrap::Repeat; 2] }
    }
}

/// An image as a material uses it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// The image. Its top-left corner is at (0, 0).
    pub image: Handle<Image>,
    /// Filtering and wrapping.
    pub sampling: Sampling,
    /// The index of the geometry's UV set that the texture uses.
    pub uv_set: u32,
    /// Added to the coordinates, last.
    pub offset: Vec2,
    /// Turns the coordinates about the origin, from +v towards +u, in radians.
    pub rotation: f32,
    /// Multiplies the coordinates, first.
    pub scale: Vec2,
}

impl Texture {
    /// The image, smooth and repeating, on the first set of coordinates.
    pub fn new(image: impl Into<Handle<Image>>) -> Self {
        Self {
            image: image.into(),
            sampling: Sampling::default(),
            uv_set: 0,
            offset: Vec2::ZERO,
            rotation: 0.0,
            scale: Vec2::ONE,
        }
    }

    /// The transform of the coordinates before sampling, as in `KHR_texture_transform`.
    pub fn transform(&self) -> Affine2 {
        // glTF's angle is counter-clockwise in an image whose v points down.
        Affine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }
}
