//! The images of a library's maps. Each is decoded once, and converted once for each use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::definition::MtlMaterial;
use super::maps::Map;
use crate::internal::ImageExt;
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::{AssetId, Handle, Image};

/// The kind of a conversion, and each image and channel that goes into it.
type ConversionKey = (String, Vec<(AssetId, Option<u8>)>);

pub(super) struct Textures<'a> {
    loading: &'a LoadContext<'a>,
    /// The images by their folder and their name as written.
    images: BTreeMap<(&'a Path, &'a str), Handle<Image>>,
    converted: Mutex<BTreeMap<ConversionKey, Handle<Image>>>,
}

impl<'a> Textures<'a> {
    pub fn read(
        loading: &'a LoadContext,
        definitions: impl Iterator<Item = &'a MtlMaterial>,
    ) -> Result<Self> {
        let mut names = BTreeMap::<PathBuf, Vec<_>>::new();
        let mut seen = BTreeSet::new();
        let maps = definitions.flat_map(|definition| definition.maps.values());
        for map in maps.filter(|map| !map.is_tiled()) {
            let name = (map.folder.as_path(), map.file.as_str());
            match seen.insert(name).then(|| loading.find(&map.folder, &map.spellings())) {
                Some(Ok(path)) => names.entry(path).or_default().push(name),
                Some(Err(error)) => loading.leave_out_texture(error)?,
                None => {}
            }
        }
        loading.add_work(names.len() as u64);
        let decoded = collect_in_order(names.into_par_iter().map(|(path, names)| {
            let image = loading.read_image(&path).map(without_unused_alpha);
            loading.advance(1);
            match image {
                Ok(image) => Ok(names.into_iter().map(|name| (name, image.clone())).collect()),
                Err(error) => loading.leave_out_texture(error).map(|()| Vec::new()),
            }
        }))?;
        Ok(Self {
            loading,
            images: decoded.into_iter().flatten().collect(),
            converted: Mutex::default(),
        })
    }

    pub fn get(&self, map: &Map) -> Option<Handle<Image>> {
        self.images.get(&(map.folder.as_path(), map.file.as_str())).cloned()
    }

    /// The cached result of `convert` for `maps`. Equal values of `kind` must mean the same
    /// conversion.
    pub fn converted(
        &self,
        kind: String,
        maps: &[&Map],
        convert: impl FnOnce() -> Image,
    ) -> Result<Handle<Image>> {
        let inputs = maps.iter().filter_map(|map| Some((self.get(map)?.id(), map.channel)));
        let key = (kind, inputs.collect());
        if let Some(image) = self.converted.lock().get(&key) {
            return Ok(image.clone());
        }
        let image = convert();
        let [width, height] = image.size().map(|side| side as usize);
        self.loading.reserve_decompressed(width * height, image.texel_bytes(), "pixels")?;
        Ok(self.converted.lock().entry(key).or_insert(image.into()).clone())
    }
}

/// Makes an image opaque if its alpha is all 0, as TGA and BMP writers with no alpha often leave
/// it.
fn without_unused_alpha(image: Handle<Image>) -> Handle<Image> {
    let pixels = image.get();
    if pixels.deep_texels().is_some() || pixels.pixels().iter().any(|pixel| pixel[3] != 0) {
        return image;
    }
    Handle::new(Image::from_fn(pixels.size(), |x, y| {
        let [r, g, b, _] = pixels.pixel(x, y);
        [r, g, b, 255]
    }))
}
