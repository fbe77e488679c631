//! Images, decoded in parallel, and their samplers.

use rayon::prelude::*;

use super::{Result, Source, container, lookup, schema, within};
use crate::loading::in_order;
use crate::{Filter, Handle, Image, Sampling, Slot, Texture, Wrap};

pub(super) struct Textures<'a> {
    source: &'a Source<'a>,
    /// `None` for what is unused or could not be read.
    images: Vec<Option<Handle<Image>>>,
}

impl<'a> Textures<'a> {
    pub fn decode(source: &'a Source) -> Result<Self> {
        let document = source.document;
        let mut used = vec![false; document.images.len()];
        for image in document.textures.iter().filter_map(image_of) {
            used.get_mut(image).into_iter().for_each(|used| *used = true);
        }
        source.loading.expect_work(used.len() as u64);
        let decode = |(index, image): (usize, _)| {
            let decoded = used[index].then(|| within("images", index, decode_image(source, image)));
            source.loading.advance(1);
            decoded.transpose().or_else(|fault| {
                source.warn(format!("{}; a plain one stands in", fault.tolerate()?));
                Ok(None)
            })
        };
        Ok(Self { source, images: in_order(document.images.par_iter().enumerate().map(decode))? })
    }

    pub fn get(&self, index: usize, slot: Slot) -> Result<Texture> {
        let document = self.source.document;
        let texture = lookup(&document.textures, index, "textures")?;
        let image = match image_of(texture) {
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

/// An extension's image wins over the one that is there for readers without it.
fn image_of(texture: &schema::Texture) -> Option<usize> {
    let schema::TextureExtensions { basisu, webp } = &texture.extensions;
    basisu.source.or(webp.source).or(texture.source)
}

fn decode_image(source: &Source, image: &schema::Image) -> Result<Handle<Image>> {
    let (loading, decode) =
        (source.loading, |bytes: &[u8]| Image::decode(bytes, None, source.loading));
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => decode(source.view(view)?).map(Handle::new),
        (None, Some(uri)) => match container::file(loading, uri)? {
            Some(path) => loading.read_image(&path),
            None => decode(&container::fetch(loading, uri)?).map(Handle::new),
        },
        (None, None) => Err("it has no data".into()),
    }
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
