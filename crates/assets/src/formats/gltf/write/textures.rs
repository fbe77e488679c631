//! Textures and samplers, and their images, which are encoded in parallel.

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::buffer::{Buffer, Usage};
use super::opacity::MaskedColor;
use super::table::Table;
use super::{Warnings, values};
use crate::formats::gltf::material_fields::{TEXTURE_TRANSFORM, TRANSFORM_FIELDS};
use crate::image::{DeepTexels, ImageExt, original_files};
use crate::{AlphaMode, AssetId, Filter, Image, Material, Sampling, Slot, Texture, Wrap};

#[derive(Default)]
pub(super) struct Textures {
    images: Table<ImageKey, ImageSource>,
    samplers: Table<Sampling, Value>,
    /// The indices of each texture's image and sampler.
    textures: Table<[usize; 2], [usize; 2]>,
}

#[derive(PartialEq, Eq, Hash)]
enum ImageKey {
    Plain { image: AssetId, encodes_srgb: bool },
    Masked(super::opacity::Key),
}

enum ImageSource {
    /// `encodes_srgb` is set for linear floats that a slot of colours uses.
    Plain {
        image: Arc<Image>,
        encodes_srgb: bool,
    },
    Masked(MaskedColor),
}

impl Textures {
    /// The JSON by which a material refers to its texture in `slot`, if it has one.
    pub fn add(
        &mut self,
        material: &Material,
        slot: Slot,
        warnings: &mut Warnings,
    ) -> Option<Value> {
        let own = material.textures.get(&slot);
        let takes_opacity = slot == Slot::BaseColor && material.alpha_mode != AlphaMode::Opaque;
        let opacity = material.textures.get(&Slot::Opacity).filter(|_| takes_opacity);
        let texture = own.or(opacity)?;
        let image = match opacity {
            Some(opacity) => {
                let masked = MaskedColor::new(own, opacity, warnings);
                self.images.index(ImageKey::Masked(masked.key()), || ImageSource::Masked(masked))
            }
            None => self.add_image(texture, slot, warnings),
        };
        let sampler = self.samplers.index(texture.sampling, || sampler(texture.sampling));
        let index = self.textures.index([image, sampler], || [image, sampler]);
        Some(texture_info(index, texture))
    }

    fn add_image(&mut self, texture: &Texture, slot: Slot, warnings: &mut Warnings) -> usize {
        let image = texture.image.get();
        let floats = match image.deep_texels() {
            Some(DeepTexels::Float(floats)) => Some(floats),
            _ => None,
        };
        let encodes_srgb = floats.is_some() && slot.is_srgb();
        self.images.index(ImageKey::Plain { image: texture.image.id(), encodes_srgb }, || {
            let is_beyond_range = |value: &f32| !(-1e-3..=1.001).contains(value);
            if floats.is_some_and(|floats| floats.iter().any(is_beyond_range)) {
                warnings.add("glTF's images hold values from 0 to 1, so some texels were clamped");
            }
            ImageSource::Plain { image: Arc::clone(&image), encodes_srgb }
        })
    }

    /// The file's images, samplers and textures.
    pub fn write(self, buffer: &mut Buffer) -> [Vec<Value>; 3] {
        let sources = &self.images.items;
        let plain = sources.iter().map(|source| match source {
            ImageSource::Plain { image, .. } => Some(&**image),
            ImageSource::Masked(_) => None,
        });
        let originals = original_files(&Vec::from_iter(plain));
        let encode = |(source, original): (&ImageSource, Option<Vec<u8>>)| {
            original.unwrap_or_else(|| match source {
                ImageSource::Plain { image, encodes_srgb } => image.to_compact_png(*encodes_srgb),
                ImageSource::Masked(masked) => masked.image().to_compact_png(false),
            })
        };
        let files: Vec<_> = sources.par_iter().zip(originals).map(encode).collect();
        let image = |file: Vec<u8>| {
            let kind = if file.starts_with(b"\x89PNG") { "image/png" } else { "image/jpeg" };
            json!({"bufferView": buffer.add_view(&file, Usage::Other), "mimeType": kind})
        };
        let images = files.into_iter().map(image).collect();
        let texture = |[image, sampler]: [usize; 2]| json!({"source": image, "sampler": sampler});
        [images, self.samplers.items, self.textures.items.into_iter().map(texture).collect()]
    }
}

fn texture_info(index: usize, texture: &Texture) -> Value {
    let mut info = json!({"index": index});
    if texture.uv_set != 0 {
        info["texCoord"] = texture.uv_set.into();
    }
    let (mut texture, mut plain) = (texture.clone(), Texture::new(&texture.image));
    for (member, field) in TRANSFORM_FIELDS {
        let numbers = field(&mut texture);
        if numbers != field(&mut plain) && numbers.iter().all(|number| number.is_finite()) {
            *values::entry(&mut info, &[TEXTURE_TRANSFORM, member].concat()) =
                values::numbers(numbers);
        }
    }
    info
}

/// A sampler, whose numbers are OpenGL's constants.
fn sampler(Sampling { magnify, minify, mipmap, wrap }: Sampling) -> Value {
    let filter = |filter, mipmap| {
        let first = match mipmap {
            None => 9728,
            Some(Filter::Nearest) => 9984,
            Some(Filter::Linear) => 9986,
        };
        first + u32::from(filter == Filter::Linear)
    };
    let [wrap_s, wrap_t] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => 10497,
        Wrap::Mirror => 33648,
        Wrap::Clamp => 33071,
    });
    json!({
        "magFilter": filter(magnify, None),
        "minFilter": filter(minify, mipmap),
        "wrapS": wrap_s,
        "wrapT": wrap_t,
    })
}
