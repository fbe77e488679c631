//! Lambert and Phong materials, and the principled ones that Blender writes in their properties.

use glam::Vec3;
use ufbx::{MaterialMap, ShaderType};

use super::conversion::{Conversion, color, inverted, number, share};
use crate::Slot;
use crate::formats::fbx::{Writer, math};
use crate::formats::surface::{ScalarMap, phong_roughness};
use crate::loading::Result;

/// FBX's default for the Phong exponent.
const DEFAULT_EXPONENT: f32 = 20.0;

/// The maps whose textures are read.
pub(super) fn maps(material: &ufbx::Material) -> Vec<&MaterialMap> {
    let fbx = &material.fbx;
    let mut maps = vec![
        &fbx.diffuse_color,
        &fbx.specular_color,
        &fbx.specular_factor,
        &fbx.specular_exponent,
        &fbx.emission_color,
        &fbx.transparency_color,
        &fbx.transparency_factor,
        &fbx.normal_map,
        &fbx.bump,
    ];
    maps.extend(
        (material.shader_type == ShaderType::BlenderPhong).then_some(&fbx.reflection_factor),
    );
    maps
}

impl Conversion<'_> {
    pub fn phong(&mut self) -> Result<()> {
        let fbx = &self.source.fbx;
        self.base_color(&fbx.diffuse_color, number(&fbx.diffuse_factor).unwrap_or(1.0));
        self.emission(&fbx.emission_color, &fbx.emission_factor);
        match self.source.shader_type {
            ShaderType::FbxLambert => self.material.specular = 0.0,
            ShaderType::BlenderPhong => self.principled_highlight()?,
            _ => self.highlight()?,
        }
        self.attach(&fbx.normal_map, Slot::Normal);
        self.bump(&fbx.bump, Slot::Normal)?;
        self.material.normal_scale = number(&fbx.bump_factor).filter(|&it| it > 0.0).unwrap_or(1.0);
        self.transparency()
    }

    fn highlight(&mut self) -> Result<()> {
        let fbx = &self.source.fbx;
        let tint = self.colored(&fbx.specular_color, Slot::SpecularColor).unwrap_or_default();
        let factor = self.scalar(&fbx.specular_factor, Slot::Specular, 3)?.unwrap_or(1.0);
        // As in MTL, a highlight of 0.5 is an ordinary dielectric's.
        self.material.specular = (2.0 * factor * tint.max_element()).min(1.0);
        let exponent = number(&fbx.specular_exponent).unwrap_or(DEFAULT_EXPONENT);
        self.material.roughness = phong_roughness(exponent);
        self.metallic_roughness_maps(None, self.texture(&fbx.specular_exponent).map(inverted))
    }

    fn principled_highlight(&mut self) -> Result<()> {
        let (fbx, pbr) = (&self.source.fbx, &self.source.pbr);
        // Blender halves its specular level, of which 0.5 is an ordinary dielectric's.
        let level = self.scalar(&fbx.specular_factor, Slot::Specular, 3)?;
        self.material.specular = level.map_or(1.0, |level| (4.0 * level).min(1.0));
        self.material.metallic = share(&pbr.metalness).unwrap_or(0.0);
        self.material.roughness = share(&pbr.roughness).unwrap_or(0.5);
        let roughness = self.texture(&fbx.specular_exponent).map(|it| ScalarMap::new(it, None));
        self.metallic_roughness_maps(self.texture(&fbx.reflection_factor), roughness)
    }

    fn transparency(&mut self) -> Result<()> {
        let fbx = &self.source.fbx;
        let maps = [&fbx.transparency_factor, &fbx.transparency_color];
        if let Some(texture) = maps.iter().find_map(|map| self.texture(map)) {
            // Maya alone means transparency by a map's brightness, and the others mean opacity.
            return self.opacity_map(texture, self.file.writer == Writer::Maya);
        }
        // The numbers beside a texture mean nothing, even if the texture is missing.
        if maps.iter().all(|map| map.texture.is_none()) {
            self.opacity(self.phong_opacity());
        }
        if self.file.writer != Writer::Blender {
            self.mask_by_base_color();
        }
        Ok(())
    }

    /// Maya writes transparency as a colour with a factor of 1, 3ds Max as a factor with white, and
    /// Blender as a factor with the base colour. Autodesk's SDK adds the outcome as `Opacity`.
    fn phong_opacity(&self) -> f32 {
        let fbx = &self.source.fbx;
        let factor = share(&fbx.transparency_factor);
        if self.file.writer.is_blender() {
            return 1.0 - factor.unwrap_or(0.0);
        }
        if let Some(opacity) = math::number(&self.source.element, "Opacity") {
            return opacity as f32;
        }
        let filter = color(&fbx.transparency_color).map(|filter| filter.dot(Vec3::ONE) / 3.0);
        let transparency = match (factor, filter) {
            (None, None) => 0.0,
            _ => factor.unwrap_or(1.0) * filter.unwrap_or(1.0),
        };
        if transparency < 1.0 {
            return 1.0 - transparency;
        }
        self.warn("its transparency would make it invisible, and was taken to mean opaque");
        1.0
    }
}
