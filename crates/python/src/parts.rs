//! What entities are made of: meshes, textures, materials and lights.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyrolith::assets::{self, AlphaMode, Filter, Geometry, Slot, Vertices};
use pyrolith::glam::Vec3;
use pyrolith::{Handle, Image, shapes};

use crate::arrays::{self, Numbers, rows, vector};
use crate::errors::{Result, wrong_value};
use crate::process::detached;
use crate::settings::named;

#[pyclass(frozen, module = "pyrolith")]
pub struct Mesh(pub Handle<Geometry>);

#[pymethods]
impl Mesh {
    #[new]
    #[pyo3(signature = (positions, triangles = None, *, normals = None, uvs = None, colors = None))]
    fn new(
        py: Python,
        positions: Numbers<f32>,
        triangles: Option<Numbers<f64>>,
        normals: Option<Numbers<f32>>,
        uvs: Option<Numbers<f32>>,
        colors: Option<Numbers<f32>>,
    ) -> Result<Self> {
        let mut vertices = Vertices::new(rows::<_, 3>("positions", positions.as_array())?);
        if let Some(normals) = normals {
            vertices = vertices.with_normals(rows::<_, 3>("normals", normals.as_array())?);
        }
        if let Some(uvs) = uvs {
            vertices = vertices.with_uvs(rows::<_, 2>("uvs", uvs.as_array())?);
        }
        if let Some(colors) = colors {
            let opaque = rows("colors", colors.as_array())
                .map(|all| all.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect());
            let colors: Vec<[f32; 4]> = opaque.or_else(|_| rows("colors", colors.as_array()))?;
            if !colors.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)) {
                return Err(wrong_value("colors must be linear, from 0 to 1. Divide bytes by 255"));
            }
            vertices = vertices.with_colors(colors);
        }
        let corners = triangles
            .map(|triangles| rows::<_, 3>("triangles", triangles.as_array()))
            .transpose()?;
        if !corners.iter().flatten().flatten().all(|&index| f64::from(index as u32) == index) {
            return Err(wrong_value("triangles must hold whole numbers from 0"));
        }
        let points = 0..vertices.positions.len() as u32;
        let geometry = detached(py, || {
            match corners {
                Some(corners) => Geometry::new(
                    vertices,
                    &Vec::from_iter(corners.iter().map(|t| t.map(|index| index as u32))),
                ),
                None => Geometry::points(vertices, &Vec::from_iter(points)),
            }
            .map_err(wrong_value)
        })?;
        Ok(Self(geometry.into()))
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

fn shape(py: Python, lengths: &[f32], make: impl FnOnce() -> Geometry + Send) -> Result<Mesh> {
    if !lengths.iter().all(|&length| length > 0.0 && length.is_finite()) {
        return Err(wrong_value("a shape's lengths must be finite and above 0"));
    }
    detached(py, || Ok(Mesh(make().into())))
}

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone)]
pub struct Texture(assets::Texture);

#[pymethods]
impl Texture {
    #[new]
    #[pyo3(signature = (image, *, smooth = true))]
    fn new(py: Python, image: &Bound<PyAny>, smooth: bool) -> Result<Self> {
        let image = match image.extract::<PathBuf>() {
            Ok(path) => detached(py, || Ok(Image::load(path)?))?,
            Err(_) => arrays::image(image)?,
        };
        let mut texture = assets::Texture::new(image);
        if !smooth {
            texture.sampling.magnify = Filter::Nearest;
        }
        Ok(Self(texture))
    }

    fn update(&self, pixels: &Bound<PyAny>) -> Result<()> {
        let image = arrays::image(pixels)?;
        detached(pixels.py(), || {
            self.0.image.replace(image);
            Ok(())
        })
    }
}

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone)]
pub struct Material(pub Handle<assets::Material>);

#[pymethods]
impl Material {
    #[new]
    #[pyo3(signature = (
        base_color = [1.0; 3], *, metallic = 0.0, roughness = 0.5, emissive = [0.0; 3], alpha = 1.0, alpha_mode = None,
        transmission = 0.0, ior = 1.5, clearcoat = 0.0, double_sided = false, unlit = false, textures = None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        base_color: [f32; 3],
        metallic: f32,
        roughness: f32,
        emissive: [f32; 3],
        alpha: f32,
        alpha_mode: Option<&str>,
        transmission: f32,
        ior: f32,
        clearcoat: f32,
        double_sided: bool,
        unlit: bool,
        textures: Option<BTreeMap<String, Texture>>,
    ) -> Result<Self> {
        let shares = [metallic, roughness, alpha, transmission, clearcoat];
        if !base_color.iter().chain(&shares).all(|share| (0.0..=1.0).contains(share))
            || !(1.0..=100.0).contains(&ior)
        {
            return Err(wrong_value(
                "base_color, metallic, roughness, alpha, transmission and clearcoat must be from 0 to 1, and ior at least 1",
            ));
        }
        let mut material = assets::Material::default().with_emissive(vector("emissive", emissive)?);
        material.base_color = Vec3::from(base_color).extend(alpha);
        [material.metallic, material.roughness, _, material.transmission, material.clearcoat] =
            shares;
        (material.ior, material.double_sided, material.unlit) = (ior, double_sided, unlit);
        material.alpha_mode = match alpha_mode {
            Some("mask") => AlphaMode::Mask(0.5),
            Some(mode) => named("alpha_mode", mode)?,
            None if alpha < 1.0 => AlphaMode::Blend,
            None => AlphaMode::Opaque,
        };
        for (slot, texture) in textures.unwrap_or_default() {
            material.textures.insert(named::<Slot>("textures", &slot)?, texture.0);
        }
        Ok(Self(material.into()))
    }
}

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone, Copy)]
pub struct Light(pub pyrolith::Light);

#[pymethods]
impl Light {
    #[staticmethod]
    #[pyo3(signature = (lux, color = [1.0; 3]))]
    fn directional(lux: f32, color: [f32; 3]) -> Result<Self> {
        light(pyrolith::Light::directional(lux), color)
    }

    #[staticmethod]
    #[pyo3(signature = (candela, color = [1.0; 3]))]
    fn point(candela: f32, color: [f32; 3]) -> Result<Self> {
        light(pyrolith::Light::point(candela), color)
    }

    #[staticmethod]
    #[pyo3(signature = (candela, color = [1.0; 3], *, inner_angle = 0.0, outer_angle = 45.0))]
    fn spot(candela: f32, color: [f32; 3], inner_angle: f32, outer_angle: f32) -> Result<Self> {
        if !(0.0 <= inner_angle && inner_angle < outer_angle && outer_angle <= 90.0) {
            return Err(wrong_value(
                "a spot's angles must grow from inner to outer, from 0 to 90 degrees",
            ));
        }
        light(
            pyrolith::Light::spot(candela, inner_angle.to_radians(), outer_angle.to_radians()),
            color,
        )
    }
}

fn light(light: pyrolith::Light, color: [f32; 3]) -> Result<Light> {
    if !color.iter().chain([&light.intensity]).all(|value| (0.0..f32::MAX).contains(value)) {
        return Err(wrong_value("a light's strength and colour must be finite, and not below 0"));
    }
    Ok(Light(light.with_color(color)))
}
