//! Describes splats by how they look in the world, so that clouds in any axes can be compared.

use std::f64::consts::{PI, SQRT_2};

use glam::{DAffine3, DMat3, DVec3};
use pyrolith_assets::{Model, SplatCloud};

/// All that shows of one splat.
#[derive(Clone, Debug, PartialEq)]
pub struct WorldSplat {
    /// The centre.
    pub position: DVec3,
    /// The covariance.
    pub covariance: DMat3,
    /// The opacity at the centre.
    pub opacity: f64,
    /// The colour along each of some fixed directions of the world.
    pub colors: Vec<DVec3>,
}

impl WorldSplat {
    /// The splats of a cloud that stands at `world_from_cloud`.
    pub fn of_cloud(cloud: &SplatCloud, world_from_cloud: DAffine3) -> Vec<Self> {
        let linear = world_from_cloud.matrix3;
        let bases = Vec::from_iter(directions().map(|d| basis((linear.inverse() * d).normalize())));
        let splat = |index: usize| {
            let shape = linear
                * DMat3::from_quat(cloud.rotations[index].as_dquat().normalize())
                * DMat3::from_diagonal(cloud.scales[index].as_dvec3());
            let color = |basis: &Vec<f64>| {
                let terms = cloud.harmonics_of(index).iter().zip(basis);
                0.5 + terms.map(|(rgb, value)| rgb.as_dvec3() * value).sum::<DVec3>()
            };
            Self {
                position: world_from_cloud.transform_point3(cloud.positions[index].as_dvec3()),
                covariance: shape * shape.transpose(),
                opacity: cloud.opacities[index].into(),
                colors: bases.iter().map(color).collect(),
            }
        };
        (0..cloud.len()).map(splat).collect()
    }

    /// The splats of all of a model's clouds.
    pub fn of_model(model: &Model) -> Vec<Self> {
        let (mut worlds, mut splats) = (Vec::<DAffine3>::new(), Vec::new());
        for node in model.nodes() {
            let above =
                node.parent.map_or(DAffine3::from_translation(model.origin()), |i| worlds[i]);
            let world = above * node.transform.matrix().as_daffine3();
            worlds.push(world);
            for part in node.mesh.iter().flat_map(|mesh| mesh.primitives()) {
                let geometry = part.geometry.get();
                splats.extend(
                    geometry.splat_cloud().into_iter().flat_map(|c| Self::of_cloud(c, world)),
                );
            }
        }
        splats
    }

    /// How far two splats differ: in position, in covariance for its size, in opacity and in colour.
    pub fn errors(&self, other: &Self) -> [f64; 4] {
        let norm = |matrix: DMat3| matrix.to_cols_array().map(|x| x * x).iter().sum::<f64>().sqrt();
        let colors =
            self.colors.iter().zip(&other.colors).map(|(a, b)| (a - b).abs().max_element());
        [
            self.position.distance(other.position),
            norm(self.covariance - other.covariance)
                / norm(other.covariance).max(f64::MIN_POSITIVE),
            (self.opacity - other.opacity).abs(),
            colors.fold(0.0, f64::max),
        ]
    }

    /// Asserts that there are splats, and that each is within the [`errors`](Self::errors) of its twin.
    #[track_caller]
    pub fn assert_alike(found: &[Self], expected: &[Self], allowed: [f64; 4]) {
        assert!(!found.is_empty(), "there are no splats");
        assert_eq!(found.len(), expected.len());
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            let errors = found.errors(expected);
            let is_alike = errors.iter().zip(allowed).all(|(&error, most)| error <= most);
            assert!(is_alike, "splat {index} has the errors {errors:?}, beyond {allowed:?}");
        }
    }
}

/// A spiral with more directions than a splat has harmonics.
fn directions() -> impl Iterator<Item = DVec3> {
    (0..20).map(f64::from).map(|step| {
        let height = step / 10.0 - 0.95;
        let (sin, cos) = (2.4 * step).sin_cos();
        (glam::DVec2::new(cos, sin) * (1.0 - height * height).sqrt()).extend(height)
    })
}

/// The real harmonics from their definition, which shares no table with the engine.
fn basis(direction: DVec3) -> Vec<f64> {
    let azimuth = direction.y.atan2(direction.x);
    let factorial = |n: i32| (1..=n).map(f64::from).product::<f64>();
    let harmonic = |degree: i32, order: i32| {
        let m = order.abs();
        let share = f64::from(2 * degree + 1) * factorial(degree - m) / factorial(degree + m);
        let (sin, cos) = (f64::from(m) * azimuth).sin_cos();
        let wave = [SQRT_2 * sin, 1.0, SQRT_2 * cos][(order.signum() + 1) as usize];
        (share / (4.0 * PI)).sqrt() * legendre(degree, m, direction.z) * wave
    };
    (0..4).flat_map(|degree| (-degree..=degree).map(move |order| harmonic(degree, order))).collect()
}

/// The associated Legendre function, with the Condon–Shortley phase.
fn legendre(l: i32, m: i32, z: f64) -> f64 {
    match l {
        _ if l < m => 0.0,
        0 => 1.0,
        _ if l == m => -f64::from(2 * l - 1) * (1.0 - z * z).sqrt() * legendre(l - 1, l - 1, z),
        _ => {
            let last = f64::from(2 * l - 1) * z * legendre(l - 1, m, z);
            (last - f64::from(l + m - 1) * legendre(l - 2, m, z)) / f64::from(l - m)
        }
    }
}
