//! Packs a material into its row.

use std::sync::Arc;

use bytemuck::Zeroable;
use pyrolith_assets::{AlphaMode, Material, Slot, Texture};
use pyrolith_gpu::Result;

use super::classes::Classes;
use super::textures::MirroredImage;
use crate::shaders::{self, LIST_MASKED, LIST_OPAQUE, TextureUse};

/// The images that a row refers to.
pub(super) type Images = Vec<Arc<MirroredImage>>;

pub(super) fn upload(
    material: &Material,
    classes: &mut Classes,
    texture_features: u32,
    mut upload_texture: impl FnMut(&Texture, bool) -> Result<(TextureUse, Arc<MirroredImage>)>,
) -> Result<(shaders::Material, Images)> {
    let (list, alpha_cutoff) = match material.alpha_mode {
        AlphaMode::Mask(cutoff) => (LIST_MASKED, cutoff),
        _ => (LIST_OPAQUE, 0.0),
    };
    let features = if material.textures.is_empty() { 0 } else { texture_features };
    let mut row = shaders::Material {
        base_color: material.base_color.into(),
        emissive: material.emissive.into(),
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        alpha_cutoff,
        double_sided: material.double_sided.into(),
        list,
        shading_class: classes.class_for(features),
        ..Zeroable::zeroed()
    };
    let mut images = Vec::new();
    for (&slot, texture) in &material.textures {
        let (texture_use, image) = upload_texture(texture, slot.is_srgb())?;
        row.textures[slot as usize] = texture_use;
        row.texture_mask |= 1 << slot as u32;
        images.push(image);
    }
    Ok((row, images))
}

const _: () = {
    assert!(Slot::BaseColor as u32 == shaders::SLOT_BASE_COLOR);
    assert!(Slot::MetallicRoughness as u32 == shaders::SLOT_METALLIC_ROUGHNESS);
    assert!(Slot::Normal as u32 == shaders::SLOT_NORMAL);
    assert!(Slot::Occlusion as u32 == shaders::SLOT_OCCLUSION);
    assert!(Slot::Emissive as u32 == shaders::SLOT_EMISSIVE);
};
