//! Where a material's fields are in its JSON, for both the loader and `KHR_animation_pointer`.

use glam::{Vec2, Vec3, Vec4};

use crate::animation::MaterialField;
use crate::{AlphaMode, Material, Slot, Texture};

pub(super) const ANISOTROPY: &str = "/extensions/KHR_materials_anisotropy";
pub(super) const SPECULAR_GLOSSINESS: &str = "/extensions/KHR_materials_pbrSpecularGlossiness";
pub(super) const TEXTURE_TRANSFORM: &str = "/extensions/KHR_texture_transform";
const METALLIC_ROUGHNESS: &str = "/pbrMetallicRoughness";
const SPECULAR: &str = "/extensions/KHR_materials_specular";

/// A JSON pointer, and the numbers of a `T` that it stands for.
pub(super) type Field<T> = (&'static str, fn(&mut T) -> &mut [f32]);

/// One object in a material's JSON. The pointers of its members are relative to it.
pub(super) struct Group {
    pub pointer: &'static str,
    pub factors: &'static [Field<Material>],
    pub textures: &'static [(&'static str, Slot)],
}

const GROUPS: &[Group] = &[
    Group {
        pointer: "",
        factors: &[
            ("/alphaCutoff", alpha_cutoff),
            ("/emissiveFactor", |m| m.emissive.numbers()),
            ("/normalTexture/scale", |m| m.normal_scale.numbers()),
            ("/occlusionTexture/strength", |m| m.occlusion_strength.numbers()),
        ],
        textures: &[
            ("/normalTexture", Slot::Normal),
            ("/occlusionTexture", Slot::Occlusion),
            ("/emissiveTexture", Slot::Emissive),
        ],
    },
    Group {
        pointer: METALLIC_ROUGHNESS,
        factors: &[
            ("/baseColorFactor", |m| m.base_color.numbers()),
            ("/metallicFactor", |m| m.metallic.numbers()),
            ("/roughnessFactor", |m| m.roughness.numbers()),
        ],
        textures: &[
            ("/baseColorTexture", Slot::BaseColor),
            ("/metallicRoughnessTexture", Slot::MetallicRoughness),
        ],
    },
    Group {
        pointer: ANISOTROPY,
        factors: &[
            ("/anisotropyStrength", |m| m.anisotropy.numbers()),
            ("/anisotropyRotation", |m| m.anisotropy_rotation.numbers()),
        ],
        textures: &[("/anisotropyTexture", Slot::Anisotropy)],
    },
    Group {
        pointer: "/extensions/KHR_materials_clearcoat",
        factors: &[
            ("/clearcoatFactor", |m| m.clearcoat.numbers()),
            ("/clearcoatRoughnessFactor", |m| m.clearcoat_roughness.numbers()),
            ("/clearcoatNormalTexture/scale", |m| m.clearcoat_normal_scale.numbers()),
        ],
        textures: &[
            ("/clearcoatTexture", Slot::Clearcoat),
            ("/clearcoatRoughnessTexture", Slot::ClearcoatRoughness),
            ("/clearcoatNormalTexture", Slot::ClearcoatNormal),
        ],
    },
    Group {
        pointer: "/extensions/KHR_materials_diffuse_transmission",
        factors: &[
            ("/diffuseTransmissionFactor", |m| m.diffuse_transmission.numbers()),
            ("/diffuseTransmissionColorFactor", |m| m.diffuse_transmission_color.numbers()),
        ],
        textures: &[
            ("/diffuseTransmissionTexture", Slot::DiffuseTransmission),
            ("/diffuseTransmissionColorTexture", Slot::DiffuseTransmissionColor),
        ],
    },
    Group {
        pointer: "/extensions/KHR_materials_dispersion",
        factors: &[("/dispersion", |m| m.dispersion.numbers())],
        textures: &[],
    },
    Group {
        pointer: "/extensions/KHR_materials_emissive_strength",
        factors: &[("/emissiveStrength", |m| m.emissive_strength.numbers())],
        textures: &[],
    },
    Group {
        pointer: "/extensions/KHR_materials_ior",
        factors: &[("/ior", |m| m.ior.numbers())],
        textures: &[],
    },
    Group {
        pointer: "/extensions/KHR_materials_iridescence",
        factors: &[
            ("/iridescenceFactor", |m| m.iridescence.numbers()),
            ("/iridescenceIor", |m| m.iridescence_ior.numbers()),
            ("/iridescenceThicknessMinimum", |m| m.iridescence_thickness[0].numbers()),
            ("/iridescenceThicknessMaximum", |m| m.iridescence_thickness[1].numbers()),
        ],
        textures: &[
            ("/iridescenceTexture", Slot::Iridescence),
            ("/iridescenceThicknessTexture", Slot::IridescenceThickness),
        ],
    },
    Group {
        pointer: SPECULAR_GLOSSINESS,
        factors: &[
            ("/diffuseFactor", |m| m.base_color.numbers()),
            ("/specularFactor", |m| m.specular_color.numbers()),
            ("/glossinessFactor", |m| m.glossiness.numbers()),
        ],
        textures: &[
            ("/diffuseTexture", Slot::BaseColor),
            ("/specularGlossinessTexture", Slot::SpecularGlossiness),
        ],
    },
    Group {
        pointer: "/extensions/KHR_materials_sheen",
        factors: &[
            ("/sheenColorFactor", |m| m.sheen_color.numbers()),
            ("/sheenRoughnessFactor", |m| m.sheen_roughness.numbers()),
        ],
        textures: &[
            ("/sheenColorTexture", Slot::SheenColor),
            ("/sheenRoughnessTexture", Slot::SheenRoughness),
        ],
    },
    Group {
        pointer: SPECULAR,
        factors: &[
            ("/specularFactor", |m| m.specular.numbers()),
            ("/specularColorFactor", |m| m.specular_color.numbers()),
        ],
        textures: &[
            ("/specularTexture", Slot::Specular),
            ("/specularColorTexture", Slot::SpecularColor),
        ],
    },
    Group {
        pointer: "/extensions/KHR_materials_transmission",
        factors: &[("/transmissionFactor", |m| m.transmission.numbers())],
        textures: &[("/transmissionTexture", Slot::Transmission)],
    },
    Group {
        pointer: "/extensions/KHR_materials_volume",
        factors: &[
            ("/thicknessFactor", |m| m.thickness.numbers()),
            ("/attenuationColor", |m| m.attenuation_color.numbers()),
            ("/attenuationDistance", |m| m.attenuation_distance.numbers()),
        ],
        textures: &[("/thicknessTexture", Slot::Thickness)],
    },
];

/// The members of [`TEXTURE_TRANSFORM`].
pub(super) const TRANSFORM_FIELDS: &[Field<Texture>] = &[
    ("/offset", |t| t.offset.numbers()),
    ("/rotation", |t| t.rotation.numbers()),
    ("/scale", |t| t.scale.numbers()),
];

/// The groups that apply. Beside specular-glossiness, metallic-roughness is only a fallback.
pub(super) fn groups(specular_glossiness: bool) -> impl Iterator<Item = &'static Group> {
    GROUPS.iter().filter(move |group| match group.pointer {
        METALLIC_ROUGHNESS | SPECULAR => !specular_glossiness,
        SPECULAR_GLOSSINESS => specular_glossiness,
        _ => true,
    })
}

/// The field that a pointer into a material's JSON stands for.
pub(super) fn find(material: &Material, pointer: &str) -> Option<MaterialField> {
    groups(material.specular_glossiness).find_map(|group| {
        let member = pointer.strip_prefix(group.pointer)?;
        if let Some(&(_, field)) = group.factors.iter().find(|(name, _)| *name == member) {
            return Some(MaterialField::Own(field));
        }
        let (texture, member) = member.split_once(TEXTURE_TRANSFORM)?;
        let &(_, slot) = group.textures.iter().find(|(name, _)| *name == texture)?;
        let &(_, field) = TRANSFORM_FIELDS.iter().find(|(name, _)| *name == member)?;
        Some(MaterialField::OfTexture(slot, field))
    })
}

/// The pointer into a material's JSON that stands for a field: the opposite of [`find`].
pub(super) fn pointer_to(material: &mut Material, field: MaterialField) -> Option<String> {
    // Functions cannot be compared, but the places that they lead to can.
    let groups = groups(material.specular_glossiness);
    let mut place = |field: MaterialField| field.numbers(material).first().map(std::ptr::from_ref);
    let wanted = Some(place(field)?);
    for Group { pointer, factors, textures } in groups {
        for &(member, own) in *factors {
            if place(MaterialField::Own(own)) == wanted {
                return Some([pointer, member].concat());
            }
        }
        for &(texture, slot) in *textures {
            for &(member, own) in TRANSFORM_FIELDS {
                if place(MaterialField::OfTexture(slot, own)) == wanted {
                    return Some([pointer, texture, TEXTURE_TRANSFORM, member].concat());
                }
            }
        }
    }
    None
}

fn alpha_cutoff(material: &mut Material) -> &mut [f32] {
    match &mut material.alpha_mode {
        AlphaMode::Mask(cutoff) => cutoff.numbers(),
        _ => &mut [],
    }
}

trait Numbers: bytemuck::Pod {
    fn numbers(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(std::slice::from_mut(self))
    }
}

impl Numbers for f32 {}
impl Numbers for Vec2 {}
impl Numbers for Vec3 {}
impl Numbers for Vec4 {}
