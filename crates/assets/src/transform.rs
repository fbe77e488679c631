//! Where something is, relative to its parent.

use glam::{Affine3A, Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transform {
    /// The position.
    pub translation: Vec3,
    /// The orientation, as a unit quaternion.
    pub rotation: Quat,
    /// The scale along each axis. An odd number of negative ones mirrors.
    pub scale: Vec3,
}

impl Transform {
    /// Changes nothing.
    pub const IDENTITY: Self =
        Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// A position alone.
    pub fn at(translation: impl Into<Vec3>) -> Self {
        Self { translation: translation.into(), ..Self::IDENTITY }
    }

    /// The nearest transform to a matrix, which is exact unless the matrix shears.
    pub fn from_matrix(matrix: &Affine3A) -> Self {
        let linear = Mat3::from(matrix.matrix3);
        let columns = [linear.x_axis, linear.y_axis, linear.z_axis];
        let mut scale = Vec3::from(columns.map(Vec3::length));
        let mut axes = columns.map(Vec3::normalize_or_zero);
        if Mat3::from_cols(axes[0], axes[1], axes[2]).determinant() < 0.0 {
            (scale.x, axes[0]) = (-scale.x, -axes[0]);
        }
        // An axis that is scaled to nothing has no direction, so the others give it one.
        for i in 0..3 {
            if axes[i] == Vec3::ZERO {
                let (next, last) = (axes[(i + 1) % 3], axes[(i + 2) % 3]);
                let any =
                    (next + last).normalize_or(Vec3::AXES[(i + 1) % 3]).any_orthonormal_vector();
                axes[i] = next.cross(last).normalize_or(any);
            }
        }
        let rotation = Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize();
        Self { translation: matrix.translation.into(), rotation, scale }
    }

    /// Changes the rotation.
    #[must_use]
    pub fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// Changes the scale.
    #[must_use]
    pub fn with_scale(self, scale: impl Into<Vec3>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    /// Turns −Z to `target`, with +Y as near to `up` as it can be.
    #[must_use]
    pub fn looking_at(self, target: impl Into<Vec3>, up: impl Into<Vec3>) -> Self {
        let back = (self.translation - target.into()).normalize_or(Vec3::Z);
        // Looking straight along `up` leaves the roll open: keep +X to the right, as a map does.
        let level = Vec3::X.reject_from_normalized(back).normalize_or(Vec3::Z);
        let right = up.into().cross(back).normalize_or(level);
        self.with_rotation(Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)))
    }

    /// As a matrix.
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mirrored_and_flattened_matrices_survive_decomposition() {
        let rotation = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), 1.0);
        let scales =
            [[2., 3., 4.], [2., -3., 4.], [0., 3., 4.], [2., 0., 0.], [0., 0., -4.], [0.; 3]];
        for scale in scales {
            let matrix =
                Transform::at([1., 2., 3.]).with_rotation(rotation).with_scale(scale).matrix();
            assert!(
                Transform::from_matrix(&matrix).matrix().abs_diff_eq(matrix, 1e-5),
                "{scale:?}"
            );
        }
    }

    #[test]
    fn looking_straight_down_is_well_defined() {
        let rotation = Transform::at([0.0, 5.0, 0.0]).looking_at(Vec3::ZERO, Vec3::Y).rotation;
        assert!((rotation * Vec3::NEG_Z).abs_diff_eq(Vec3::NEG_Y, 1e-6));
        assert!((rotation * Vec3::X).abs_diff_eq(Vec3::X, 1e-6));
    }
}
