//! Python's `Mesh`.

use pyo3::prelude::*;
use pyrolith::assets::internal::origin_for;
use pyrolith::assets::{Geometry, SplatCloud, Vertices};
use pyrolith::glam::{DVec3, Vec3};
use pyrolith::scene::internal::SceneExt;
use pyrolith::{Handle, Scene, shapes};

use crate::arrays::{ArrayLike, rows};
use crate::errors::{Result, value_error};
use crate::fork_guard::detached;
use crate::splats;
use crate::worlds::quaternion_order;

#[pyclass(frozen, module = "pyrolith")]
pub struct Mesh {
    pub geometry: Handle<Geometry>,
    /// The point that the vertices count from. It is zero unless they are survey coordinates.
    pub origin: DVec3,
}

#[pymethods]
impl Mesh {
    #[new]
    #[pyo3(signature = (positions, triangles = None, *, normals = None, uvs = None, colors = None))]
    fn new(
        py: Python,
        positions: ArrayLike<f64>,
        triangles: Option<ArrayLike<f64>>,
        normals: Option<ArrayLike<f32>>,
        uvs: Option<ArrayLike<f32>>,
        colors: Option<ArrayLike<f32>>,
    ) -> Result<Self> {
        let (positions, origin) = rebased(&positions)?;
        let mut vertices = Vertices::new(positions);
        if let Some(normals) = normals {
            vertices = vertices.with_normals(rows::<_, 3>("normals", normals.as_array())?);
        }
        if let Some(uvs) = uvs {
            vertices = vertices.with_uvs(rows::<_, 2>("uvs", uvs.as_array())?);
        }
        if let Some(colors) = colors {
            let colors: Vec<[f32; 4]> = match rows("colors", colors.as_array()) {
                Ok(rgb) => rgb.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect(),
                Err(_) => rows("colors", colors.as_array())?,
            };
            if !colors.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)) {
                return Err(value_error("colors must be linear, from 0 to 1. Divide bytes by 255"));
            }
            vertices = vertices.with_colors(colors);
        }
        let triangles = triangles.as_ref().map(triangle_indices).transpose()?;
        let point_count = vertices.positions.len() as u32;
        let geometry = detached(py, || {
            let geometry = match triangles {
                Some(triangles) => Geometry::new(vertices, &triangles),
                None => Geometry::points(vertices, &Vec::from_iter(0..point_count)),
            };
            geometry.map_err(value_error)
        })?;
        Ok(Self { geometry: geometry.into(), origin })
    }

    #[staticmethod]
    #[pyo3(signature = (positions, rotations, scales, opacities, colors = None, *, harmonics = None, order = "xyzw", antialiased = false, color_space = "srgb"))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn splats(
        py: Python,
        positions: ArrayLike<f64>,
        rotations: ArrayLike<f32>,
        scales: ArrayLike<f32>,
        opacities: ArrayLike<f32>,
        colors: Option<ArrayLike<f32>>,
        harmonics: Option<ArrayLike<f32>>,
        order: &str,
        antialiased: bool,
        color_space: &str,
    ) -> Result<Self> {
        let (positions, origin) = rebased(&positions)?;
        let (colors, harmonics) = match (colors, harmonics) {
            (Some(colors), None) => (splats::colors(&colors, positions.len())?, None),
            (None, Some(all)) => (Vec::new(), Some(splats::harmonics(&all, positions.len())?)),
            _ => return Err(value_error("give either colors or harmonics")),
        };
        let mut cloud = SplatCloud::new(
            positions,
            splats::rotations(&rotations, quaternion_order(order)?)?,
            splats::vectors("scales", &scales)?,
            splats::opacities(&opacities)?,
            &colors,
        );
        if let Some(harmonics) = harmonics {
            cloud.harmonics = harmonics;
        }
        cloud.is_antialiased = antialiased;
        cloud.color_space = splats::color_space(color_space)?;
        splats::check(py, &mut cloud)?;
        let geometry = detached(py, || Geometry::splats(cloud).map_err(value_error))?;
        Ok(Self { geometry: geometry.into(), origin })
    }

    #[staticmethod]
    #[pyo3(signature = (radius = 1.0))]
    fn sphere(py: Python, radius: f32) -> Result<Self> {
        shape(py, &[radius], || shapes::sphere(radius))
    }

    #[staticmethod]
    #[pyo3(signature = (size = [1.0; 3]))]
    fn cuboid(py: Python, size: [f32; 3]) -> Result<Self> {
        shape(py, &size, || shapes::cuboid(size))
    }

    #[staticmethod]
    #[pyo3(signature = (side = 1.0))]
    fn plane(py: Python, side: f32) -> Result<Self> {
        shape(py, &[side], || shapes::plane(side))
    }
}

/// The positions in single precision, and the origin that they count from.
fn rebased(positions: &ArrayLike<f64>) -> Result<(Vec<Vec3>, DVec3)> {
    let points =
        Vec::from_iter(rows("positions", positions.as_array())?.into_iter().map(DVec3::from));
    let center = origin_for(&points);
    let origin = if Scene::is_far(center) { center } else { DVec3::ZERO };
    Ok((points.into_iter().map(|point| (point - origin).as_vec3()).collect(), origin))
}

/// The indices arrive as floats, since NumPy's cast to `u32` would hide fractions and negative numbers.
fn triangle_indices(triangles: &ArrayLike<f64>) -> Result<Vec<[u32; 3]>> {
    let triangles = rows::<_, 3>("triangles", triangles.as_array())?;
    if !triangles.as_flattened().iter().all(|&index| f64::from(index as u32) == index) {
        return Err(value_error("triangles must hold whole numbers from 0"));
    }
    Ok(triangles.iter().map(|corners| corners.map(|index| index as u32)).collect())
}

fn shape(py: Python, lengths: &[f32], make: impl FnOnce() -> Geometry + Send) -> Result<Mesh> {
    if !lengths.iter().all(|&length| length > 0.0 && length.is_finite()) {
        return Err(value_error("a shape's lengths must be finite and above 0"));
    }
    detached(py, || Ok(Mesh { geometry: make().into(), origin: DVec3::ZERO }))
}
