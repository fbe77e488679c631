//! Images and samplers, each on the GPU once however many materials use it.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pyrolith_assets::internal::{DeepTexels, ImageExt};
use pyrolith_assets::{self as assets, AssetId, Handle, Sampling, Texture, WeakHandle};
use pyrolith_gpu::{
    AdapterKind, Device, Feature, Filter, Format, Image, ImageDesc, ImageUsage, Result, Sampler,
    SamplerDesc, Uploader, Wrap,
};
use rustc_hash::FxHashMap;

use super::streaming::Uploads;
use crate::shaders::{FEATURE_SHADER_ANISOTROPY, FEATURE_TEXTURES, SAMPLER_IS_SMOOTH, TextureUse};

const ANISOTROPY: u32 = 16;

/// An image asset, and whether it is read as sRGB.
pub(super) type ImageKey = (AssetId, bool);

pub(crate) struct ResidentImage {
    source: WeakHandle<assets::Image>,
    version: u64,
    image: Image,
    last_used: AtomicU64,
}

impl ResidentImage {
    pub fn is_stale(&self) -> bool {
        self.source.upgrade().is_some_and(|source| source.version() != self.version)
    }

    pub fn mark_used(&self, frame: u64) {
        self.last_used.fetch_max(frame, Ordering::Relaxed);
    }

    fn bytes(&self) -> u64 {
        with_mip_chain(self.image.desc().bytes())
    }
}

#[derive(Default)]
pub(super) struct Textures {
    /// Each material that uses an image holds it too.
    images: FxHashMap<ImageKey, Arc<ResidentImage>>,
    /// The images that no material held when [`find_unused`](Self::find_unused) last looked.
    unused: Vec<ImageKey>,
    samplers: FxHashMap<Sampling, Sampler>,
    bytes: u64,
}

impl Textures {
    /// Uploads the texture's image unless it is resident. `None` while the image streams in.
    pub fn fetch(
        &mut self,
        uploads: &mut Uploads,
        texture: &Texture,
        srgb: bool,
    ) -> Result<Option<(TextureUse, Arc<ResidentImage>)>> {
        let Some(image) = self.fetch_image(uploads, &texture.image, srgb)? else { return Ok(None) };
        image.mark_used(uploads.frame);
        let device = uploads.device;
        let sampler = match self.samplers.entry(texture.sampling) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Sampler::new(device, &sampler_desc(device, texture.sampling))?)
            }
        };
        let smooth = if is_smooth(texture.sampling) { SAMPLER_IS_SMOOTH } else { 0 };
        let texture_use = TextureUse {
            uv_matrix: texture.transform().matrix2.to_cols_array(),
            uv_offset: texture.transform().translation.into(),
            image: image.image.sampled_index().unwrap_or(0),
            sampler_and_set: sampler.index() | smooth | texture.uv_set.min(0xFFFF) << 16,
        };
        Ok(Some((texture_use, image)))
    }

    fn fetch_image(
        &mut self,
        uploads: &mut Uploads,
        source: &Handle<assets::Image>,
        srgb: bool,
    ) -> Result<Option<Arc<ResidentImage>>> {
        let key = (source.id(), srgb);
        let streamed = match self.images.get(&key) {
            Some(known) if !known.is_stale() => return Ok(Some(known.clone())),
            Some(_) => None,
            None => {
                let owned = source.clone();
                let job = move |device: &Device, uploader: &mut Uploader| {
                    upload_image(device, uploader, &owned, srgb)
                };
                let Some(image) = uploads.fetch(key, rgba_bytes(source) as usize, job)? else {
                    return Ok(None);
                };
                Some(image)
            }
        };
        let image = Arc::new(match streamed {
            Some(image) if !image.is_stale() => image,
            // An edit does not wait, or a video would lag.
            _ => upload_image(uploads.device, uploads.uploader, source, srgb)?,
        });
        self.remove(key);
        self.bytes += image.bytes();
        self.images.insert(key, image.clone());
        Ok(Some(image))
    }

    /// Marks an image as used in `frame`, or estimates the memory that uploading it will take.
    pub fn missing_bytes(&self, source: &Handle<assets::Image>, srgb: bool, frame: u64) -> u64 {
        let Some(image) = self.images.get(&(source.id(), srgb)) else {
            return with_mip_chain(rgba_bytes(source));
        };
        image.mark_used(frame);
        0
    }

    /// Lists the images that no material holds. It must follow any change to the materials.
    pub fn find_unused(&mut self) {
        let unused = self.images.iter().filter(|(_, image)| Arc::strong_count(image) == 1);
        self.unused.clear();
        self.unused.extend(unused.map(|(&key, _)| key));
    }

    /// The frame of last use, and the key, of each image that no material holds.
    pub fn unused(&self) -> impl Iterator<Item = (u64, ImageKey)> {
        let last_used = |key| Some(self.images.get(key)?.last_used.load(Ordering::Relaxed));
        self.unused.iter().filter_map(move |key| Some((last_used(key)?, *key)))
    }

    /// Frees the images that have no handle left.
    pub fn collect_garbage(&mut self) {
        let mut unused = std::mem::take(&mut self.unused);
        unused.retain(|key| {
            let is_alive =
                self.images.get(key).is_some_and(|image| image.source.handle_count() > 0);
            if !is_alive {
                self.remove(*key);
            }
            is_alive
        });
        self.unused = unused;
    }

    pub fn remove(&mut self, key: ImageKey) {
        if let Some(image) = self.images.remove(&key) {
            self.bytes -= image.bytes();
        }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

fn rgba_bytes(source: &Handle<assets::Image>) -> u64 {
    ImageDesc::new(source.get().size(), Format::Rgba8Unorm).bytes()
}

/// The smaller levels add a third to the first.
fn with_mip_chain(first_level_bytes: u64) -> u64 {
    first_level_bytes + first_level_bytes / 3
}

fn upload_image(
    device: &Device,
    uploader: &mut Uploader,
    source: &Handle<assets::Image>,
    srgb: bool,
) -> Result<ResidentImage> {
    let (version, mut texels) = (source.version(), source.get());
    let ([width, height], limit) = (texels.size(), device.adapter().max_image_size);
    if width.max(height) > limit {
        tracing::warn!(
            "a texture of {width}x{height} was shrunk to the adapter's limit of {limit}"
        );
        texels = Arc::new(texels.shrunk_to(limit));
    }
    let is_compressed =
        !texels.bc7_levels().is_empty() && device.adapter().supports(Feature::BcTextures);
    let format = match texels.deep_texels() {
        _ if is_compressed && srgb => Format::Bc7Srgb,
        _ if is_compressed => Format::Bc7Unorm,
        Some(DeepTexels::Float(_)) => Format::Rgba16Float,
        // Eight bits of sRGB hold all that shows of a colour.
        _ if srgb => Format::Rgba8Srgb,
        Some(_) if has_mip_maps(device, Format::Rgba16Unorm) => Format::Rgba16Unorm,
        _ => Format::Rgba8Unorm,
    };
    let usage = ImageUsage::SAMPLED | ImageUsage::COPY;
    let desc = ImageDesc::new(texels.size(), format).with_usage(usage).with_mip_chain();
    let image = Image::new(device, "texture", desc)?;
    if is_compressed {
        uploader.write_levels(&image, texels.bc7_levels())?;
    } else if format.block_bytes() == 8
        && let Some(deep) = texels.deep_texels()
    {
        uploader.write_image(&image, bytemuck::cast_slice(&deep.to_words()))?;
    } else {
        uploader.write_image(&image, texels.pixels().as_flattened())?;
    }
    Ok(ResidentImage { source: source.downgrade(), version, image, last_used: AtomicU64::new(0) })
}

fn has_mip_maps(device: &Device, format: Format) -> bool {
    let support = device.adapter().format(format);
    support.filters && support.blits_from && support.blits_to
}

/// The features that a shader needs in order to sample textures on this device.
pub(crate) fn features(device: &Device) -> u32 {
    FEATURE_TEXTURES | if has_sampler_anisotropy(device) { 0 } else { FEATURE_SHADER_ANISOTROPY }
}

/// Lavapipe's anisotropic filter gives noise in compute shaders, where neighbouring threads are
/// not neighbouring pixels, although it is given the gradients.
fn has_sampler_anisotropy(device: &Device) -> bool {
    let adapter = device.adapter();
    adapter.supports(Feature::AnisotropicFiltering) && adapter.kind != AdapterKind::Software
}

/// Anisotropic filtering would spoil a texture that is meant to be blocky.
fn is_smooth(sampling: Sampling) -> bool {
    sampling.magnify == assets::Filter::Linear && sampling.mipmap == Some(assets::Filter::Linear)
}

fn sampler_desc(device: &Device, sampling: Sampling) -> SamplerDesc {
    let filter = |filter| match filter {
        assets::Filter::Nearest => Filter::Nearest,
        _ => Filter::Linear,
    };
    let mut desc = SamplerDesc::default();
    desc.magnify = filter(sampling.magnify);
    desc.minify = filter(sampling.minify);
    desc.mipmap = sampling.mipmap.map(filter);
    desc.wrap = sampling.wrap.map(|wrap| match wrap {
        assets::Wrap::Mirror => Wrap::Mirror,
        assets::Wrap::Clamp => Wrap::Clamp,
        _ => Wrap::Repeat,
    });
    if is_smooth(sampling) && has_sampler_anisotropy(device) {
        desc.anisotropy = ANISOTROPY;
    }
    desc
}
