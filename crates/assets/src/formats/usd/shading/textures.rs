//! Reads each image once, and converts its texels where glTF's material needs other ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::{Affine2, Vec2, Vec4};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::network::Map;
use crate::formats::usd::files::{Asset, Files};
use crate::loading::{Result, collect_in_order};
use crate::{AssetId, Handle, Image, Texture, srgb};

/// A change to each channel of an image.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    /// The channel that goes into red, green and blue, unless those stay.
    pub channel: Option<usize>,
    pub decodes: bool,
    pub scale: Vec4,
    pub bias: Vec4,
    pub encodes: bool,
}

impl Conversion {
    pub const NONE: Self =
        Self { channel: None, decodes: false, scale: Vec4::ONE, bias: Vec4::ZERO, encodes: false };

    fn key(&self) -> ConversionKey {
        (
            self.channel,
            [self.decodes, self.encodes],
            [self.scale, self.bias].map(|v| v.to_array().map(f32::to_bits)),
        )
    }

    fn changes_nothing(&self) -> bool {
        (self.channel, self.decodes, self.scale, self.bias)
            == (None, self.encodes, Vec4::ONE, Vec4::ZERO)
    }

    fn apply(&self, image: &Image) -> Image {
        let sources = [0, 1, 2].map(|own| self.channel.unwrap_or(own));
        let tables: [[u8; 256]; 4] = std::array::from_fn(|channel| {
            let source = sources.get(channel).copied().unwrap_or(3);
            std::array::from_fn(|code| {
                let value = code as f32 / 255.0;
                let value = if self.decodes && source < 3 { srgb::decode(value) } else { value };
                let value = (self.scale[channel] * value + self.bias[channel]).clamp(0.0, 1.0);
                (255.0 * if self.encodes && channel < 3 { srgb::encode(value) } else { value })
                    .round() as u8
            })
        });
        Image::from_fn(image.size(), |x, y| {
            let texel = image.pixel(x, y);
            std::array::from_fn(|i| tables[i][usize::from(texel[*sources.get(i).unwrap_or(&3)])])
        })
    }
}

type ConversionKey = (Option<usize>, [bool; 2], [[u32; 4]; 2]);

pub(super) struct Images<'a> {
    files: &'a Files<'a>,
    /// A file that cannot be read has none.
    read: Mutex<BTreeMap<Asset, Option<Handle<Image>>>>,
    converted: Mutex<HashMap<(AssetId, ConversionKey), Handle<Image>>>,
    translucent: Mutex<HashMap<AssetId, bool>>,
}

impl<'a> Images<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        Self {
            files,
            read: Mutex::default(),
            converted: Mutex::default(),
            translucent: Mutex::default(),
        }
    }

    /// Finds all files, which raises the budget, and then decodes them in parallel.
    pub fn read(&self, assets: BTreeSet<Asset>) -> Result<()> {
        let loading = self.files.loading;
        let mut names = BTreeMap::<_, (_, Vec<Asset>)>::new();
        for asset in assets.into_iter().filter(|asset| !self.read.lock().contains_key(asset)) {
            match self.files.find(&asset) {
                Ok(path) => {
                    let real = path.canonicalize().unwrap_or(path.clone());
                    names.entry(real).or_insert((path, Vec::new())).1.push(asset);
                }
                Err(error) => loading.leave_out_texture(error)?,
            }
        }
        let images =
            names.into_par_iter().map(|(_, (path, assets))| match loading.read_image(&path) {
                Ok(image) => Ok((assets, Some(image))),
                Err(error) => loading.leave_out_texture(error).map(|()| (assets, None)),
            });
        for (assets, image) in collect_in_order(images)? {
            self.read.lock().extend(assets.into_iter().map(|asset| (asset, image.clone())));
        }
        Ok(())
    }

    pub fn get(&self, asset: &Asset) -> Option<Handle<Image>> {
        self.read.lock().get(asset)?.clone()
    }

    pub fn count(&self) -> usize {
        BTreeSet::from_iter(self.read.lock().values().flatten().map(Handle::id)).len()
    }

    /// Whether any texel's alpha is below 1.
    pub fn is_translucent(&self, image: &Handle<Image>) -> bool {
        let scan = || image.get().pixels().iter().any(|texel| texel[3] < 255);
        *self.translucent.lock().entry(image.id()).or_insert_with(scan)
    }

    pub fn convert(&self, texture: Texture, conversion: Conversion) -> Result<Texture> {
        if conversion.changes_nothing() {
            return Ok(texture);
        }
        let (key, source) = ((texture.image.id(), conversion.key()), texture.image.get());
        if let Some(image) = self.converted.lock().get(&key) {
            return Ok(Texture { image: image.clone(), ..texture });
        }
        let [width, height] = source.size().map(|side| side as usize);
        self.files.loading.reserve_decompressed(width * height, 4, "pixels")?;
        let image = conversion.apply(&source).into();
        Ok(Texture { image: self.converted.lock().entry(key).or_insert(image).clone(), ..texture })
    }
}

impl Map {
    /// Lays an image as the map says, in coordinates that run down the image.
    pub fn texture(&self, image: Handle<Image>, uv_set: u32) -> Texture {
        let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        let mut texture = Texture { uv_set, ..Texture::new(image) };
        texture.sampling.wrap = self.wrap;
        let transform = flip * self.placement.transform * flip;
        if transform.is_finite() {
            let along = transform.x_axis.normalize_or(Vec2::X);
            texture.rotation = 0.0 - along.to_angle();
            texture.scale = Vec2::new(transform.x_axis.length(), along.perp_dot(transform.y_axis));
            texture.offset = transform.translation;
        }
        texture
    }
}
