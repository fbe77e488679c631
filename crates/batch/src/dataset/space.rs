//! The coordinates that a data set speaks in, which need not be the scene's.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};
use pyrolith_assets::Transform;
use pyrolith_scene::Camera;

/// A scene may be stood upright, and moved near its origin. A data set's world is neither.
#[derive(Clone, Copy, Debug, Default)]
pub struct Space {
    /// A rotation and a translation.
    pub world_from_scene: DAffine3,
    /// If the model was normalized.
    pub world_from_file: Option<DAffine3>,
}

impl Space {
    /// With OpenGL's axes: the camera looks along −Z, with +Y up.
    pub fn world_from_camera(&self, camera: &Camera) -> DAffine3 {
        let rotation = camera.rotation.as_dquat().normalize();
        self.world_from_scene
            * DAffine3::from_rotation_translation(rotation, camera.position.as_dvec3())
    }

    /// The way back. `None` if the axes are mirrored, or not at right angles.
    pub fn pose(&self, world_from_camera: DAffine3) -> Option<Transform> {
        let placed = self.world_from_scene.inverse() * world_from_camera;
        let DMat3 { x_axis, y_axis, z_axis } = placed.matrix3;
        let [x, y, z] = [x_axis, y_axis, z_axis].map(DVec3::normalize);
        // Files give their matrices to as few as three decimals.
        let is_rotation = x.cross(y).distance(z) < 0.01 && x.dot(y).abs() < 0.01;
        (is_rotation && placed.translation.as_vec3().is_finite()).then(|| {
            let rotation = glam::DQuat::from_mat3(&DMat3::from_cols(x, y, z)).normalize();
            Transform::at(placed.translation.as_vec3()).with_rotation(rotation.as_quat())
        })
    }

    /// From OpenGL's camera axes to OpenCV's, or back.
    pub fn swap_opengl_opencv(world_from_camera: DAffine3) -> DAffine3 {
        world_from_camera * DAffine3::from_scale(DVec3::new(1.0, -1.0, -1.0))
    }

    /// The rows of a transform's 4×4 matrix.
    pub fn rows(transform: DAffine3) -> [[f64; 4]; 4] {
        // Adding zero turns -0 into 0.
        DMat4::from(transform)
            .transpose()
            .to_cols_array_2d()
            .map(|row| row.map(|value| value + 0.0))
    }

    /// The transform whose matrix has these three rows first.
    pub fn from_rows([x, y, z]: [[f64; 4]; 3]) -> DAffine3 {
        DAffine3::from_mat4(DMat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose())
    }

    pub(super) fn is_rotated(&self) -> bool {
        self.world_from_scene.matrix3 != DMat3::IDENTITY
    }

    pub(super) fn direction(&self, in_scene: Vec3) -> Vec3 {
        self.world_from_scene.transform_vector3(in_scene.as_dvec3()).as_vec3()
    }
}
