//! Images, decoded in parallel, and their samplers.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Result, Source, container, lookup, schema};
use crate::{Filter, Handle, Image, Sampling, Slot, Texture, Wrap};

pub(super) struct Textures<'a> {
    source: &'a Source<'a>,
    /// `None` for what is unused or could not be read.
    images: Vec<Option<Handle<Image>>>,
}

impl<'a> Textures<'a> {
    pub fn decode(source: &'a Source) -> Self {
        let document = source.document;
        let mut used = vec![false; document.images.len()];
        for image in document.textures.iter().filter_map(|texture| texture.source) {
            used.get_mut(image).into_iter().for_each(|used| *used = true);
        }
        let decode = |(index, image): (usize, _)| {
            let decoded = used[index].then(|| decode_image(source, image))?;
            let warn =
                |cause| source.warn(format!("images[{index}]: {cause}; a plain one stands in"));
            decoded.map(Handle::new).map_err(warn).ok()
        };
        Self { source, images: document.images.par_iter().enumerate().map(decode).collect() }
    }

    pub fn get(&self, index: usize, slot: Slot) -> Result<Texture> {
        let document = self.source.document;
        let texture = lookup(&document.textures, index, "textures")?;
        let image = match texture.source {
            Some(image) => lookup(&self.images, image, "images")?.clone(),
            None => {
                self.source.warn(format!("textures[{index}] has no image; a plain one stands in"));
                None
            }
        };
        let fallback = || Image::from_fn([1, 1], |_, _| slot.fallback()).into();
        let sampler =
            texture.sampler.map(|i| lookup(&document.samplers, i, "samplers")).transpose()?;
        Ok(Texture {
            sampling: sampler.map(sampling).unwrap_or_default(),
            ..Texture::new(image.unwrap_or_else(fallback))
        })
    }
}

fn decode_image(source: &Source, image: &schema::Image) -> Result<Image> {
    let bytes = match (image.buffer_view, &image.uri) {
        (Some(view), _) => Cow::Borrowed(source.view(view)?),
        (None, Some(uri)) => Cow::Owned(container::fetch(source.folder, uri)?),
        (None, None) => return Err("it has no data".into()),
    };
    let file = image.uri.as_ref().and_then(|uri| container::local_path(source.folder, uri));
    Image::decode(&bytes).map_err(|cause| match file {
        Some(path) => format!("cannot decode {path:?}: {cause}"),
        None => format!("cannot decode it: {cause}"),
    })
}

/// The numbers are OpenGL's constants.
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
