//! Reads materials from their JSON, through the tables in `material_fields`.

use rayon::prelude::*;
use serde_json::Value;
use serde_json::value::RawValue;

use super::material_fields::{
    self, ANISOTROPY, Field, SPECULAR_GLOSSINESS, TEXTURE_TRANSFORM, TRANSFORM_FIELDS,
};
use super::textures::Textures;
use super::{GltfFile, Result, in_item};
use crate::loading::{broken, collect_in_order};
use crate::{AlphaMode, Handle, Material, Slot, Texture};

const EXTENSIONS: &str = "/extensions";

/// What trimesh writes for the base colour of any texture that it converts.
const TRIMESH_FILLER: f32 = 0.4;

pub(super) fn read(source: &GltfFile, textures: &Textures) -> Result<Vec<Handle<Material>>> {
    let is_trimesh =
        source.document.asset.generator.as_str().is_some_and(|name| name.contains("trimesh"));
    let read = |(index, text): (usize, &RawValue)| {
        let json = serde_json::from_str(text.get()).map_err(|error| error.to_string().into());
        let read = json.and_then(|json| material(&Object::root(&json), textures));
        let mut material = in_item("materials", index, read)?;
        if material.attenuation_distance <= 0.0 {
            source.warn(format!(
                "materials[{index}]: its attenuation distance is not positive, and was ignored"
            ));
            material.attenuation_distance = f32::INFINITY;
        }
        if is_trimesh
            && material.textures.contains_key(&Slot::BaseColor)
            && material.base_color.truncate() == glam::Vec3::splat(TRIMESH_FILLER)
        {
            source.warn(
                "trimesh's grey baseColorFactor darkens its texture, as glTF demands (set it to 1)"
                    .into(),
            );
        }
        Ok(Handle::new(material))
    };
    let texts = source.document.materials.par_iter().map(Box::as_ref);
    collect_in_order(texts.enumerate().map(read))
}

/// The set of texture coordinates that a material's tangents follow, if it needs any.
///
/// Geometry cannot wait for images to be decoded, so this looks at the JSON. [`read`] checks it.
pub(super) fn tangent_uv_set(text: &RawValue) -> Option<u32> {
    let value = serde_json::from_str(text.get()).ok()?;
    let json = Object::root(&value);
    let of_slot = |wanted| {
        material_fields::groups(false).find_map(|group| {
            let (pointer, _) = group.textures.iter().find(|&&(_, slot)| slot == wanted)?;
            uv_set(&json.object(group.pointer).ok()??.object(pointer).ok()??).ok()
        })
    };
    // Anisotropy counts even at a strength of 0, which an animation can raise.
    ([Slot::Normal, Slot::Anisotropy, Slot::ClearcoatNormal].into_iter().find_map(of_slot))
        .or_else(|| json.object(ANISOTROPY).ok()?.map(|_| 0))
}

fn material(json: &Object, textures: &Textures) -> Result<Material> {
    let alpha_mode = match json.get("/alphaMode", "a string", Value::as_str)? {
        None | Some("OPAQUE") => AlphaMode::Opaque,
        Some("MASK") => AlphaMode::Mask(0.5),
        Some("BLEND") => AlphaMode::Blend,
        Some(other) => return Err(broken!("{other:?} is not an alpha mode")),
    };
    let mut material = Material {
        alpha_mode,
        double_sided: json.get("/doubleSided", "true or false", Value::as_bool)?.unwrap_or(false),
        unlit: json.object("/extensions/KHR_materials_unlit")?.is_some(),
        specular_glossiness: json.object(SPECULAR_GLOSSINESS)?.is_some(),
        ..Material::default()
    };
    let has_extensions = json.object(EXTENSIONS)?.is_some();
    let groups = material_fields::groups(material.specular_glossiness);
    for group in groups.filter(|group| has_extensions || !group.pointer.starts_with(EXTENSIONS)) {
        let Some(json) = json.object(group.pointer)? else { continue };
        json.fill(group.factors, &mut material)?;
        for &(pointer, slot) in group.textures {
            if let Some(info) = json.object(pointer)? {
                material.textures.insert(slot, texture(&info, slot, textures)?);
            }
        }
    }
    Ok(material)
}

fn texture(info: &Object, slot: Slot, textures: &Textures) -> Result<Texture> {
    let index = info.index("/index")?.ok_or_else(|| format!("{} has no index", info.place))?;
    let mut texture = Texture { uv_set: uv_set(info)?, ..textures.get(index as usize, slot)? };
    if let Some(transform) = info.object(TEXTURE_TRANSFORM)? {
        transform.fill(TRANSFORM_FIELDS, &mut texture)?;
    }
    Ok(texture)
}

fn uv_set(info: &Object) -> Result<u32> {
    let transform = info.object(TEXTURE_TRANSFORM)?;
    let replacement =
        transform.map(|transform| transform.index("/texCoord")).transpose()?.flatten();
    Ok(replacement.or(info.index("/texCoord")?).unwrap_or(0))
}

/// An object in a material's JSON, with its JSON pointer for error messages.
struct Object<'a> {
    value: &'a Value,
    place: String,
}

impl<'a> Object<'a> {
    fn root(value: &'a Value) -> Self {
        Self { value, place: String::new() }
    }

    /// Converts the member at `pointer`. Unlike [`Value::pointer`], this tells an absent member
    /// from one of the wrong type.
    fn get<T>(
        &self,
        pointer: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = |walked: usize, expected: &str| match (self.place.as_str(), &pointer[..walked])
        {
            ("", "") => format!("it is not {expected}"),
            (place, member) => format!("{place}{member} is not {expected}"),
        };
        let mut value = self.value;
        let mut walked = 0;
        for key in pointer.split('/').skip(1) {
            value = match value.as_object().ok_or_else(|| wrong(walked, "an object"))?.get(key) {
                None | Some(Value::Null) => return Ok(None),
                Some(member) => member,
            };
            walked += 1 + key.len();
        }
        convert(value).map(Some).ok_or_else(|| wrong(walked, expected).into())
    }

    fn object(&self, pointer: &str) -> Result<Option<Self>> {
        self.get(pointer, "an object", |value| {
            value.is_object().then(|| Self { value, place: [&self.place, pointer].concat() })
        })
    }

    fn index(&self, pointer: &str) -> Result<Option<u32>> {
        self.get(pointer, "an index", |value| {
            value.as_f64().filter(|&index| index as u32 as f64 == index).map(|index| index as _)
        })
    }

    /// Overwrites the fields of `target` that the JSON has.
    fn fill<T>(&self, fields: &[Field<T>], target: &mut T) -> Result<()> {
        for (pointer, field) in fields {
            let numbers = field(target);
            let expected = match numbers.len() {
                0 => continue,
                1 => "a finite number",
                2 => "a list of 2 finite numbers",
                3 => "a list of 3 finite numbers",
                _ => "a list of 4 finite numbers",
            };
            self.get(pointer, expected, |value| copy_numbers(value, numbers))?;
        }
        Ok(())
    }
}

fn copy_numbers(json: &Value, numbers: &mut [f32]) -> Option<()> {
    let values = match numbers.len() {
        1 => std::slice::from_ref(json),
        count => json.as_array().filter(|values| values.len() == count)?,
    };
    for (number, value) in numbers.iter_mut().zip(values) {
        // JSON has no infinity, so exporters write the largest double for a default that is one.
        *number = Some(value.as_f64()? as f32).filter(|new| new.is_finite() || new == number)?;
    }
    Some(())
}
