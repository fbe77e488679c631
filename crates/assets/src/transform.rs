//! Transforms relative to a parent.

use glam::{Affine3A, DVec3, Mat3, Mat3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// A scale, then a shear, then a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transform {
    /// The position.
    pub translation: Vec3,
    /// The orientation, as a unit quaternion.
    pub rotation: Quat,
    /// The scale along each axis. An odd number of negative ones mirrors.
    pub scale: Vec3,
    /// How far X moves for each unit of Y, X for each of Z, and Y for each of Z. It lets a turned
    /// child keep its shape below a parent that is scaled unevenly.
    #[serde(skip_serializing_if = "is_zero")]
    pub shear: Vec3,
}

fn is_zero(vector: &Vec3) -> bool {
    *vector == Vec3::ZERO
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self {
        translation: Vec3::ZERO,
        rotation: Quat::IDENTITY,
        scale: Vec3::ONE,
        shear: Vec3::ZERO,
    };

    /// A transform with only a translation.
    pub fn at(translation: impl Into<Vec3>) -> Self {
        Self { translation: translation.into(), ..Self::IDENTITY }
    }

    /// The transform that has this matrix, by Gram-Schmidt orthogonalization of its columns.
    pub fn from_matrix(matrix: &Affine3A) -> Self {
        /// A smaller share of a column's length is the rounding of single precision.
        const NOISE: f64 = 2e-6;
        let linear = Mat3::from(matrix.matrix3).as_dmat3();
        let mut axes = [DVec3::ZERO; 3];
        let mut scale = DVec3::ZERO;
        let mut shear = DVec3::ZERO;
        for column in 0..3 {
            let mut rest = linear.col(column);
            let noise = NOISE * rest.length();
            let along = axes.map(|axis| axis.dot(rest));
            for (axis, along) in axes.iter().zip(along) {
                rest -= *axis * along;
            }
            // A column that depends on the earlier ones needs some scale for its shear to act on.
            scale[column] = rest.length().max(noise);
            if rest.length() > noise {
                axes[column] = rest.normalize();
            }
            for row in (0..column).filter(|&row| along[row].abs() > noise) {
                shear[row + column - 1] = along[row] / scale[column];
            }
        }
        let mut axes = axes.map(|axis| axis.as_vec3());
        let mut scale = scale.as_vec3();
        let mut shear = shear.as_vec3();
        if Mat3::from_cols(axes[0], axes[1], axes[2]).determinant() < 0.0 {
            scale.x = -scale.x;
            axes[0] = -axes[0];
            shear.x = 0.0 - shear.x;
            shear.y = 0.0 - shear.y;
        }
        // An axis that is scaled to nothing has no direction, so the others give it one.
        for i in 0..3 {
            if axes[i] == Vec3::ZERO {
                let next = axes[(i + 1) % 3];
                let last = axes[(i + 2) % 3];
                let any =
                    (next + last).normalize_or(Vec3::AXES[(i + 1) % 3]).any_orthonormal_vector();
                axes[i] = next.cross(last).normalize_or(any);
            }
        }
        let rotation = Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize();
        Self { translation: matrix.translation.into(), rotation, scale, shear }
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

    /// Rotates the transform about its parent's origin.
    #[must_use]
    pub fn turned(self, turn: Quat) -> Self {
        Self { translation: turn * self.translation, rotation: turn * self.rotation, ..self }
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

    /// The transform as a matrix.
    #[inline]
    pub fn matrix(&self) -> Affine3A {
        let mut linear = Mat3A::from_quat(self.rotation);
        if self.shear != Vec3::ZERO {
            linear.z_axis += linear.x_axis * self.shear.y + linear.y_axis * self.shear.z;
            linear.y_axis += linear.x_axis * self.shear.x;
        }
        Affine3A::from_cols(
            linear.x_axis * self.scale.x,
            linear.y_axis * self.scale.y,
            linear.z_axis * self.scale.z,
            self.translation.into(),
        )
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
    fn any_matrix_survives_decomposition_and_only_a_skewed_one_has_shear() {
        let mut random = fastrand::Rng::with_seed(15);
        let mut vector = || Vec3::from([(); 3].map(|()| 4.0 * random.f32() - 2.0));
        for round in 0..200 {
            let [x, y, z, w] = [(); 4].map(|()| vector());
            let y = if round % 10 == 0 { 2.0 * x } else { y };
            let matrix = Affine3A::from_mat3_translation(Mat3::from_cols(x, y, z), w);
            assert!(Transform::from_matrix(&matrix).matrix().abs_diff_eq(matrix, 1e-4), "{matrix}");
            let square = Transform::at(w).with_rotation(Quat::from_scaled_axis(x)).with_scale(z);
            assert_eq!(Transform::from_matrix(&square.matrix()).shear, Vec3::ZERO);
        }
    }

    #[test]
    fn looking_straight_down_is_well_defined() {
        let rotation = Transform::at([0.0, 5.0, 0.0]).looking_at(Vec3::ZERO, Vec3::Y).rotation;
        assert!((rotation * Vec3::NEG_Z).abs_diff_eq(Vec3::NEG_Y, 1e-6));
        assert!((rotation * Vec3::X).abs_diff_eq(Vec3::X, 1e-6));
    }
}
