//! Textures and materials.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyrolith::assets::{self, AlphaMode, Filter, Geometry, Slot};
use pyrolith::glam::Vec3;
use pyrolith::{Handle, Image};
use serde::de::DeserializeOwned;

use crate::arrays::{self, vector};
use crate::errors::{Result, value_error};
use crate::fork_guard::detached;

#[pyclass(frozen, from_py_object, module = "pyrolith")]
#[derive(Clone)]
pub struct Texture(pub assets::Texture);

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
        base_color = [1.0; 3], *, metallic = None, roughness = None, emissive = None, alpha = 1.0, alpha_mode = None,
        transmission = None, ior = 1.5, clearcoat = None, double_sided = false, unlit = false, textures = None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        base_color: [f32; 3],
        metallic: Option<f32>,
        roughness: Option<f32>,
        emissive: Option<[f32; 3]>,
        alpha: f32,
        alpha_mode: Option<&str>,
        transmission: Option<f32>,
        ior: f32,
        clearcoat: Option<f32>,
        double_sided: bool,
        unlit: bool,
        textures: Option<BTreeMap<String, Texture>>,
    ) -> Result<Self> {
        let mut material = assets::Material::dielectric(base_color, 0.5);
        for (slot, texture) in textures.unwrap_or_default() {
            let slot = enum_by_name::<Slot>("textures", &slot)?;
            enable_texture_factor(&mut material, slot);
            material.textures.insert(slot, texture.0);
        }
        material.metallic = metallic.unwrap_or(material.metallic);
        material.roughness = roughness.unwrap_or(material.roughness);
        material.transmission = transmission.unwrap_or(material.transmission);
        material.clearcoat = clearcoat.unwrap_or(material.clearcoat);
        let factors = [
            material.metallic,
            material.roughness,
            alpha,
            material.transmission,
            material.clearcoat,
        ];
        if !base_color.iter().chain(&factors).all(|factor| (0.0..=1.0).contains(factor))
            || !(1.0..=100.0).contains(&ior)
        {
            return Err(value_error(
                "base_color, metallic, roughness, alpha, transmission and clearcoat must be from 0 to 1, and ior at least 1",
            ));
        }
        material.emissive = vector("emissive", emissive.unwrap_or(material.emissive.into()))?;
        material.base_color.w = alpha;
        material.ior = ior;
        material.double_sided = double_sided;
        material.unlit = unlit;
        material.alpha_mode = match alpha_mode {
            Some("mask") => AlphaMode::Mask(0.5),
            Some(mode) => enum_by_name("alpha_mode", mode)?,
            None if alpha < 1.0 => AlphaMode::Blend,
            None => material.alpha_mode,
        };
        Ok(Self(material.into()))
    }
}

impl Material {
    /// Refuses a geometry with no texture coordinates, on which each texture would be one colour.
    pub fn check_texture_coordinates(&self, geometry: &Geometry) -> Result<()> {
        let lacks_uvs = geometry.vertices().uv_sets.is_empty() && geometry.splat_cloud().is_none();
        if lacks_uvs && !self.0.get().textures.is_empty() {
            return Err(value_error(
                "the material has textures, and the mesh has no texture coordinates. Give the mesh uvs",
            ));
        }
        Ok(())
    }
}

/// A variant of an enum, by the name that scene files give it.
fn enum_by_name<T: DeserializeOwned>(keyword: &str, name: &str) -> Result<T> {
    serde_json::from_value(name.into()).map_err(|error| value_error(format!("{keyword}: {error}")))
}

/// Sets the factors that a slot's texture is multiplied by to 1, since many are 0 by default.
fn enable_texture_factor(material: &mut assets::Material, slot: Slot) {
    match slot {
        Slot::MetallicRoughness => (material.metallic, material.roughness) = (1.0, 1.0),
        Slot::Emissive => material.emissive = Vec3::ONE,
        Slot::SpecularGlossiness => material.specular_glossiness = true,
        Slot::Clearcoat | Slot::ClearcoatNormal => material.clearcoat = 1.0,
        Slot::ClearcoatRoughness => (material.clearcoat, material.clearcoat_roughness) = (1.0, 1.0),
        Slot::SheenColor => material.sheen_color = Vec3::ONE,
        Slot::SheenRoughness => (material.sheen_color, material.sheen_roughness) = (Vec3::ONE, 1.0),
        Slot::Transmission => material.transmission = 1.0,
        Slot::Thickness => (material.transmission, material.thickness) = (1.0, 1.0),
        Slot::Iridescence | Slot::IridescenceThickness => material.iridescence = 1.0,
        Slot::Anisotropy => material.anisotropy = 1.0,
        Slot::DiffuseTransmission | Slot::DiffuseTransmissionColor => {
            material.diffuse_transmission = 1.0
        }
        Slot::Opacity => material.alpha_mode = AlphaMode::Blend,
        _ => {}
    }
}
