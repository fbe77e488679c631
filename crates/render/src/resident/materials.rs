//! Packs a material into its row.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Vec2, Vec3};
use pyrolith_assets::{AlphaMode, Material, Parameter, Slot, Texture};
use pyrolith_gpu::{Buffer, Memory, Result};

use super::classes::Classes;
use super::registry::Resources;
use super::streaming::Uploads;
use super::textures::{self, ResidentImage, Textures};
use crate::resident::material_shaders::{Kind, MaterialShaders, ShaderUse, pack, texture_of};
use crate::shaders::{self, *};

/// The value that an index of refraction of 0 stands for. It reflects 99.96% head-on, and bends every ray to the normal.
const INFINITE_IOR: f32 = 1e4;

/// The images, shader and parameters that a material's row refers to.
#[derive(Default)]
pub(crate) struct ResidentMaterial {
    pub images: Vec<Arc<ResidentImage>>,
    pub shader: Option<ShaderUse>,
    parameters: Option<Buffer>,
}

impl ResidentMaterial {
    /// Whether both hold the same images and the same shader.
    pub(super) fn uses_the_same_as(&self, other: &Self) -> bool {
        let shader = |material: &Self| material.shader.as_ref().map(|shader| shader.id);
        self.images.iter().map(Arc::as_ptr).eq(other.images.iter().map(Arc::as_ptr))
            && shader(self) == shader(other)
    }
}

impl Resources for ResidentMaterial {
    fn bytes(&self) -> u64 {
        self.parameters.as_ref().map_or(0, Buffer::size)
    }
}

/// Each texture of a material, with whether it is read as sRGB.
pub(super) fn textures_of(material: &Material) -> impl Iterator<Item = (&Texture, bool)> {
    let built_in = material.textures.iter().map(|(slot, texture)| (texture, slot.is_srgb()));
    built_in.chain(parameters(material).filter_map(texture_of))
}

/// Packs a material and uploads its images. `None` while any of them streams in.
pub(super) fn fetch(
    material: &Material,
    classes: &mut Classes,
    shaders: &mut MaterialShaders,
    textures: &mut Textures,
    uploads: &mut Uploads,
) -> Result<Option<(shaders::Material, ResidentMaterial)>> {
    let features = features(material, textures::features(uploads.device));
    let (shader, slots) = material.shader.as_ref().map(|shader| shaders.register(shader)).unzip();
    let blends = material.alpha_mode == AlphaMode::Blend;
    let (list, alpha_cutoff) = match material.alpha_mode {
        AlphaMode::Mask(cutoff) => (LIST_MASKED, cutoff),
        _ => (LIST_OPAQUE, f32::MIN),
    };
    let is_glass = features & FEATURE_TRANSMISSION != 0;
    let is_layered = blends || is_glass;
    // The far side of a glass volume is accounted for by its thickness.
    let is_double_sided = material.double_sided && !(is_glass && material.thickness > 0.0);
    let flags = [(MATERIAL_IS_DOUBLE_SIDED, is_double_sided), (MATERIAL_BLENDS, blends)];
    let absorption = material.attenuation_color.map(|fraction| -fraction.clamp(1e-10, 1.0).ln())
        / material.attenuation_distance.max(1e-10);
    let mut row = shaders::Material {
        base_color: material.base_color.into(),
        emissive: if material.unlit {
            Vec3::ZERO
        } else {
            material.emissive * material.emissive_strength
        }
        .into(),
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        alpha_cutoff,
        flags: bits(flags),
        list: if is_layered { LIST_LAYERED } else { list },
        shading_class: if is_layered { NONE } else { classes.class_for(features, shader) },
        custom_shader: shader.unwrap_or(0),
        specular_color: material.specular_color.into(),
        specular: material.specular.clamp(0.0, 1.0),
        sheen_color: material.sheen_color.into(),
        sheen_roughness: material.sheen_roughness,
        diffuse_transmission_color: material.diffuse_transmission_color.into(),
        diffuse_transmission: material.diffuse_transmission,
        absorption: absorption.into(),
        thickness: material.thickness.max(0.0),
        transmission: material.transmission,
        ior: if material.ior == 0.0 { INFINITE_IOR } else { material.ior.max(0.0) },
        dispersion: material.dispersion,
        glossiness: material.glossiness,
        clearcoat: material.clearcoat,
        clearcoat_roughness: material.clearcoat_roughness,
        clearcoat_normal_scale: material.clearcoat_normal_scale,
        features,
        iridescence_thickness: material.iridescence_thickness,
        iridescence: material.iridescence,
        iridescence_ior: material.iridescence_ior.max(1.0),
        anisotropy_direction: Vec2::from_angle(material.anisotropy_rotation).into(),
        anisotropy: material.anisotropy,
        ..Zeroable::zeroed()
    };
    let (mut owned, mut is_whole) = (ResidentMaterial::default(), true);
    let mut fetch_texture = |(texture, srgb)| {
        let (texture_use, image) = textures.fetch(uploads, texture, srgb)?.unzip();
        is_whole &= image.is_some();
        owned.images.extend(image);
        Result::<_>::Ok(texture_use.unwrap_or(Zeroable::zeroed()))
    };
    for (&slot, texture) in &material.textures {
        row.textures[slot as usize] = fetch_texture((texture, slot.is_srgb()))?;
        row.texture_mask |= 1 << slot as u32;
    }
    let (mut values, mut given) = (Vec::new(), Vec::new());
    for (parameter, slot) in parameters(material).zip(slots.unwrap_or_default()) {
        values.resize(values.len().max(slot + 1), MaterialParameter::zeroed());
        values[slot] = pack(parameter, texture_of(parameter).map(&mut fetch_texture).transpose()?);
        given.push((slot, Kind::of(parameter)));
    }
    if !is_whole {
        return Ok(None);
    }
    if !values.is_empty() {
        let bytes: &[u8] = bytemuck::cast_slice(&values);
        let buffer = Buffer::new(uploads.device, "parameters", bytes.len() as u64, Memory::Device)?;
        uploads.uploader.write_buffer(&buffer, 0, bytes)?;
        (row.parameters, row.parameter_count) = (buffer.address(), values.len() as u32);
        owned.parameters = Some(buffer);
    }
    owned.shader = shader.map(|id| ShaderUse { id, list: row.list, given });
    Ok(Some((row, owned)))
}

fn parameters(material: &Material) -> impl Iterator<Item = &Parameter> {
    material.shader.iter().flat_map(|shader| shader.parameters().values())
}

/// The features that change how the material looks, so that it pays for no others.
fn features(material: &Material, texture_features: u32) -> u32 {
    let is_textured = textures_of(material).next().is_some();
    let textures = if is_textured { texture_features } else { 0 };
    if material.unlit {
        return textures | FEATURE_UNLIT;
    }
    let has = |slot| material.textures.contains_key(&slot);
    let has_own_reflectance = (material.ior, material.specular, material.specular_color)
        != (1.5, 1.0, Vec3::ONE)
        || has(Slot::Specular)
        || has(Slot::SpecularColor);
    let (is_glass, is_translucent) =
        (material.transmission > 0.0, material.diffuse_transmission > 0.0);
    let is_volume = (is_glass || is_translucent) && material.thickness > 0.0;
    textures
        | bits([
            (FEATURE_SPECULAR, has_own_reflectance && !material.specular_glossiness),
            (FEATURE_SPECULAR_GLOSSINESS, material.specular_glossiness),
            (FEATURE_CLEARCOAT, material.clearcoat > 0.0),
            (FEATURE_SHEEN, material.sheen_color.max_element() > 0.0),
            (FEATURE_IRIDESCENCE, material.iridescence > 0.0),
            (FEATURE_ANISOTROPY, material.anisotropy > 0.0),
            (FEATURE_DIFFUSE_TRANSMISSION, is_translucent),
            (FEATURE_TRANSMISSION, is_glass),
            (FEATURE_VOLUME, is_volume),
            (FEATURE_DISPERSION, is_glass && is_volume && material.dispersion > 0.0),
        ])
}

const _: () = {
    assert!(Slot::BaseColor as u32 == SLOT_BASE_COLOR);
    assert!(Slot::MetallicRoughness as u32 == SLOT_METALLIC_ROUGHNESS);
    assert!(Slot::Normal as u32 == SLOT_NORMAL);
    assert!(Slot::Occlusion as u32 == SLOT_OCCLUSION);
    assert!(Slot::Emissive as u32 == SLOT_EMISSIVE);
    assert!(Slot::Specular as u32 == SLOT_SPECULAR);
    assert!(Slot::SpecularColor as u32 == SLOT_SPECULAR_COLOR);
    assert!(Slot::SpecularGlossiness as u32 == SLOT_SPECULAR_GLOSSINESS);
    assert!(Slot::Clearcoat as u32 == SLOT_CLEARCOAT);
    assert!(Slot::ClearcoatRoughness as u32 == SLOT_CLEARCOAT_ROUGHNESS);
    assert!(Slot::ClearcoatNormal as u32 == SLOT_CLEARCOAT_NORMAL);
    assert!(Slot::SheenColor as u32 == SLOT_SHEEN_COLOR);
    assert!(Slot::SheenRoughness as u32 == SLOT_SHEEN_ROUGHNESS);
    assert!(Slot::Transmission as u32 == SLOT_TRANSMISSION);
    assert!(Slot::Thickness as u32 == SLOT_THICKNESS);
    assert!(Slot::Iridescence as u32 == SLOT_IRIDESCENCE);
    assert!(Slot::IridescenceThickness as u32 == SLOT_IRIDESCENCE_THICKNESS);
    assert!(Slot::Anisotropy as u32 == SLOT_ANISOTROPY);
    assert!(Slot::DiffuseTransmission as u32 == SLOT_DIFFUSE_TRANSMISSION);
    assert!(Slot::DiffuseTransmissionColor as u32 == SLOT_DIFFUSE_TRANSMISSION_COLOR);
    assert!(Slot::Opacity as u32 == SLOT_OPACITY);
};
