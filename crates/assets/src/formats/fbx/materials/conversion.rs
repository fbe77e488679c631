//! What all kinds of material share: reading a map, which is a value or a texture in its place.

use glam::Vec3;
use ufbx::{MaterialMap, ShaderType};

use super::opacity::Coverages;
use crate::formats::fbx::FbxFile;
use crate::formats::fbx::math::{self, vector4};
use crate::formats::fbx::textures::Textures;
use crate::formats::surface::{ScalarMap, TexturePacker};
use crate::loading::Result;
use crate::repairs::udim::Tile;
use crate::{Material, Slot, Texture};

/// The colour of a surface that has none, or whose texture is missing.
const PLAIN_GREY: Vec3 = Vec3::splat(0.8);

pub(super) struct Conversion<'a> {
    pub file: FbxFile<'a>,
    pub source: &'a ufbx::Material,
    pub tile: Option<Tile>,
    pub textures: &'a Textures,
    pub packer: &'a TexturePacker<'a>,
    pub coverages: &'a Coverages,
    pub material: Material,
}

/// Whether a material has only FBX's own properties, as any unknown shader does too.
fn is_phong(material: &ufbx::Material) -> bool {
    use ShaderType::{BlenderPhong, FbxLambert, FbxPhong, Unknown};
    matches!(material.shader_type, Unknown | FbxLambert | FbxPhong | BlenderPhong)
}

fn texture_of(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_deref().filter(|_| map.texture_enabled)
}

/// The textures that a material's conversion reads. Others, such as a viewport's cube maps, are not
/// even looked for.
pub(super) fn used_textures(material: &ufbx::Material) -> Vec<&ufbx::Texture> {
    let maps =
        if is_phong(material) { super::phong::maps(material) } else { super::pbr::maps(material) };
    maps.into_iter().filter_map(texture_of).collect()
}

/// A map's colour, if it has a sound one.
pub(super) fn color(map: &MaterialMap) -> Option<Vec3> {
    let value = vector4(map.value_vec4).truncate().as_vec3();
    let value = if map.value_components == 1 { Vec3::splat(value.x) } else { value };
    (map.has_value && value.is_finite()).then(|| value.max(Vec3::ZERO))
}

pub(super) fn number(map: &MaterialMap) -> Option<f32> {
    color(map).map(|value| value.x)
}

pub(super) fn share(map: &MaterialMap) -> Option<f32> {
    number(map).map(|value| value.min(1.0))
}

impl Conversion<'_> {
    pub fn run(mut self) -> Result<Material> {
        let (fbx, pbr) = (&self.source.fbx, &self.source.pbr);
        let mut left_out = vec![
            (&fbx.displacement, "displacement"),
            (&fbx.vector_displacement, "displacement"),
            (&pbr.displacement_map, "displacement"),
        ];
        if is_phong(self.source) {
            self.phong()?;
            left_out
                .extend([(&fbx.ambient_color, "ambient"), (&fbx.reflection_color, "reflection")]);
        } else {
            self.pbr()?;
            left_out.extend([
                (&pbr.base_factor, "base weight"),
                (&pbr.subsurface_color, "subsurface"),
                (&pbr.transmission_color, "transmission colour"),
                (&pbr.specular_anisotropy, "anisotropy"),
            ]);
        }
        for (_, what) in left_out.iter().filter(|(map, _)| texture_of(map).is_some()) {
            self.warn(&format!("its {what} map was left out"));
        }
        Ok(self.material)
    }

    pub fn warn(&self, warning: &str) {
        self.file.loading.warn(format!("the material {:?}: {warning}", self.source.element.name));
    }

    /// A property that ufbx has no map for.
    pub fn property(&self, name: &str) -> Option<Vec3> {
        math::property(&self.source.element, name).map(|value| value.truncate().as_vec3())
    }

    pub fn texture(&self, map: &MaterialMap) -> Option<Texture> {
        self.textures.get((texture_of(map)?.element.typed_id as usize, self.tile)).cloned()
    }

    /// Uses a map's texture unchanged, and returns whether there is one.
    pub fn attach(&mut self, map: &MaterialMap, slot: Slot) -> bool {
        let Some(texture) = self.texture(map) else { return false };
        self.material.textures.insert(slot, texture);
        true
    }

    /// Attaches a colour's texture, and returns the factor for it, or else the colour.
    pub fn colored(&mut self, map: &MaterialMap, slot: Slot) -> Option<Vec3> {
        if self.attach(map, slot) { Some(Vec3::ONE) } else { color(map) }
    }

    /// As [`colored`](Self::colored), for a number from 0 to 1 that `slot` keeps in one channel.
    pub fn scalar(&mut self, map: &MaterialMap, slot: Slot, channel: usize) -> Result<Option<f32>> {
        let Some(texture) = self.texture(map) else { return Ok(share(map)) };
        let packed = self.packer.in_channel(&ScalarMap::new(texture, None), channel)?;
        self.material.textures.extend(packed.map(|texture| (slot, texture)));
        Ok(Some(1.0))
    }

    pub fn base_color(&mut self, map: &MaterialMap, weight: f32) {
        // Exporters leave a colour black when a texture takes its place.
        let is_stand_in = |&color: &Vec3| color == Vec3::ZERO && texture_of(map).is_some();
        let color = self.colored(map, Slot::BaseColor).filter(|color| !is_stand_in(color));
        self.material.base_color =
            (weight * color.unwrap_or(PLAIN_GREY)).min(Vec3::ONE).extend(1.0);
    }

    pub fn emission(&mut self, map: &MaterialMap, factor: &MaterialMap) {
        let strength = number(factor).unwrap_or(1.0);
        let is_missing = texture_of(map).is_some() && self.texture(map).is_none();
        if strength > 0.0 && !is_missing {
            let color = self.colored(map, Slot::Emissive).unwrap_or_default();
            self.material.emissive = (color * strength.min(1.0)).min(Vec3::MAX);
            self.material.emissive_strength = strength.max(1.0);
        }
    }

    /// Replaces the metalness and the roughness with their maps, where they have any.
    pub fn metallic_roughness_maps(
        &mut self,
        metallic: Option<Texture>,
        mut roughness: Option<ScalarMap>,
    ) -> Result<()> {
        let mut metallic = metallic.map(|texture| ScalarMap::new(texture, None));
        // One image for both is packed as glTF packs it.
        if let (Some(metallic), Some(roughness)) = (&mut metallic, &mut roughness)
            && metallic.texture.image == roughness.texture.image
        {
            (metallic.letter, roughness.letter) = (Some(b'b'), Some(b'g'));
        }
        let packed = self.packer.metallic_roughness(metallic.as_ref(), roughness.as_ref())?;
        let material = &mut self.material;
        material.textures.extend(packed.map(|texture| (Slot::MetallicRoughness, texture)));
        material.metallic = if metallic.is_some() { 1.0 } else { material.metallic };
        material.roughness = if roughness.is_some() { 1.0 } else { material.roughness };
        Ok(())
    }

    /// Attaches a map that by its pixels holds normals or heights, unless the slot is taken.
    pub fn bump(&mut self, map: &MaterialMap, slot: Slot) -> Result<()> {
        if let Some(texture) = self.texture(map)
            && !self.material.textures.contains_key(&slot)
        {
            self.material.textures.insert(slot, self.packer.normals_of_bump(texture)?);
        }
        Ok(())
    }
}

/// One minus a texture's luminance.
pub(super) fn inverted(texture: Texture) -> ScalarMap {
    ScalarMap { scale: -1.0, bias: 1.0, ..ScalarMap::new(texture, None) }
}
