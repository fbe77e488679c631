//! How a camera maps what is in front of it to an image.

use serde::{Deserialize, Serialize};

/// The shape of a camera's view. Its width follows the image's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Projection {
    /// Rays meet at the camera, and there is no far plane.
    Perspective {
        /// The vertical field of view, in radians.
        fov_y: f32,
    },
    /// Rays are parallel.
    Orthographic {
        /// Half the height of the view.
        half_height: f32,
        /// The distance beyond which nothing is drawn.
        far: f32,
    },
}

/// A camera without its place. It looks along −Z, with +Y up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Lens {
    /// Perspective or orthographic.
    pub projection: Projection,
    /// The distance before which nothing is drawn. Depth is precise however small this is.
    pub near: f32,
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

    /// Whether its numbers describe a view with some volume.
    pub fn is_valid(&self) -> bool {
        self.near.is_finite()
            && match self.projection {
                Projection::Perspective { fov_y } => {
                    self.near > 0.0 && fov_y > 0.0 && fov_y < std::f32::consts::PI
                }
                Projection::Orthographic { half_height, far } => {
                    half_height.is_normal() && far.is_finite() && far > self.near
                }
            }
    }
}
