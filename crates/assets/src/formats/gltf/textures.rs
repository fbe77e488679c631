//! Images, decoded in parallel, and their samplers.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::{GltfFile, Result, container, in_item, lookup, schema};
use crate::loading::collect_in_order;
use crate::repairs::udim;
use crate::{AssetId, Filter, Handle, Image, Model, Sampling, Slot, Texture, Wrap};

pub(super) struct Textures<'a> {
    source: &'a GltfFile<'a>,
    /// Each image, or `None` if it is unused or could not be read.
    images: Vec<Option<Handle<Image>>>,
    /// The plain images that were given out in place of unreadable ones.
    fallback_images: Mutex<BTreeSet<AssetId>>,
}

impl<'a> Textures<'a> {
    pub fn decode(source: &'a GltfFile) -> Result<Self> {
        let images = vec![None; source.document.images.len()];
        let mut textures = Self { source, images, fallback_images: Mutex::default() };
        let mut tried = BTreeSet::new();
        source.loading.add_work(textures.images.len() as u64);
        // A texture's next image is decoded only if the one before has failed.
        loop {
            let lacking = source
                .document
                .textures
                .iter()
                .filter(|texture| textures.image_of(texture).is_none());
            let next = lacking
                .filter_map(|texture| images_of(texture).find(|image| !tried.contains(image)));
            let next: Vec<_> = next.collect::<BTreeSet<_>>().into_iter().collect();
            if next.is_empty() {
                source.loading.advance(textures.images.len().saturating_sub(tried.len()) as u64);
                return Ok(textures);
            }
            let decoded = collect_in_order(next.par_iter().map(|&index| try_image(source, index)))?;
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
        let fallback_images = self.fallback_images.lock();
        let mut materials = model.primitives().map(|part| part.material.get());
        !fallback_images.is_empty()
            && materials.any(|material| {
                material
                    .textures
                    .values()
                    .any(|texture| fallback_images.contains(&texture.image.id()))
            })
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
            self.fallback_images.lock().insert(image.id());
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
fn try_image(source: &GltfFile, index: usize) -> Result<Option<Handle<Image>>> {
    let image = source.document.images.get(index);
    let decoded = image.map(|image| in_item("images", index, decode_image(source, image)));
    source.loading.advance(1);
    decoded.transpose().or_else(|error| {
        source.warn(format!(
            "{}; the texture's fallback or a plain one stands in",
            error.into_warning()?
        ));
        Ok(None)
    })
}

fn decode_image(source: &GltfFile, image: &schema::Image) -> Result<Handle<Image>> {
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
