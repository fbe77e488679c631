//! Images, decoded in parallel, and their samplers.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Result, Source, container, lookup, schema, within};
use crate::loading::in_order;
use crate::repairs::udim;
use crate::{AssetId, Filter, Handle, Image, Model, Sampling, Slot, Texture, Wrap};

pub(super) struct Textures<'a> {
    source: &'a Source<'a>,
    /// Each image, or `None` if it is unused or could not be read.
    images: Vec<Option<Handle<Image>>>,
    /// The plain images that were given out in place of unreadable ones.
    stand_ins: Mutex<BTreeSet<AssetId>>,
}

impl<'a> Textures<'a> {
    pub fn decode(source: &'a Source) -> Result<Self> {
        let images = vec![None; source.document.images.len()];
        let mut textures = Self { source, images, stand_ins: Mutex::default() };
        let mut tried = BTreeSet::new();
        source.loading.expect_work(textures.images.len() as u64);
        // A texture's next image is decoded only if the one before has failed.
        loop {
            let lacking =
                source.document.textures.iter().filter(|own| textures.image_of(own).is_none());
            let next =
                lacking.filter_map(|own| images_of(own).find(|image| !tried.contains(image)));
            let next: Vec<_> = next.collect::<BTreeSet<_>>().into_iter().collect();
            if next.is_empty() {
                source.loading.advance(textures.images.len().saturating_sub(tried.len()) as u64);
                return Ok(textures);
            }
            let decoded = in_order(next.par_iter().map(|&index| try_image(source, index)))?;
            for (&index, image) in next.iter().zip(decoded).filter(|(_, image)| image.is_some()) {
                textures.images[index] = image;
            }
            tried.extend(next);
        }
    }

    /// The name that each placeholder for a set of UDIM tiles stands for.
    pub fn udim_patterns(&self) -> BTreeMap<AssetId, String> {
        let pattern = |(image, json): (&Option<Handle<Image>>, &schema::Image)| {
            Some((image.as_ref()?.id(), container::udim_pattern(json.uri.as_ref()?)?))
        };
        self.images.iter().zip(&self.source.document.images).filter_map(pattern).collect()
    }

    /// Whether a plain image stands in for one that `model` shows.
    pub fn are_missing_from(&self, model: &Model) -> bool {
        let stand_ins = self.stand_ins.lock();
        let mut materials = model.primitives().map(|part| part.material.get());
        !stand_ins.is_empty()
            && materials
                .any(|own| own.textures.values().any(|own| stand_ins.contains(&own.image.id())))
    }

    fn image_of(&self, texture: &schema::Texture) -> Option<&Handle<Image>> {
        images_of(texture).find_map(|index| self.images.get(index)?.as_ref())
    }

    pub fn get(&self, index: usize, slot: Slot) -> Result<Texture> {
        let document = self.source.document;
        let texture = lookup(&document.textures, index, "textures")?;
        match images_of(texture).next() {
            Some(image) => _ = lookup(&self.images, image, "images")?,
            None => {
                self.source.warn(format!("textures[{index}] has no image; a plain one stands in"))
            }
        }
        let fallback = || {
            let image = Handle::new(slot.fallback());
            self.stand_ins.lock().insert(image.id());
            image
        };
        let sampler =
            texture.sampler.map(|i| lookup(&document.samplers, i, "samplers")).transpose()?;
        Ok(Texture {
            sampling: sampler.map(sampling).unwrap_or_default(),
            ..Texture::new(self.image_of(texture).cloned().unwrap_or_else(fallback))
        })
    }
}

/// A texture's images in order of preference: those of extensions come before the fallback.
fn images_of(texture: &schema::Texture) -> impl Iterator<Item = usize> {
    let schema::TextureExtensions { basisu, webp } = &texture.extensions;
    [basisu.source, webp.source, texture.source].into_iter().flatten()
}

/// Decodes an image, or warns and gives `None`. An index that is out of range is an error only once
/// a material uses it.
fn try_image(source: &Source, index: usize) -> Result<Option<Handle<Image>>> {
    let image = source.document.images.get(index);
    let decoded = image.map(|image| within("images", index, decode_image(source, image)));
    source.loading.advance(1);
    decoded.transpose().or_else(|fault| {
        source.warn(format!(
            "{}; the texture's fallback or a plain one stands in",
            fault.tolerate()?
        ));
        Ok(None)
    })
}

fn decode_image(source: &Source, image: &schema::Image) -> Result<Handle<Image>> {
    let loading = source.loading;
    let decode = |bytes: &[u8]| Image::decode(bytes, None, source.loading);
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => decode(source.view(view)?).map(Handle::new),
        (None, Some(uri)) if container::udim_pattern(uri).is_some() => Ok(udim::placeholder()),
        (None, Some(uri)) => match container::file(loading, uri)? {
            Some(path) => loading.read_image(&path),
            None => decode(&container::fetch(loading, uri)?).map(Handle::new),
        },
        (None, None) => Err("it has no data".into()),
    }
}

/// Converts a sampler, whose numbers are OpenGL's constants.
fn sampling(sampler: &schema::Sampler) -> Sampling {
    use Filter::{Linear, Nearest};
    let (minify, mipmap) = match sampler.min_filter {
        Some(9728) => (Nearest, None),
        Some(9729) => (Linear, None),
        Some(9984) => (Nearest, Some(Nearest)),
        Some(9985) => (Linear, Some(Nearest)),
        Some(9986) => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    let wrap = [sampler.wrap_s, sampler.wrap_t].map(|wrap| match wrap {
        Some(33071) => Wrap::Clamp,
        Some(33648) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    let magnify = if sampler.mag_filter == Some(9728) { Nearest } else { Linear };
    Sampling { magnify, minify, mipmap, wrap }
}
