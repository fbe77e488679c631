//! A camera that is made before the size of its picture is known, as Python's are.

use pyrolith_assets::{Bounds, Projection};
use pyrolith_scene::{Camera, Orbit};

use crate::camera_list::has_same_aspect;
use crate::{CameraRig, Error, Result};

/// A camera, with the rules for rendering it at another size than it was made for.
#[derive(Clone, Copy, Debug)]
pub struct ResizableCamera {
    /// The camera at the size that it was made for.
    pub camera: Camera,
    /// The tangent of half the horizontal field of view that keeps the framed bounds in the picture.
    min_tan_half_fov_x: Option<f32>,
}

impl ResizableCamera {
    /// A camera that keeps its lens. It fails if the lens or the pose is invalid.
    pub fn new(camera: Camera) -> Result<Self> {
        if !camera.is_valid() {
            return Err(pyrolith_render::Error::InvalidCamera.into());
        }
        Ok(Self { camera, min_tan_half_fov_x: None })
    }

    /// The rig's orbit around `bounds`. Unless the rig has a distance, the lens widens in a picture
    /// that is narrower than `size`, so that nothing is cut off.
    pub fn orbit(rig: &CameraRig, bounds: Bounds, size: [u32; 2]) -> Result<Self> {
        let camera = rig.orbit(bounds, size);
        let mut resizable = Self::new(camera)?;
        if rig.distance.is_none() && !bounds.is_empty() {
            let mut widest = 0f32;
            for corner in bounds.corners() {
                let in_view = camera.rotation.inverse() * (corner - camera.position);
                widest = widest.max(in_view.x.abs() / -in_view.z);
            }
            resizable.min_tan_half_fov_x = widest.is_finite().then_some(Orbit::MARGIN * widest);
        }
        Ok(resizable)
    }

    /// The camera for a picture of `size`. A calibrated camera refuses a size of another aspect.
    #[inline]
    pub fn for_size(&self, size: [u32; 2]) -> Result<Camera> {
        let [width, height] = size;
        match (self.camera.lens.projection, self.min_tan_half_fov_x) {
            (Projection::Pinhole { size: calibrated, .. }, _)
                if !has_same_aspect(calibrated, size) =>
            {
                Err(Error::InvalidArgument(format!(
                    "the camera is calibrated for {}x{} pixels, and {width}x{height} would stretch its picture. Give a size of the same aspect",
                    calibrated[0], calibrated[1]
                )))
            }
            (Projection::Perspective { fov_y, .. }, Some(tan_half_fov_x)) => {
                let needed = 2.0 * (tan_half_fov_x * height as f32 / width as f32).atan();
                // The tolerance keeps rounding from changing the lens at the original size.
                let is_too_narrow = needed > fov_y * 1.0001;
                Ok(if is_too_narrow { self.camera.with_fov_y(needed) } else { self.camera })
            }
            _ => Ok(self.camera),
        }
    }
}
