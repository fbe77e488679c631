//! glTF's physically based material.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::{Image, MaterialShader, Texture};

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Alpha is ignored.
    #[default]
    Opaque,
    /// There is a hole wherever alpha is below this cut-off.
    Mask(f32),
    /// Alpha is the coverage with which the surface blends over what lies behind.
    Blend,
}

/// What a texture is for. Each scales the factor of the same name, in glTF's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Slot {
    /// sRGB colour, and alpha.
    BaseColor,
    /// Roughness in green, and metalness in blue.
    MetallicRoughness,
    /// A tangent-space normal.
    Normal,
    /// How much ambient light arrives, in red.
    Occlusion,
    /// sRGB emission.
    Emissive,
    /// The strength of the specular reflection, in alpha.
    Specular,
    /// The sRGB tint of the specular reflection.
    SpecularColor,
    /// sRGB specular colour, and glossiness in alpha.
    SpecularGlossiness,
    /// The strength of the clear coat, in red.
    Clearcoat,
    /// The roughness of the clear coat, in green.
    ClearcoatRoughness,
    /// The tangent-space normal of the clear coat.
    ClearcoatNormal,
    /// The sRGB colour of the sheen.
    SheenColor,
    /// The roughness of the sheen, in alpha.
    SheenRoughness,
    /// Transmission, in red.
    Transmission,
    /// The thickness of the volume, in green.
    Thickness,
    /// The strength of the thin film, in red.
    Iridescence,
    /// The thickness of the thin film between its least and its greatest, in green.
    IridescenceThickness,
    /// A tangent-space direction in red and green, and the strength in blue.
    Anisotropy,
    /// Diffuse transmission, in alpha.
    DiffuseTransmission,
    /// The sRGB colour of diffuse transmission.
    DiffuseTransmissionColor,
    /// Scales the base colour's alpha, in alpha. glTF has no such texture.
    Opacity,
}

impl Slot {
    /// Whether its image holds sRGB colours rather than linear data.
    pub fn is_srgb(self) -> bool {
        matches!(
            self,
            Self::BaseColor
                | Self::Emissive
                | Self::SpecularColor
                | Self::SpecularGlossiness
                | Self::SheenColor
                | Self::DiffuseTransmissionColor
        )
    }

    /// The image that stands in for an unreadable one, and gives a plain, matt surface with no
    /// emission.
    pub(crate) fn fallback(self) -> Image {
        let texel = match self {
            Self::BaseColor => [200, 200, 200, 255],
            Self::MetallicRoughness => [255, 255, 0, 255],
            // The sRGB code of a dielectric's 4 % reflectance.
            Self::SpecularGlossiness => [56, 56, 56, 0],
            Self::Normal | Self::ClearcoatNormal => [128, 128, 255, 255],
            Self::Emissive | Self::SheenColor => [0, 0, 0, 255],
            Self::Anisotropy => [255, 128, 255, 255],
            _ => [255; 4],
        };
        Image::from_fn([1, 1], |_, _| texel)
    }
}

/// A metallic-roughness material, with the `KHR_materials` extensions. Colours are linear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Colour and alpha.
    pub base_color: Vec4,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// 0 for a mirror, 1 for a matt surface.
    pub roughness: f32,
    /// The emitted light, in nits.
    pub emissive: Vec3,
    /// Scales the slopes of the normal texture.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies.
    pub occlusion_strength: f32,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Scales [`emissive`](Self::emissive).
    pub emissive_strength: f32,
    /// Whether the material shows its base colour as it is, whatever the light.
    pub unlit: bool,
    /// The index of refraction. 0 stands for an infinite one.
    pub ior: f32,
    /// Scales a dielectric's specular reflection.
    pub specular: f32,
    /// Tints a dielectric's specular reflection, seen head-on.
    pub specular_color: Vec3,
    /// Whether the base colour is the diffuse colour, [`specular_color`](Self::specular_color) the
    /// reflectance, and [`glossiness`](Self::glossiness) stands in for metalness and roughness.
    pub specular_glossiness: bool,
    /// 1 for a mirror, 0 for a matt surface, in a specular-glossiness material.
    pub glossiness: f32,
    /// The strength of a clear layer on top.
    pub clearcoat: f32,
    /// The roughness of the clear coat.
    pub clearcoat_roughness: f32,
    /// Scales the slopes of the clear coat's normal texture.
    pub clearcoat_normal_scale: f32,
    /// The colour of the sheen of cloth. Black for none.
    pub sheen_color: Vec3,
    /// The roughness of the sheen.
    pub sheen_roughness: f32,
    /// The share of the light that passes through instead of being diffused.
    pub transmission: f32,
    /// The thickness of the volume below the surface, in the mesh's units. 0 for a thin wall.
    pub thickness: f32,
    /// What is left of white light after the attenuation distance.
    pub attenuation_color: Vec3,
    /// A distance inside the volume, in world units. Infinite for a clear one.
    pub attenuation_distance: f32,
    /// How far refraction spreads colours: 20 over the Abbe number.
    pub dispersion: f32,
    /// The strength of a thin film on top.
    pub iridescence: f32,
    /// The index of refraction of the thin film.
    pub iridescence_ior: f32,
    /// The least and greatest thickness of the thin film, in nanometres. With no texture, the
    /// greatest applies.
    pub iridescence_thickness: [f32; 2],
    /// How far highlights stretch along the tangent.
    pub anisotropy: f32,
    /// Rotates the direction of anisotropy from the tangent towards the bitangent, in radians.
    pub anisotropy_rotation: f32,
    /// The share of the diffused light that leaves by the other side.
    pub diffuse_transmission: f32,
    /// The colour of the diffusely transmitted light.
    pub diffuse_transmission_color: Vec3,
    /// The material's textures.
    pub textures: BTreeMap<Slot, Texture>,
    /// A shader that changes the surface which the other fields describe.
    pub shader: Option<MaterialShader>,
}

impl Default for Material {
    /// glTF's default: a white, rough metal.
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            metallic: 1.0,
            roughness: 1.0,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            emissive_strength: 1.0,
            unlit: false,
            ior: 1.5,
            specular: 1.0,
            specular_color: Vec3::ONE,
            specular_glossiness: false,
            glossiness: 1.0,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            clearcoat_normal_scale: 1.0,
            sheen_color: Vec3::ZERO,
            sheen_roughness: 0.0,
            transmission: 0.0,
            thickness: 0.0,
            attenuation_color: Vec3::ONE,
            attenuation_distance: f32::INFINITY,
            dispersion: 0.0,
            iridescence: 0.0,
            iridescence_ior: 1.3,
            iridescence_thickness: [100.0, 400.0],
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            diffuse_transmission: 0.0,
            diffuse_transmission_color: Vec3::ONE,
            textures: BTreeMap::new(),
            shader: None,
        }
    }
}

impl Material {
    /// Paint, plastic, stone and the like.
    pub fn dielectric(color: impl Into<Vec3>, roughness: f32) -> Self {
        Self { metallic: 0.0, ..Self::metal(color, roughness) }
    }

    /// Bare metal.
    pub fn metal(color: impl Into<Vec3>, roughness: f32) -> Self {
        Self { base_color: color.into().extend(1.0), roughness, ..Self::default() }
    }

    /// Thin-walled glass. Give it a [`thickness`](Self::thickness) to make it refract.
    pub fn glass(color: impl Into<Vec3>, roughness: f32) -> Self {
        Self { transmission: 1.0, ..Self::dielectric(color, roughness) }
    }

    /// A flat colour that ignores light.
    pub fn unlit(color: impl Into<Vec3>) -> Self {
        Self { unlit: true, ..Self::dielectric(color, 1.0) }
    }

    /// Makes the material give off light.
    #[must_use]
    pub fn with_emissive(self, nits: impl Into<Vec3>) -> Self {
        Self { emissive: nits.into(), ..self }
    }

    /// Changes what alpha means.
    #[must_use]
    pub fn with_alpha_mode(self, alpha_mode: AlphaMode) -> Self {
        Self { alpha_mode, ..self }
    }

    /// Whether back faces are drawn too.
    #[must_use]
    pub fn with_double_sided(self, double_sided: bool) -> Self {
        Self { double_sided, ..self }
    }

    /// Lets a shader change the material's surface. The shader's `coverage()` counts only if the
    /// alpha mode masks or blends.
    #[must_use]
    pub fn with_shader(self, shader: MaterialShader) -> Self {
        Self { shader: Some(shader), ..self }
    }

    /// Adds or replaces a texture.
    #[must_use]
    pub fn with_texture(mut self, slot: Slot, texture: Texture) -> Self {
        self.textures.insert(slot, texture);
        self
    }
}
