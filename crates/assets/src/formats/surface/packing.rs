//! Packs the separate maps of other formats' materials into the channels that glTF's material has.

use std::collections::HashMap;

use glam::Vec4;
use parking_lot::Mutex;

use super::channels::{self, Channel};
use crate::loading::{LoadContext, Result};
use crate::{AssetId, Handle, Image, Texture};

/// One channel of a texture, as `scale * value + bias`.
#[derive(Clone, Debug)]
pub(crate) struct ScalarMap {
    pub texture: Texture,
    /// `r`, `g`, `b`, or `m` for alpha. `None` is the luminance.
    pub letter: Option<u8>,
    pub scale: f32,
    pub bias: f32,
}

impl ScalarMap {
    pub fn new(texture: Texture, letter: Option<u8>) -> Self {
        Self { texture, letter, scale: 1.0, bias: 0.0 }
    }

    fn key(&self) -> ChannelKey {
        Some((self.texture.image.id(), self.letter, [self.scale, self.bias].map(f32::to_bits)))
    }
}

type ChannelKey = Option<(AssetId, Option<u8>, [u32; 2])>;

#[derive(PartialEq, Eq, Hash)]
enum Conversion {
    Packed([ChannelKey; 4]),
    Normals(AssetId),
}

/// Converts each combination of images once, within the budget.
pub(crate) struct TexturePacker<'a> {
    loading: &'a LoadContext<'a>,
    converted: Mutex<HashMap<Conversion, Handle<Image>>>,
}

impl<'a> TexturePacker<'a> {
    pub fn new(loading: &'a LoadContext<'a>) -> Self {
        Self { loading, converted: Mutex::default() }
    }

    /// A texture with these maps in red, green, blue and alpha, or `None` if there are none. A
    /// channel with no map may hold anything, so its factor must not depend on it, unless `fills`
    /// asks for 1 there.
    pub fn pack(&self, maps: [Option<&ScalarMap>; 4], fills: [bool; 4]) -> Result<Option<Texture>> {
        let Some(first) = maps.iter().flatten().next() else { return Ok(None) };
        let placement = |map: &ScalarMap| (map.texture.uv_set, map.texture.transform());
        if maps.iter().flatten().any(|map| placement(map) != placement(first)) {
            self.loading.warn(
                "two maps that become one texture lie differently, and both were laid as the first"
                    .into(),
            );
        }
        let is_in_place = |channel: usize| match maps[channel] {
            Some(map) => {
                map.texture.image == first.texture.image
                    && (map.letter, map.scale, map.bias) == (Some(b"rgbm"[channel]), 1.0, 0.0)
            }
            None => !fills[channel],
        };
        if (0..4).all(is_in_place) {
            return Ok(Some(first.texture.clone()));
        }
        let images = maps.map(|map| map.map(|map| map.texture.image.get()));
        let size = images.iter().flatten().map(|image| image.size()).max().unwrap_or([1; 2]);
        let key = Conversion::Packed(maps.map(|map| map.and_then(ScalarMap::key)));
        let image = self.converted(key, size, || {
            Image::from_fn(size, |x, y| {
                let codes = Vec4::from(std::array::from_fn(|i| match (maps[i], &images[i]) {
                    (Some(map), Some(image)) => {
                        let code = Channel { image, letter: map.letter }.under([x, y], size);
                        map.scale * f32::from(code) + 255.0 * map.bias
                    }
                    _ => 255.0,
                }));
                (codes + 0.5).to_array().map(|code| code as u8)
            })
        })?;
        Ok(Some(Texture { image, ..first.texture.clone() }))
    }

    /// The texture for [`Slot::MetallicRoughness`](crate::Slot::MetallicRoughness).
    pub fn metallic_roughness(
        &self,
        metallic: Option<&ScalarMap>,
        roughness: Option<&ScalarMap>,
    ) -> Result<Option<Texture>> {
        self.pack([None, roughness, metallic, None], [false, true, true, false])
    }

    /// A texture that has `map` in one channel, of which red is 0 and alpha 3.
    pub fn in_channel(&self, map: &ScalarMap, channel: usize) -> Result<Option<Texture>> {
        self.pack(std::array::from_fn(|i| (i == channel).then_some(map)), [false; 4])
    }

    /// The normal map for a bump map, which by its pixels holds either normals or heights.
    pub fn normals_of_bump(&self, texture: Texture) -> Result<Texture> {
        let source = texture.image.get();
        if channels::holds_normals(&source) {
            return Ok(texture);
        }
        let convert = || Channel { image: &source, letter: None }.as_normals();
        let key = Conversion::Normals(texture.image.id());
        Ok(Texture { image: self.converted(key, source.size(), convert)?, ..texture })
    }

    fn converted(
        &self,
        key: Conversion,
        [width, height]: [u32; 2],
        convert: impl FnOnce() -> Image,
    ) -> Result<Handle<Image>> {
        if let Some(image) = self.converted.lock().get(&key) {
            return Ok(image.clone());
        }
        self.loading.reserve_decompressed(width as usize * height as usize, 4, "pixels")?;
        let image = convert().into();
        Ok(self.converted.lock().entry(key).or_insert(image).clone())
    }
}
