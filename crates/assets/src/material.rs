//! glTF's physically based material.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};

use crate::Texture;

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// There is a hole wherever alpha is below this cut-off.
    Mask(f32),
}

/// What a texture is for. Each scales the factor of the same name, in glTF's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
}

impl Slot {
    /// Whether its image holds sRGB colours rather than linear data.
    pub fn is_srgb(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive)
    }

    /// The texel that stands in for an image that cannot be read: plain, matt and unlit.
    pub(crate) fn fallback(self) -> [u8; 4] {
        match self {
            Self::BaseColor => [200, 200, 200, 255],
            Self::MetallicRoughness => [255, 255, 0, 255],
            Self::Normal => [128, 128, 255, 255],
            Self::Emissive => [0, 0, 0, 255],
            Self::Occlusion => [255; 4],
        }
    }
}

/// A metallic-roughness material. Colours are linear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// Colour and alpha.
    pub base_color: Vec4,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// 0 for a mirror, 1 for a matt surface.
    pub roughness: f32,
    /// The light that it gives off, in nits.
    pub emissive: Vec3,
    /// Scales the slopes of the normal texture.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies.
    pub occlusion_strength: f32,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Its textures.
    pub textures: BTreeMap<Slot, Texture>,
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
            textures: BTreeMap::new(),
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

    /// Makes it give off light.
    #[must_use]
    pub fn with_emissive(self, nits: impl Into<Vec3>) -> Self {
        Self { emissive: nits.into(), ..self }
    }

    /// Changes what alpha means.
    #[must_use]
    pub fn with_alpha_mode(self, alpha_mode: AlphaMode) -> Self {
        Self { alpha_mode, ..self }
    }

    /// Draws back faces too.
    #[must_use]
    pub fn with_both_sides(self) -> Self {
        Self { double_sided: true, ..self }
    }

    /// Adds or replaces a texture.
    #[must_use]
    pub fn with_texture(mut self, slot: Slot, texture: Texture) -> Self {
        self.textures.insert(slot, texture);
        self
    }
}
