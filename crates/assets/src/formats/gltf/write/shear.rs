//! Splits a transform with shear, which glTF forbids, into a chain of transforms without.

use glam::{Affine3A, DMat3, DQuat, Mat3, Vec3};

use crate::Transform;

/// The transforms from the outermost inwards. If the rotation or the scale `is_animated`, the first
/// keeps the rotation and the last the scale, so that their curves still apply.
pub(super) fn split(transform: Transform, is_animated: bool) -> Vec<Transform> {
    let Transform { translation, rotation, scale, shear } = transform;
    if shear == Vec3::ZERO {
        return vec![transform];
    }
    if !is_animated {
        let [outer, inner] = decompose(transform);
        return vec![Transform { translation, ..outer }, inner];
    }
    let [middle, inner] = decompose(Transform { shear, ..Transform::IDENTITY });
    vec![Transform::at(translation).with_rotation(rotation), middle, inner.with_scale(scale)]
}

/// The singular value decomposition of the linear part, as UΣ and Vᵀ, by one-sided Jacobi rotations
/// (Hestenes, "Inversion of Matrices by Biorthogonalization and Related Results", 1958).
fn decompose(transform: Transform) -> [Transform; 2] {
    /// Convergence is quadratic, and three columns need about five sweeps.
    const SWEEPS: usize = 12;
    let mut columns = Mat3::from(transform.matrix().matrix3).as_dmat3();
    let mut v = DQuat::IDENTITY;
    for axis in (0..3).cycle().take(3 * SWEEPS) {
        let [a, b] = [1, 2].map(|step| columns.col((axis + step) % 3));
        let difference = a.length_squared() - b.length_squared();
        if a.dot(b) != 0.0 {
            let angle = (2.0 * a.dot(b) / difference).atan() / 2.0;
            let turn = DQuat::from_axis_angle(DMat3::IDENTITY.col(axis), angle);
            columns *= DMat3::from_quat(turn);
            v *= turn;
        }
    }
    // A column that has vanished points anywhere, and must not choose the other axes.
    let longest = (0..3).map(|axis| columns.col(axis).length()).fold(0.0, f64::max);
    for axis in 0..3 {
        if columns.col(axis).length() < 1e-12 * longest {
            *columns.col_mut(axis) *= 0.0;
        }
    }
    let outer = Transform::from_matrix(&Affine3A::from_mat3(columns.as_mat3()));
    let inner = Transform::IDENTITY.with_rotation(v.normalize().inverse().as_quat());
    [Transform { shear: Vec3::ZERO, ..outer }, inner]
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn a_chain_has_no_shear_and_the_same_product() {
        let mut random = fastrand::Rng::with_seed(20);
        let mut vector = || Vec3::from([(); 3].map(|()| 4.0 * random.f32() - 2.0));
        for round in 0..400 {
            let mut transform = Transform {
                translation: vector(),
                rotation: Quat::from_scaled_axis(vector()),
                scale: vector(),
                shear: vector(),
            };
            if round % 5 == 0 {
                transform.scale[round % 3] = 0.0;
            }
            let chain = split(transform, round % 2 == 0);
            assert!(chain.iter().all(|link| link.shear == Vec3::ZERO));
            let product: Affine3A = chain.iter().fold(Affine3A::IDENTITY, |m, t| m * t.matrix());
            assert!(product.abs_diff_eq(transform.matrix(), 1e-4), "{transform:?}");
        }
    }
}
