//! The coordinates in which a user gives cameras and a data set records them.

use glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};
use pyrolith_assets::Transform;
use pyrolith_scene::Camera;

/// Relates the scene to the user's world. Staging rotates a scene to +Y up and moves it near its
/// origin, while the world keeps the file's axes and position.
#[derive(Clone, Copy, Debug, Default)]
pub struct Space {
    /// Takes the scene's coordinates to the world's.
    pub world_from_scene: DAffine3,
    /// The transform that normalized the model, if it was normalized.
    pub world_from_file: Option<DAffine3>,
}

impl Space {
    /// A camera's pose in the world, with OpenGL's axes: the camera looks along −Z, with +Y up.
    pub fn world_from_camera(&self, camera: &Camera) -> DAffine3 {
        let rotation = camera.rotation.as_dquat().normalize();
        self.world_from_scene
            * DAffine3::from_rotation_translation(rotation, camera.position.as_dvec3())
    }

    /// The pose in the scene of a camera in the world. `None` if the axes are mirrored, or not at right angles.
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

    /// Converts a pose from OpenGL's camera axes to OpenCV's, or back.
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

    /// Whether the world's axes differ from the scene's.
    pub fn is_rotated(&self) -> bool {
        self.world_from_scene.matrix3 != DMat3::IDENTITY
    }

    /// Converts a direction from the scene to the world.
    pub fn direction_in_world(&self, in_scene: Vec3) -> Vec3 {
        self.world_from_scene.transform_vector3(in_scene.as_dvec3()).as_vec3()
    }
}
