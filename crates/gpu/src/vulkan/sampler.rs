//! Samplers, each with a bindless slot.

use std::sync::Arc;

use ash::vk;

use super::bindless::Table;
use super::context::Context;
use super::convert::{self, During};
use crate::{Device, Feature, Filter, Result, SamplerDesc, Wrap};

/// A texture sampler.
pub struct Sampler {
    context: Arc<Context>,
    raw: vk::Sampler,
    slot: u32,
}

impl Sampler {
    /// Makes a sampler. Anisotropy is lowered to what the adapter supports.
    pub fn new(device: &Device, desc: &SamplerDesc) -> Result<Self> {
        let context = &device.context;
        let wrap = |wrap| match wrap {
            Wrap::Repeat => vk::SamplerAddressMode::REPEAT,
            Wrap::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Wrap::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Wrap::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        };
        let border = match desc.border {
            [0.0, 0.0, 0.0, 0.0] => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
            [0.0, 0.0, 0.0, 1.0] => vk::BorderColor::FLOAT_OPAQUE_BLACK,
            [1.0, 1.0, 1.0, 1.0] => vk::BorderColor::FLOAT_OPAQUE_WHITE,
            _ => vk::BorderColor::FLOAT_CUSTOM_EXT,
        };
        let (mipmap_mode, max_lod) = match desc.mipmap {
            Some(Filter::Linear) => (vk::SamplerMipmapMode::LINEAR, vk::LOD_CLAMP_NONE),
            Some(Filter::Nearest) => (vk::SamplerMipmapMode::NEAREST, vk::LOD_CLAMP_NONE),
            // The specification gives this way to use level 0 alone, while still telling
            // minification from magnification.
            None => (vk::SamplerMipmapMode::NEAREST, 0.25),
        };
        let anisotropic = context.adapter.supports(Feature::AnisotropicFiltering);
        let mut info = vk::SamplerCreateInfo::default()
            .mag_filter(convert::filter(desc.magnify))
            .min_filter(convert::filter(desc.minify))
            .mipmap_mode(mipmap_mode)
            .max_lod(max_lod)
            .address_mode_u(wrap(desc.wrap[0]))
            .address_mode_v(wrap(desc.wrap[1]))
            .address_mode_w(wrap(desc.wrap_depth))
            .border_color(border)
            .compare_enable(desc.compare.is_some())
            .compare_op(desc.compare.map(convert::compare).unwrap_or_default())
            .anisotropy_enable(anisotropic && desc.anisotropy > 1)
            .max_anisotropy((desc.anisotropy as f32).min(context.limits.max_sampler_anisotropy));
        let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default()
            .custom_border_color(vk::ClearColorValue { float32: desc.border });
        if border == vk::BorderColor::FLOAT_CUSTOM_EXT {
            context.require(Feature::CustomBorderColors)?;
            info = info.push_next(&mut custom);
        }
        // SAFETY: anisotropy and the border are within what the device enabled.
        let raw = unsafe { context.raw.create_sampler(&info, None) }.during("create a sampler")?;
        context.name(raw, &format!("{desc:?}"));
        let slot = (context.bindless)
            .insert(Table::Samplers, vk::DescriptorImageInfo::default().sampler(raw))
            // SAFETY: nothing has seen the sampler.
            .inspect_err(|_| unsafe { context.raw.destroy_sampler(raw, None) })?;
        Ok(Self { context: Arc::clone(context), raw, slot })
    }

    /// The sampler's index among the bindless table's samplers.
    pub fn index(&self) -> u32 {
        self.slot
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        let (raw, slot) = (self.raw, self.slot);
        self.context.defer(move |context| {
            context.bindless.release(Table::Samplers, slot);
            // SAFETY: deferred until no work uses it.
            unsafe { context.raw.destroy_sampler(raw, None) };
        });
    }
}
