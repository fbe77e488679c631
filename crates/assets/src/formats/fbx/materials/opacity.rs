//! Chooses between masking and blending, which FBX does not state, by an image's pixels.

use std::collections::HashMap;

use parking_lot::Mutex;

use super::conversion::{Conversion, inverted};
use crate::formats::surface::ScalarMap;
use crate::loading::Result;
use crate::{AlphaMode, AssetId, Handle, Image, Slot, Texture};

/// An image is a cut-out if at most this share of its pixels is neither clear nor solid.
const MAX_EDGE_SHARE: f64 = 0.1;

/// What an image's alpha holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Coverage {
    /// Solid everywhere, or 0 everywhere as some writers with no alpha leave it.
    Unused,
    CutOut,
    Graded,
}

/// The coverage of each image that has been looked at.
#[derive(Default)]
pub(super) struct Coverages(Mutex<HashMap<AssetId, Coverage>>);

impl Coverages {
    fn of(&self, image: &Handle<Image>) -> Coverage {
        *self.0.lock().entry(image.id()).or_insert_with(|| {
            let image = image.get();
            let mut counts = [0_usize; 256];
            image.pixels().iter().for_each(|pixel| counts[usize::from(pixel[3])] += 1);
            let total = image.pixels().len();
            let partial: usize = counts[16..240].iter().sum();
            if counts[0] == total || counts[240..].iter().sum::<usize>() == total {
                Coverage::Unused
            } else if partial as f64 <= MAX_EDGE_SHARE * total as f64 {
                Coverage::CutOut
            } else {
                Coverage::Graded
            }
        })
    }
}

impl Conversion<'_> {
    pub fn opacity(&mut self, opacity: f32) {
        if opacity <= 0.0 {
            self.warn("its opacity of 0 makes it invisible");
        }
        if opacity < 1.0 {
            self.material.base_color.w = opacity.max(0.0);
            self.material.alpha_mode = AlphaMode::Blend;
        }
    }

    /// Takes opacity from a texture's alpha, or from its luminance if it has no alpha.
    pub fn opacity_map(&mut self, texture: Texture, white_is_clear: bool) -> Result<()> {
        let mut coverage = self.coverages.of(&texture.image);
        // Exporters name the base colour's image again, and mean its alpha whatever that holds.
        let base = self.material.textures.get(&Slot::BaseColor);
        if base.is_none_or(|base| base.image != texture.image) {
            let map = match coverage {
                Coverage::Unused if white_is_clear => inverted(texture),
                Coverage::Unused => ScalarMap::new(texture, None),
                _ => ScalarMap::new(texture, Some(b'm')),
            };
            let Some(packed) = self.packer.in_channel(&map, 3)? else { return Ok(()) };
            coverage = self.coverages.of(&packed.image);
            self.material.textures.insert(Slot::Opacity, packed);
        }
        self.material.alpha_mode = match coverage {
            Coverage::Unused => AlphaMode::Opaque,
            Coverage::CutOut => AlphaMode::Mask(0.5),
            Coverage::Graded => AlphaMode::Blend,
        };
        Ok(())
    }

    /// Leaves and hair often come with holes in their colour's image, and no map that says so.
    pub fn mask_by_base_color(&mut self) {
        if let Some(base) = self.material.textures.get(&Slot::BaseColor)
            && self.material.alpha_mode == AlphaMode::Opaque
            && self.coverages.of(&base.image) == Coverage::CutOut
        {
            self.warn("it has no opacity map, so the alpha of its colour was taken for a mask");
            self.material.alpha_mode = AlphaMode::Mask(0.5);
        }
    }
}
