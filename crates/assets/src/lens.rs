//! How a camera maps what is in front of it to an image.

use glam::{UVec2, Vec2};
use serde::{Deserialize, Serialize};

/// The shape of a camera's view. Unless it is a pinhole, its width follows the image's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Projection {
    /// Rays meet at the camera, and there is no far plane.
    #[non_exhaustive]
    Perspective {
        /// The vertical field of view, in radians.
        fov_y: f32,
    },
    /// Rays are parallel.
    #[non_exhaustive]
    Orthographic {
        /// Half the height of the view.
        half_height: f32,
        /// The distance beyond which nothing is drawn.
        far: f32,
    },
    /// A perspective with OpenCV's intrinsics. They scale with an image of another size.
    #[non_exhaustive]
    Pinhole {
        /// The focal lengths, in pixels.
        focal: Vec2,
        /// Where the axis meets the image. The centre of the top-left pixel is (0, 0).
        principal: Vec2,
        /// The size of the image that the intrinsics were measured in.
        size: [u32; 2],
    },
}

/// The pixel grid of one image on a lens's image plane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Film {
    /// The width and height of a pixel: at a distance of 1, or everywhere if rays are parallel.
    pub pixel: Vec2,
    /// Where the axis meets the image, in pixels from its top-left corner.
    pub axis: Vec2,
}

/// A camera's projection, without its transform. It looks along −Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Lens {
    /// Perspective or orthographic.
    pub projection: Projection,
    /// The distance before which nothing is drawn. Depth is precise however small this is.
    pub near: f32,
}

/// A camera that a model's file defines.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedLens {
    /// The camera's name in the file.
    pub name: Option<String>,
    /// The camera's lens.
    pub lens: Lens,
}

impl Lens {
    /// A perspective lens with a vertical field of view in radians.
    pub fn perspective(fov_y: f32, near: f32) -> Self {
        Self { projection: Projection::Perspective { fov_y }, near }
    }

    /// An orthographic lens.
    pub fn orthographic(half_height: f32, near: f32, far: f32) -> Self {
        Self { projection: Projection::Orthographic { half_height, far }, near }
    }

    /// A [pinhole](Projection::Pinhole) with OpenCV's intrinsics, measured in an image of `size`.
    pub fn pinhole(focal: Vec2, principal: Vec2, size: [u32; 2], near: f32) -> Self {
        Self { projection: Projection::Pinhole { focal, principal, size }, near }
    }

    /// The lens that gives the same picture of a world which is `factor` times as large.
    #[must_use]
    pub fn scaled(mut self, factor: f32) -> Self {
        self.near *= factor;
        if let Projection::Orthographic { half_height, far } = &mut self.projection {
            *half_height *= factor;
            *far *= factor;
        }
        self
    }

    /// Whether the lens's rays are parallel.
    pub fn is_orthographic(&self) -> bool {
        matches!(self.projection, Projection::Orthographic { .. })
    }

    /// The lens's film for an image of `size` pixels.
    pub fn film(&self, size: Vec2) -> Film {
        let centred = |half_height: f32| Film {
            pixel: Vec2::splat(2.0 * half_height / size.y),
            axis: size / 2.0,
        };
        match self.projection {
            Projection::Perspective { fov_y } => centred((fov_y / 2.0).tan()),
            Projection::Orthographic { half_height, .. } => centred(half_height),
            Projection::Pinhole { focal, principal, size: measured } => {
                let scale = size / UVec2::from(measured).as_vec2();
                Film { pixel: (focal * scale).recip(), axis: (principal + 0.5) * scale }
            }
        }
    }

    /// Whether the lens has a finite frustum that is not empty.
    pub fn is_valid(&self) -> bool {
        self.near.is_finite()
            && match self.projection {
                Projection::Perspective { fov_y } => {
                    self.near > 0.0 && fov_y > 0.0 && fov_y < std::f32::consts::PI
                }
                Projection::Orthographic { half_height, far } => {
                    half_height.is_normal() && far.is_finite() && far > self.near
                }
                Projection::Pinhole { focal, principal, size } => {
                    let is_length = |length: f32| length.is_normal() && length > 0.0;
                    [self.near, focal.x, focal.y].into_iter().all(is_length)
                        && principal.is_finite()
                        && !size.contains(&0)
                }
            }
    }
}
