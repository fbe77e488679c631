//! Writes materials through the tables in `material_fields`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use glam::{Vec3, Vec4};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::table::Table;
use super::textures::Textures;
use super::{Export, Warnings, Writer, values};
use crate::formats::gltf::material_fields::{self, SPECULAR_GLOSSINESS};
use crate::{AlphaMode, AssetId, Handle, Material, Slot, Texture};

/// The slots whose texels are directions in tangent space.
const DIRECTION_SLOTS: [Slot; 3] = [Slot::Normal, Slot::Anisotropy, Slot::ClearcoatNormal];

/// What a material lies on. glTF has no tints, and demands the attributes that a material reads.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub tint: Vec3,
    pub uv_sets: usize,
    pub has_tangents: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    material: AssetId,
    tint: [u32; 3],
    last_uv_set: u32,
    needs_normal_map: bool,
}

pub(super) struct WrittenMaterial {
    pub json: Value,
    /// The material as it is written, before its factors are clamped.
    pub value: Material,
    pub tint: Vec3,
    /// The factor that has moved from the emissive colour to its strength.
    pub emissive_gain: f32,
}

#[derive(Default)]
pub(super) struct Materials {
    table: Table<Key, WrittenMaterial>,
    /// The indices of the materials that each asset has become.
    pub by_source: BTreeMap<AssetId, Vec<usize>>,
    animated: FxHashSet<AssetId>,
}

impl Materials {
    pub fn new(export: &Export) -> Self {
        let mut animated = FxHashSet::default();
        for copy in &export.copies {
            let ids = copy.model.animations.iter().flat_map(|clip| clip.materials.keys());
            animated.extend(ids.map(|id| copy.materials.get(id).unwrap_or(id)));
        }
        Self { animated, ..Self::default() }
    }

    /// Whether a texture of directions is turned or mirrored, or an animation might make it so.
    pub fn may_turn_tangents(&self, handle: &Handle<Material>) -> bool {
        let material = handle.get();
        let mut textures = DIRECTION_SLOTS.iter().filter_map(|slot| material.textures.get(slot));
        textures.any(|texture| {
            texture.rotation != 0.0
                || texture.scale.min_element() < 0.0
                || self.animated.contains(&handle.id())
        })
    }

    pub fn is_textured(&self, index: usize) -> bool {
        !self.table.items[index].value.textures.is_empty()
    }

    pub fn get_mut(&mut self, index: usize) -> &mut WrittenMaterial {
        &mut self.table.items[index]
    }

    pub fn into_json(self) -> Vec<Value> {
        self.table.items.into_iter().map(|material| material.json).collect()
    }
}

impl Writer {
    pub(super) fn add_material(&mut self, handle: &Handle<Material>, surface: Surface) -> usize {
        let material = handle.get();
        let has = |slot| material.textures.contains_key(&slot);
        let is_anisotropic = material.anisotropy != 0.0 || material.anisotropy_rotation != 0.0;
        let reads_tangents = is_anisotropic || has(Slot::Anisotropy) || has(Slot::ClearcoatNormal);
        let last_used = material.textures.values().map(|texture| texture.uv_set).max();
        let key = Key {
            material: handle.id(),
            tint: surface.tint.to_array().map(f32::to_bits),
            last_uv_set: last_used.unwrap_or(0).min(surface.uv_sets.saturating_sub(1) as u32),
            needs_normal_map: reads_tangents && !surface.has_tangents && !has(Slot::Normal),
        };
        let Key { last_uv_set, needs_normal_map, .. } = key;
        let next = self.materials.table.items.len();
        self.materials.table.index(key, || {
            self.materials.by_source.entry(handle.id()).or_default().push(next);
            let mut value = Material::clone(&material);
            value.base_color *= surface.tint.extend(1.0);
            for texture in value.textures.values_mut() {
                texture.uv_set = texture.uv_set.min(last_uv_set);
            }
            if needs_normal_map {
                add_flat_normal_map(&mut value);
            }
            let emissive_gain = value.emissive.max_element().max(1.0);
            value.emissive /= emissive_gain;
            value.emissive_strength *= emissive_gain;
            let json = write(&value, &mut self.textures, &mut self.warnings);
            WrittenMaterial { json, value, tint: surface.tint, emissive_gain }
        })
    }
}

/// glTF has a reader generate tangents only for a normal map, so this adds one that has no effect.
fn add_flat_normal_map(material: &mut Material) {
    let other = DIRECTION_SLOTS.iter().find_map(|slot| material.textures.get(slot));
    let uv_set = other.map_or(0, |texture| texture.uv_set);
    let texture = Texture { uv_set, ..Texture::new(Slot::Normal.fallback()) };
    material.textures.insert(Slot::Normal, texture);
    material.normal_scale = 0.0;
}

fn write(material: &Material, textures: &mut Textures, warnings: &mut Warnings) -> Value {
    let mut json = json!({});
    match material.alpha_mode {
        AlphaMode::Opaque => {}
        AlphaMode::Mask(_) => json["alphaMode"] = "MASK".into(),
        AlphaMode::Blend => json["alphaMode"] = "BLEND".into(),
    }
    if material.double_sided {
        json["doubleSided"] = true.into();
    }
    if material.unlit {
        json["extensions"]["KHR_materials_unlit"] = json!({});
    }
    if material.specular_glossiness {
        *values::entry(&mut json, SPECULAR_GLOSSINESS) = json!({});
    }
    if material.shader.is_some() {
        warnings.add("glTF has no custom shaders, so their materials were kept without them");
    }
    for group in material_fields::groups(material.specular_glossiness) {
        for &(member, slot) in group.textures {
            if let Some(info) = textures.add(material, slot, warnings) {
                *values::entry(&mut json, &[group.pointer, member].concat()) = info;
            }
        }
    }
    write_factors(material, &mut json, warnings);
    if material.specular_glossiness {
        add_metallic_roughness_fallback(material, &mut json);
    }
    json
}

/// Writes each factor that differs from its default.
fn write_factors(material: &Material, json: &mut Value, warnings: &mut Warnings) {
    /// A factor that lies this little beyond its range was only rounded.
    const ROUNDING: f32 = 1e-3;
    let mut material = material.clone();
    let mut defaults = Material::default().with_alpha_mode(AlphaMode::Mask(0.5));
    for group in material_fields::groups(material.specular_glossiness) {
        for (member, field) in group.factors {
            let pointer = [group.pointer, member].concat();
            let (parent, name) = pointer.rsplit_once('/').expect("a pointer has a slash");
            let (numbers, defaults) = (field(&mut material), field(&mut defaults));
            let lacks_its_texture = parent.ends_with("Texture") && json.pointer(parent).is_none();
            if numbers.is_empty() || numbers == defaults || lacks_its_texture {
                continue;
            }
            for (number, &default) in numbers.iter_mut().zip(&*defaults) {
                let range = range(name, *number);
                let wanted = if number.is_nan() { default } else { *number };
                let allowed = wanted.clamp(*range.start(), *range.end());
                if number.is_nan() || (allowed - wanted).abs() > ROUNDING {
                    warnings.add(format!("some {name} is outside glTF's range, and was clamped"));
                }
                *number = allowed;
            }
            *values::entry(json, &pointer) = values::numbers(numbers);
        }
    }
}

/// The values that glTF allows for a factor, around the one that it has.
fn range(name: &str, value: f32) -> RangeInclusive<f32> {
    match name {
        "anisotropyRotation" | "scale" => f32::MIN..=f32::MAX,
        "ior" if value == 0.0 => 0.0..=0.0,
        "ior" | "iridescenceIor" => 1.0..=f32::MAX,
        "attenuationDistance" => f32::MIN_POSITIVE..=f32::MAX,
        "alphaCutoff"
        | "dispersion"
        | "emissiveStrength"
        | "iridescenceThicknessMaximum"
        | "iridescenceThicknessMinimum"
        | "specularColorFactor"
        | "thicknessFactor" => 0.0..=f32::MAX,
        _ => 0.0..=1.0,
    }
}

/// Many readers have dropped specular-glossiness, and would show a white metal without this.
fn add_metallic_roughness_fallback(material: &Material, json: &mut Value) {
    let extension = values::entry(json, SPECULAR_GLOSSINESS).clone();
    let mut fallback = json!({
        "baseColorFactor": extension.get("diffuseFactor").unwrap_or(&json!(Vec4::ONE)),
        "metallicFactor": 0,
        "roughnessFactor": 1.0 - extension["glossinessFactor"].as_f64().unwrap_or(1.0),
    });
    if material.textures.contains_key(&Slot::SpecularGlossiness) {
        fallback["roughnessFactor"] = 0.5.into();
    }
    if let Some(texture) = extension.get("diffuseTexture") {
        fallback["baseColorTexture"] = texture.clone();
    }
    json["pbrMetallicRoughness"] = fallback;
}
