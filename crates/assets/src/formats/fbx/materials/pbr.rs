//! The physically based materials of Maya and 3ds Max, whose parameters ufbx gives common names.

use std::f32::consts::TAU;

use glam::{Affine2, Vec3};
use ufbx::{MaterialMap, ShaderType};

use super::conversion::{Conversion, color, inverted, number, share};
use crate::formats::fbx::textures;
use crate::formats::surface::ScalarMap;
use crate::loading::Result;
use crate::{AlphaMode, Slot};

/// The luminance that OpenPBR's emission has by default, in nits. It is shown as white.
const OPEN_PBR_WHITE: f32 = 1000.0;

/// The maps whose textures are read.
pub(super) fn maps(material: &ufbx::Material) -> Vec<&MaterialMap> {
    let pbr = &material.pbr;
    vec![
        &pbr.base_color,
        &pbr.metalness,
        &pbr.roughness,
        &pbr.glossiness,
        &pbr.specular_factor,
        &pbr.specular_color,
        &pbr.emission_color,
        &pbr.opacity,
        &pbr.normal_map,
        &pbr.ambient_occlusion,
        &pbr.transmission_factor,
        &pbr.coat_factor,
        &pbr.coat_roughness,
        &pbr.coat_normal,
        &pbr.sheen_color,
        &pbr.sheen_roughness,
    ]
}

impl Conversion<'_> {
    pub fn pbr(&mut self) -> Result<()> {
        let pbr = &self.source.pbr;
        self.base_color(&pbr.base_color, number(&pbr.base_factor).unwrap_or(1.0));
        self.emission(&pbr.emission_color, &pbr.emission_factor);
        if self.source.shader_type == ShaderType::E3DsMaxPbrSpecGloss {
            self.specular_glossiness()?;
        } else {
            self.metallic_roughness()?;
            self.specular_lobe()?;
            self.transmission()?;
            self.coat_and_sheen()?;
        }
        if let Some(texture) = self.texture(&pbr.ambient_occlusion) {
            self.material.textures.insert(Slot::Occlusion, texture);
        }
        self.normal_map(&pbr.normal_map, Slot::Normal)?;
        match self.texture(&pbr.opacity) {
            Some(texture) => self.opacity_map(texture, false)?,
            None => self.opacity(color(&pbr.opacity).map_or(1.0, |it| it.element_sum() / 3.0)),
        }
        match self.source.shader_type {
            ShaderType::GltfMaterial => self.gltf_settings(),
            ShaderType::ShaderfxGraph => self.stingray_settings()?,
            ShaderType::OpenpbrMaterial => {
                let nits = self.material.emissive * self.material.emissive_strength;
                (self.material.emissive, self.material.emissive_strength) =
                    (nits / OPEN_PBR_WHITE, 1.0);
            }
            _ => {}
        }
        Ok(())
    }

    /// The shaders of offline renderers take heights and normals through one input.
    fn normal_map(&mut self, map: &MaterialMap, slot: Slot) -> Result<()> {
        use ShaderType::{E3DsMaxPbrMetalRough, E3DsMaxPbrSpecGloss, GltfMaterial, ShaderfxGraph};
        if let E3DsMaxPbrMetalRough | E3DsMaxPbrSpecGloss | GltfMaterial | ShaderfxGraph =
            self.source.shader_type
        {
            self.attach(map, slot);
        }
        self.bump(map, slot)
    }

    /// The roughness, which a switch may turn into glossiness, and its map.
    fn roughness(&self) -> (f32, Option<ScalarMap>) {
        let pbr = &self.source.pbr;
        let value = share(&pbr.roughness).or(share(&pbr.glossiness).map(|gloss| 1.0 - gloss));
        let map = self.texture(&pbr.roughness).map(|texture| ScalarMap::new(texture, None));
        (value.unwrap_or(0.5), map.or(self.texture(&pbr.glossiness).map(inverted)))
    }

    fn metallic_roughness(&mut self) -> Result<()> {
        let metalness = &self.source.pbr.metalness;
        let (roughness, map) = self.roughness();
        self.material.roughness = roughness;
        self.material.metallic = share(metalness).unwrap_or(0.0);
        self.metallic_roughness_maps(self.texture(metalness), map)
    }

    fn specular_glossiness(&mut self) -> Result<()> {
        let specular = &self.source.pbr.specular_color;
        let (roughness, map) = self.roughness();
        let gloss = map.map(|map| ScalarMap { scale: -map.scale, bias: 1.0 - map.bias, ..map });
        let [r, g, b] =
            b"rgb".map(|letter| Some(ScalarMap::new(self.texture(specular)?, Some(letter))));
        let packed = self.packer.pack([&r, &g, &b, &gloss].map(Option::as_ref), [true; 4])?;
        let material = &mut self.material;
        material.textures.extend(packed.map(|texture| (Slot::SpecularGlossiness, texture)));
        material.specular_glossiness = true;
        material.glossiness = if gloss.is_some() { 1.0 } else { 1.0 - roughness };
        let plain = color(specular).unwrap_or(Vec3::splat(0.04)).min(Vec3::ONE);
        material.specular_color = if r.is_some() { Vec3::ONE } else { plain };
        Ok(())
    }

    fn specular_lobe(&mut self) -> Result<()> {
        let (pbr, features) = (&self.source.pbr, &self.source.features);
        if features.specular.enabled {
            self.material.specular =
                self.scalar(&pbr.specular_factor, Slot::Specular, 3)?.unwrap_or(1.0);
            let tint = self.colored(&pbr.specular_color, Slot::SpecularColor);
            self.material.specular_color = tint.unwrap_or(Vec3::ONE);
        }
        if features.ior.enabled {
            self.material.ior = number(&pbr.specular_ior).filter(|&ior| ior >= 1.0).unwrap_or(1.5);
        }
        // The anisotropy of 3ds Max's physical material is a ratio, and 1 there means none.
        if self.source.shader_type != ShaderType::E3DsMaxPhysicalMaterial {
            self.material.anisotropy = share(&pbr.specular_anisotropy).unwrap_or(0.0);
            self.material.anisotropy_rotation = TAU * share(&pbr.specular_rotation).unwrap_or(0.0);
        }
        Ok(())
    }

    fn transmission(&mut self) -> Result<()> {
        let pbr = &self.source.pbr;
        if !self.source.features.transmission.enabled {
            return Ok(());
        }
        let amount = self.scalar(&pbr.transmission_factor, Slot::Transmission, 0)?.unwrap_or(0.0);
        self.material.transmission = amount;
        // These shaders tint what passes by a colour of its own, and glTF by the base colour.
        if let Some(tint) = color(&pbr.transmission_color)
            && !self.material.textures.contains_key(&Slot::Transmission)
        {
            let tint = tint.min(Vec3::ONE).extend(1.0);
            self.material.base_color = self.material.base_color.lerp(tint, amount);
        }
        Ok(())
    }

    fn coat_and_sheen(&mut self) -> Result<()> {
        let (pbr, features) = (&self.source.pbr, &self.source.features);
        if features.coat.enabled {
            self.material.clearcoat =
                self.scalar(&pbr.coat_factor, Slot::Clearcoat, 0)?.unwrap_or(0.0);
            let roughness = self.scalar(&pbr.coat_roughness, Slot::ClearcoatRoughness, 1)?;
            let smoothness = share(&pbr.coat_glossiness).unwrap_or(1.0);
            self.material.clearcoat_roughness = roughness.unwrap_or(1.0 - smoothness);
            self.normal_map(&pbr.coat_normal, Slot::ClearcoatNormal)?;
        }
        if features.sheen.enabled {
            let tint = self.colored(&pbr.sheen_color, Slot::SheenColor).unwrap_or_default();
            self.material.sheen_color =
                tint.min(Vec3::ONE) * share(&pbr.sheen_factor).unwrap_or(1.0);
            let roughness = self.scalar(&pbr.sheen_roughness, Slot::SheenRoughness, 3)?;
            self.material.sheen_roughness = roughness.unwrap_or(0.3);
        }
        Ok(())
    }

    /// 3ds Max's glTF material states what other materials leave to be guessed.
    fn gltf_settings(&mut self) {
        let (pbr, features) = (&self.source.pbr, &self.source.features);
        let setting = |name| self.property(name).map(|value| value.x);
        let alpha_mode = match setting("3dsMax|main|alphaMode") {
            Some(2.0) => AlphaMode::Mask(setting("3dsMax|main|alphaCutoff").unwrap_or(0.5)),
            Some(3.0) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        if setting("3dsMax|extension|enableVolume") == Some(1.0) {
            let thickness = setting("3dsMax|extension|volumeThickness").unwrap_or(0.0).max(0.0);
            let distance =
                setting("3dsMax|extension|volumeDistance").filter(|&distance| distance > 0.0);
            let unit = self.file.scene.settings.unit_meters as f32;
            let tint = self.property("3dsMax|extension|volumeColor").unwrap_or(Vec3::ONE);
            self.material.thickness = thickness;
            self.material.attenuation_distance = distance.map_or(f32::INFINITY, |it| it * unit);
            self.material.attenuation_color = tint.clamp(Vec3::ZERO, Vec3::ONE);
        }
        let material = &mut self.material;
        material.alpha_mode = alpha_mode;
        material.double_sided = features.double_sided.enabled;
        material.unlit = features.unlit.enabled;
        material.normal_scale = number(&pbr.normal_map).unwrap_or(1.0);
        material.occlusion_strength = share(&pbr.ambient_occlusion).unwrap_or(1.0);
    }

    /// Maya's Stingray shader has one transform for all its maps, and opacity in the colour's alpha.
    fn stingray_settings(&mut self) -> Result<()> {
        if let (Some(scale), Some(offset)) =
            (self.property("Maya|uv_scale"), self.property("Maya|uv_offset"))
        {
            let transform =
                Affine2::from_scale_angle_translation(scale.truncate(), 0.0, offset.truncate());
            for texture in self.material.textures.values_mut() {
                textures::transform(texture, transform);
            }
        }
        let uses_alpha =
            self.property("Maya|use_opacity_map").is_some_and(|switch| switch.x != 0.0);
        match self.material.textures.get(&Slot::BaseColor) {
            Some(texture) if uses_alpha => self.opacity_map(texture.clone(), false)?,
            _ => self.opacity(self.property("Maya|opacity").map_or(1.0, |opacity| opacity.x)),
        }
        Ok(())
    }
}
