//! Materials.

use glam::Vec4;

use super::textures::Textures;
use super::{Result, Source, each, schema};
use crate::{AlphaMode, Handle, Material, Slot};

pub(super) fn read(source: &Source) -> Result<Vec<Handle<Material>>> {
    let textures = Textures::decode(source);
    each("materials", &source.document.materials, |json| {
        material(source, json, &textures).map(Handle::new)
    })
}

fn material(source: &Source, json: &schema::Material, textures: &Textures) -> Result<Material> {
    let pbr = &json.pbr_metallic_roughness;
    let slots = [
        (Slot::BaseColor, &pbr.base_color_texture),
        (Slot::MetallicRoughness, &pbr.metallic_roughness_texture),
        (Slot::Normal, &json.normal_texture),
        (Slot::Occlusion, &json.occlusion_texture),
        (Slot::Emissive, &json.emissive_texture),
    ];
    let alpha_mode = match json.alpha_mode.as_deref() {
        None | Some("OPAQUE") => AlphaMode::Opaque,
        Some("MASK") => AlphaMode::Mask(json.alpha_cutoff.unwrap_or(0.5)),
        Some("BLEND") => {
            source.warn("blended materials are drawn as masks".into());
            AlphaMode::Mask(0.5)
        }
        Some(other) => return Err(format!("{other:?} is not an alpha mode")),
    };
    Ok(Material {
        base_color: pbr.base_color_factor.map_or(Vec4::ONE, Vec4::from),
        metallic: pbr.metallic_factor.unwrap_or(1.0),
        roughness: pbr.roughness_factor.unwrap_or(1.0),
        emissive: json.emissive_factor.into(),
        normal_scale: json.normal_texture.as_ref().and_then(|t| t.scale).unwrap_or(1.0),
        occlusion_strength: json.occlusion_texture.as_ref().and_then(|t| t.strength).unwrap_or(1.0),
        alpha_mode,
        double_sided: json.double_sided,
        textures: (slots.into_iter())
            .filter_map(|(slot, info)| Some(textures.get(info.as_ref()?, slot).map(|t| (slot, t))))
            .collect::<Result<_>>()?,
    })
}
