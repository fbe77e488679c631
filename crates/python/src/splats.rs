//! Converts between arrays and clouds of Gaussian splats.

use numpy::{PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyrolith::assets::{SplatCloud, SplatColorSpace};
use pyrolith::glam::{DAffine3, DMat3, Quat, Vec3};
use pyrolith::render::QuaternionOrder;
use pyrolith::{Entity, Mesh, Scene};

use crate::arrays::{ArrayLike, from_rows, rows};
use crate::errors::{Result, value_error, warn};
use crate::fork_guard::detached;

pub fn vectors(name: &str, array: &ArrayLike<f32>) -> Result<Vec<Vec3>> {
    Ok(rows(name, array.as_array())?.into_iter().map(Vec3::from_array).collect())
}

pub fn rotations(array: &ArrayLike<f32>, order: QuaternionOrder) -> Result<Vec<Quat>> {
    let quaternion = |[a, b, c, d]: [f32; 4]| match order {
        QuaternionOrder::Xyzw => Quat::from_xyzw(a, b, c, d),
        QuaternionOrder::Wxyz => Quat::from_xyzw(b, c, d, a),
    };
    Ok(rows("rotations", array.as_array())?.into_iter().map(quaternion).collect())
}

pub fn opacities(array: &ArrayLike<f32>) -> Result<Vec<f32>> {
    let array = array.as_array();
    match array.shape() {
        [_] | [_, 1] => Ok(array.iter().copied().collect()),
        shape => Err(value_error(format!("opacities must have the shape (n,), and has {shape:?}"))),
    }
}

pub fn colors(array: &ArrayLike<f32>, count: usize) -> Result<Vec<Vec3>> {
    let colors = vectors("colors", array)?;
    if colors.len() != count {
        return Err(value_error(format!(
            "there are {count} positions but {} colors",
            colors.len()
        )));
    }
    // Trained colours stray beyond white, but are not all whole numbers.
    let are_whole = colors.iter().all(|color| color.fract() == Vec3::ZERO);
    if are_whole && colors.iter().any(|color| color.max_element() > 1.0) {
        return Err(value_error("colors must have 1 for white. Divide bytes by 255"));
    }
    Ok(colors)
}

pub fn harmonics(array: &ArrayLike<f32>, count: usize) -> Result<Vec<Vec3>> {
    let array = array.as_array();
    if !matches!(array.shape(), &[length, 1 | 4 | 9 | 16, 3] if length == count) {
        return Err(value_error(format!(
            "harmonics must have the shape ({count}, k, 3), where k is 1, 4, 9 or 16, and has {:?}",
            array.shape()
        )));
    }
    Ok(array.rows().into_iter().map(|rgb| Vec3::new(rgb[0], rgb[1], rgb[2])).collect())
}

pub fn color_space(name: &str) -> Result<SplatColorSpace> {
    match name {
        "srgb" => Ok(SplatColorSpace::Srgb),
        "linear" => Ok(SplatColorSpace::Linear),
        _ => Err(value_error(format!("color_space must be \"srgb\" or \"linear\", not {name:?}"))),
    }
}

/// Drops the splats that are not finite, and refuses values that are still as a trainer stores them.
pub fn check(py: Python, cloud: &mut SplatCloud) -> Result<()> {
    let count = cloud.len();
    let dropped = detached(py, || Ok(cloud.drop_non_finite()))?;
    if !cloud.opacities.iter().all(|opacity| (0.0..=1.0).contains(opacity)) {
        return Err(value_error("opacities must be from 0 to 1. Apply the sigmoid to logits"));
    }
    if cloud.scales.iter().any(|scale| scale.min_element() < 0.0) {
        return Err(value_error("scales must not be negative. Apply exp to logarithms"));
    }
    if dropped > 0 {
        let cause = "have values that are not finite, and were dropped";
        warn(py, &format!("{dropped} of the {count} splats {cause}"))?;
    }
    Ok(())
}

/// A copy of a cloud, in a space of the caller's choice.
pub struct PlacedCloud {
    /// The cloud with all of its transform applied but for the positions, which need doubles.
    cloud: SplatCloud,
    positions: Vec<[f64; 3]>,
}

impl PlacedCloud {
    /// The one cloud at or below `root`. `to_space` gives the transform for the entity that has it.
    pub fn find(
        scene: &Scene,
        root: Entity,
        to_space: impl Fn(Entity) -> DAffine3,
    ) -> Result<Self> {
        let mut found = Vec::new();
        for entity in scene.subtree(root) {
            let Some(mesh) = scene.get::<Mesh>(entity) else { continue };
            found.extend(mesh.primitives().iter().map(|part| (entity, part.geometry.get())));
        }
        let clouds = found.iter().filter_map(|(entity, part)| Some((*entity, part.splat_cloud()?)));
        match clouds.collect::<Vec<_>>()[..] {
            [(entity, cloud)] => Ok(Self::new(cloud.clone(), to_space(entity))),
            [] => Err(value_error("the entity and its descendants have no splats")),
            ref several => Err(value_error(format!(
                "the entity and its descendants have {} clouds of splats. Ask each one's own entity",
                several.len()
            ))),
        }
    }

    fn new(mut cloud: SplatCloud, transform: DAffine3) -> Self {
        let place = |center: &Vec3| transform.transform_point3(center.as_dvec3()).to_array();
        let positions = cloud.positions.iter().map(place).collect();
        if transform.matrix3 != DMat3::IDENTITY {
            cloud.transform(transform.matrix3);
        }
        Self { cloud, positions }
    }

    /// The keywords with which `Mesh.splats` makes this cloud again.
    pub fn into_keywords(self, py: Python<'_>) -> Result<Bound<'_, PyDict>> {
        let Self { cloud, positions } = self;
        let rotations = cloud.rotations.iter().map(|rotation| rotation.to_array()).collect();
        let scales = cloud.scales.iter().map(|scale| scale.to_array()).collect();
        let shape = [cloud.len(), cloud.coefficient_count(), 3];
        let harmonics = cloud.harmonics.iter().flat_map(|rgb| rgb.to_array());
        let is_linear = cloud.color_space == SplatColorSpace::Linear;

        let keywords = PyDict::new(py);
        keywords.set_item("positions", from_rows(py, positions))?;
        keywords.set_item("rotations", from_rows::<f32, 4>(py, rotations))?;
        keywords.set_item("scales", from_rows::<f32, 3>(py, scales))?;
        keywords.set_item("opacities", PyArray1::from_slice(py, &cloud.opacities))?;
        keywords.set_item("harmonics", PyArray1::from_iter(py, harmonics).reshape(shape)?)?;
        keywords.set_item("antialiased", cloud.is_antialiased)?;
        keywords.set_item("color_space", if is_linear { "linear" } else { "srgb" })?;
        Ok(keywords)
    }
}
