//! Images and samplers, each on the GPU once however many materials use it.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

use pyrolith_assets::internal::{DeepTexels, ImageExt};
use pyrolith_assets::{self as assets, AssetId, Handle, Sampling, Texture};
use pyrolith_gpu::{
    AdapterKind, Device, Feature, Filter, Format, Image, ImageDesc, ImageUsage, Result, Sampler,
    SamplerDesc, Uploader, Wrap,
};
use rustc_hash::FxHashMap;

use super::streaming::Uploads;
use crate::shaders::{FEATURE_SHADER_ANISOTROPY, FEATURE_TEXTURES, SAMPLER_IS_SMOOTH, TextureUse};

const ANISOTROPY: u32 = 16;

pub(super) struct MirroredImage {
    source: Handle<assets::Image>,
    version: u64,
    image: Image,
}

impl MirroredImage {
    pub fn is_stale(&self) -> bool {
        self.source.version() != self.version
    }
}

#[derive(Default)]
pub(super) struct Textures {
    /// By asset, and whether it is read as sRGB. Materials own the images.
    images: FxHashMap<(AssetId, bool), Weak<MirroredImage>>,
    /// Keeps images whose materials may be waiting for others.
    newcomers: Vec<Arc<MirroredImage>>,
    samplers: FxHashMap<Sampling, Sampler>,
}

impl Textures {
    /// `None` while the image is on its way.
    pub fn fetch(
        &mut self,
        uploads: &mut Uploads,
        texture: &Texture,
        srgb: bool,
    ) -> Result<Option<(TextureUse, Arc<MirroredImage>)>> {
        let (device, key, source) =
            (uploads.device, (texture.image.id(), srgb), texture.image.clone());
        let known = self.images.entry(key).or_default();
        let image = match known.upgrade() {
            Some(image) if !image.is_stale() => image,
            // One that is replaced does not wait, or a video would lag.
            Some(_) => upload_image(device, uploads.uploader, &source, srgb)?.into(),
            None => {
                let [width, height] = source.get().size().map(|side| side as usize);
                let send = move |device: &Device, uploader: &mut Uploader| {
                    upload_image(device, uploader, &source, srgb)
                };
                let Some(image) = uploads.fetch(key, 4 * width * height, send)? else {
                    return Ok(None);
                };
                if image.is_stale() {
                    uploads.streamer.ask_again();
                }
                self.newcomers.push_mut(Arc::new(image)).clone()
            }
        };
        *known = Arc::downgrade(&image);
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

    pub fn forget_unused(&mut self, is_streaming: bool) {
        self.newcomers.retain(|_| is_streaming);
        self.images.retain(|_, image| image.strong_count() > 0);
    }
}

fn upload_image(
    device: &Device,
    uploader: &mut Uploader,
    source: &Handle<assets::Image>,
    srgb: bool,
) -> Result<MirroredImage> {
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
    } else if let Some(deep) = texels.deep_texels().filter(|_| format.block_bytes() == 8) {
        uploader.write_image(&image, bytemuck::cast_slice(&deep.to_words()))?;
    } else {
        uploader.write_image(&image, texels.pixels().as_flattened())?;
    }
    Ok(MirroredImage { source: source.clone(), version, image })
}

fn has_mip_maps(device: &Device, format: Format) -> bool {
    let support = device.adapter().format(format);
    support.filters && support.blits_from && support.blits_to
}

/// What a shader needs in order to sample textures on this device.
pub(super) fn features(device: &Device) -> u32 {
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
