//! Images, with their views and bindless slots.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::Allocation;
use parking_lot::Mutex;

use super::bindless::Table;
use super::context::Context;
use super::convert::{self, During};
use crate::error::{require, require_support};
use crate::{Device, Feature, Format, ImageDesc, ImageShape, ImageUsage, Result};

/// Texels on the GPU. Clones share the same memory.
#[derive(Clone)]
pub struct Image(pub(super) Arc<OwnedImage>);

pub(super) struct OwnedImage {
    pub context: Arc<Context>,
    pub raw: vk::Image,
    desc: ImageDesc,
    views: Mutex<Vec<(View, vk::ImageView)>>,
    sampled_slot: Option<u32>,
    storage_slots: Vec<u32>,
    allocation: Allocation,
    /// The swapchain that owns `raw` and destroys it, if the image is a swapchain's.
    pub owner: Option<Arc<dyn Any + Send + Sync>>,
    /// Whether a swapchain image is acquired. At any other time the driver may have freed it.
    pub is_acquired: AtomicBool,
}

#[derive(Clone, PartialEq)]
struct View {
    ty: vk::ImageViewType,
    aspects: vk::ImageAspectFlags,
    levels: Range<u32>,
    layers: Range<u32>,
}

impl Image {
    /// An image with undefined contents, in [`Layout::Undefined`](crate::Layout::Undefined).
    pub fn new(device: &Device, name: &str, desc: ImageDesc) -> Result<Self> {
        let context = &device.context;
        let info = checked_info(context, name, &desc)?;
        // SAFETY: the description was checked above.
        let raw = unsafe { context.raw.create_image(&info, None) }.during("create an image")?;
        let mut image = OwnedImage::new(context, raw, desc, None);
        // SAFETY: the allocation meets the image's requirements, and is freed after it.
        unsafe {
            let needs = context.raw.get_image_memory_requirements(raw);
            image.allocation = context.allocate(name, needs, MemoryLocation::GpuOnly, false)?;
            (context.raw.bind_image_memory(
                raw,
                image.allocation.memory(),
                image.allocation.offset(),
            ))
            .during("bind an image")?;
        }
        image.finish(name)
    }

    /// The image's size, format and usage.
    pub fn desc(&self) -> &ImageDesc {
        &self.0.desc
    }

    /// The image's index among the bindless table's sampled images, if it has that usage.
    pub fn sampled_index(&self) -> Option<u32> {
        self.0.sampled_slot
    }

    /// A mip level's index among the bindless table's storage images, if it has that usage.
    pub fn storage_index(&self, level: u32) -> Option<u32> {
        self.0.storage_slots.get(level as usize).copied()
    }
}

impl OwnedImage {
    pub fn new(
        context: &Arc<Context>,
        raw: vk::Image,
        desc: ImageDesc,
        owner: Option<Arc<dyn Any + Send + Sync>>,
    ) -> Self {
        Self {
            context: Arc::clone(context),
            raw,
            desc,
            views: Mutex::default(),
            sampled_slot: None,
            storage_slots: Vec::new(),
            allocation: Allocation::default(),
            owner,
            is_acquired: AtomicBool::new(false),
        }
    }

    /// Creates the views and bindless slots that the image's usage calls for. Memory must be bound.
    pub fn finish(mut self, name: &str) -> Result<Image> {
        self.context.name(self.raw, name);
        let ImageDesc { levels, usage, .. } = self.desc;
        if usage.contains(ImageUsage::SAMPLED) {
            self.sampled_slot = Some(self.bind(Table::SampledImages, 0..levels)?);
        }
        if usage.contains(ImageUsage::STORAGE) {
            for level in 0..levels {
                self.storage_slots.push(self.bind(Table::StorageImages, level..level + 1)?);
            }
        }
        Ok(Image(Arc::new(self)))
    }

    fn bind(&self, table: Table, levels: Range<u32>) -> Result<u32> {
        let ty = match self.desc.shape {
            ImageShape::Line => vk::ImageViewType::TYPE_1D,
            ImageShape::Plane => vk::ImageViewType::TYPE_2D,
            ImageShape::Array(_) => vk::ImageViewType::TYPE_2D_ARRAY,
            ImageShape::Volume(_) => vk::ImageViewType::TYPE_3D,
            ImageShape::Cube => vk::ImageViewType::CUBE,
            ImageShape::CubeArray(_) => vk::ImageViewType::CUBE_ARRAY,
        };
        let (aspects, layers) = (self.main_aspect(), 0..self.desc.layers());
        let descriptor = vk::DescriptorImageInfo::default()
            .image_view(self.view(View { ty, aspects, levels, layers })?)
            .image_layout(convert::layout(self.desc.shader_layout()));
        self.context.bindless.insert(table, descriptor)
    }

    /// A view for rendering. The image must have the level, the layers and an attachment usage.
    pub fn attachment_view(&self, level: u32, layers: Range<u32>) -> Result<vk::ImageView> {
        use vk::ImageViewType as Type;
        let ty = if layers.len() == 1 { Type::TYPE_2D } else { Type::TYPE_2D_ARRAY };
        self.view(View { ty, aspects: self.aspects(), levels: level..level + 1, layers })
    }

    fn view(&self, view: View) -> Result<vk::ImageView> {
        let mut views = self.views.lock();
        if let Some(&(_, raw)) = views.iter().find(|(known, _)| *known == view) {
            return Ok(raw);
        }
        let range = (self.levels(view.levels.clone()).aspect_mask(view.aspects))
            .base_array_layer(view.layers.start)
            .layer_count(view.layers.end - view.layers.start);
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(view.ty)
            .format(convert::format(self.desc.format))
            .subresource_range(range);
        // SAFETY: the image has memory, this range and a usage that allows views.
        let raw = unsafe { self.context.raw.create_image_view(&info, None) }
            .during("create an image view")?;
        views.push((view, raw));
        Ok(raw)
    }

    /// The colour or depth aspect, which is what shaders and buffer copies see.
    pub fn main_aspect(&self) -> vk::ImageAspectFlags {
        self.aspects() & !vk::ImageAspectFlags::STENCIL
    }

    pub fn aspects(&self) -> vk::ImageAspectFlags {
        use vk::ImageAspectFlags as Aspect;
        match self.desc.format {
            format if format.has_stencil() => Aspect::DEPTH | Aspect::STENCIL,
            format if format.is_depth() => Aspect::DEPTH,
            _ => Aspect::COLOR,
        }
    }

    pub fn levels(&self, levels: Range<u32>) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspects())
            .base_mip_level(levels.start)
            .level_count(levels.end - levels.start)
            .layer_count(self.desc.layers())
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Drop for OwnedImage {
    fn drop(&mut self) {
        use std::mem::take;
        let (views, allocation) = (take(self.views.get_mut()), take(&mut self.allocation));
        let (sampled, storage) = (self.sampled_slot, take(&mut self.storage_slots));
        let owned = self.owner.is_none().then_some(self.raw);
        self.context.defer(move |context| {
            sampled.into_iter().for_each(|i| context.bindless.release(Table::SampledImages, i));
            storage.into_iter().for_each(|i| context.bindless.release(Table::StorageImages, i));
            // SAFETY: deferred until no work uses them.
            unsafe {
                views.into_iter().for_each(|(_, view)| context.raw.destroy_image_view(view, None));
                owned.into_iter().for_each(|raw| context.raw.destroy_image(raw, None));
            }
            context.free(allocation);
        });
    }
}

fn checked_info(
    context: &Context,
    name: &str,
    desc: &ImageDesc,
) -> Result<vk::ImageCreateInfo<'static>> {
    let ImageDesc { size: [width, height], shape, format, levels, samples, .. } = *desc;
    let is_cube = matches!(shape, ImageShape::Cube | ImageShape::CubeArray(_));
    let is_empty = desc.size.contains(&0) || desc.layers() == 0 || shape == ImageShape::Volume(0);
    require!(!is_empty && !desc.usage.is_empty(), "the image \"{name}\" needs a size and a usage");
    require!(
        (1..=desc.with_mip_chain().levels).contains(&levels),
        "the image \"{name}\" cannot have {levels} levels at its size"
    );
    require!(!is_cube || width == height, "the cube map \"{name}\" must be square");
    require!(shape != ImageShape::Line || height == 1, "the 1D image \"{name}\" must be 1 high");
    require!(
        samples == 1
            || (levels == 1
                && samples.is_power_of_two()
                && !desc.usage.contains(ImageUsage::STORAGE)),
        "the multisampled image \"{name}\" needs a power of two, one level and no storage usage"
    );
    let features = [
        format.feature(),
        matches!(shape, ImageShape::CubeArray(_)).then_some(Feature::CubeArrays),
        desc.usage.contains(ImageUsage::SHADING_RATES).then_some(Feature::ShadingRateImages),
        desc.usage.contains(ImageUsage::DENSITY_MAP).then_some(Feature::DensityMaps),
    ];
    features.into_iter().flatten().try_for_each(|feature| context.require(feature))?;

    let info = vk::ImageCreateInfo::default()
        .flags(if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
        .image_type(match shape {
            ImageShape::Line => vk::ImageType::TYPE_1D,
            ImageShape::Volume(_) => vk::ImageType::TYPE_3D,
            _ => vk::ImageType::TYPE_2D,
        })
        .format(convert::format(format))
        .extent(vk::Extent3D { width, height, depth: desc.depth(0) })
        .mip_levels(levels)
        .array_layers(desc.layers())
        .samples(vk::SampleCountFlags::from_raw(samples))
        .usage(usage(desc.usage, format));
    // SAFETY: a query, which fails for combinations that the adapter lacks.
    let support = unsafe {
        context.raw.instance.raw.get_physical_device_image_format_properties(
            context.physical,
            info.format,
            info.image_type,
            info.tiling,
            info.usage,
            info.flags,
        )
    };
    let fits = |most: vk::ImageFormatProperties| {
        let vk::Extent3D { width: w, height: h, depth } = most.max_extent;
        (width <= w && height <= h && info.extent.depth <= depth)
            && (levels <= most.max_mip_levels && desc.layers() <= most.max_array_layers)
            && most.sample_counts.contains(info.samples)
    };
    require_support!(support.is_ok_and(fits), "make the image \"{name}\", {desc:?}");
    Ok(info)
}

pub(super) fn usage(usage: ImageUsage, format: Format) -> vk::ImageUsageFlags {
    use vk::ImageUsageFlags as Vk;
    let attachment =
        if format.is_depth() { Vk::DEPTH_STENCIL_ATTACHMENT } else { Vk::COLOR_ATTACHMENT };
    [
        (ImageUsage::SAMPLED, Vk::SAMPLED),
        (ImageUsage::STORAGE, Vk::STORAGE),
        (ImageUsage::ATTACHMENT, attachment),
        (ImageUsage::COPY, Vk::TRANSFER_SRC | Vk::TRANSFER_DST),
        (ImageUsage::SHADING_RATES, Vk::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR),
        (ImageUsage::DENSITY_MAP, Vk::FRAGMENT_DENSITY_MAP_EXT),
    ]
    .into_iter()
    .filter(|(ours, _)| usage.contains(*ours))
    .fold(Vk::empty(), |all, (_, theirs)| all | theirs)
}
