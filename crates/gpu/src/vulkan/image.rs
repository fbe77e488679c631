//! Images, with their views and bindless slots.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;
use gpu_allocator::vulkan::Allocation;

use super::bindless::Table;
use super::context::Context;
use super::convert::{self, During};
use crate::error::require;
use crate::{Device, ImageDesc, ImageUsage, Result};

/// A 2D image or a cube map on the GPU. Clones share the same memory.
#[derive(Clone)]
pub struct Image(pub(super) Arc<OwnedImage>);

pub(super) struct OwnedImage {
    pub context: Arc<Context>,
    pub raw: vk::Image,
    desc: ImageDesc,
    /// A view of all levels, then for a storage image one of each.
    pub views: Vec<vk::ImageView>,
    sampled_slot: Option<u32>,
    storage_slots: Vec<u32>,
    allocation: Allocation,
    /// The swapchain that `raw` belongs to, if it is not ours to destroy.
    owner: Option<Arc<dyn Any + Send + Sync>>,
}

impl Image {
    /// An image with undefined contents, in [`Layout::Undefined`](crate::Layout::Undefined).
    pub fn new(device: &Device, name: &str, desc: ImageDesc) -> Result<Self> {
        let context = &device.context;
        let ([width, height], limit) = (desc.size, context.adapter.max_image_size);
        require!(
            desc.size.iter().all(|side| (1..=limit).contains(side)),
            "the image \"{name}\" is {width}x{height}, and each side must be from 1 to {limit}"
        );
        require!(
            (1..=desc.with_mip_chain().levels).contains(&desc.levels) && !desc.usage.is_empty(),
            "the image \"{name}\" needs a usage, and a level count that fits its size"
        );
        let is_bound_only = (ImageUsage::SAMPLED | ImageUsage::STORAGE).contains(desc.usage);
        let fits_cube = width == height && width <= context.limits.max_image_dimension_cube;
        require!(
            !desc.is_cube || (is_bound_only && fits_cube),
            "the cube map \"{name}\" must be square, and only sampled or stored to"
        );
        let cube = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        let info = vk::ImageCreateInfo::default()
            .flags(if desc.is_cube { cube } else { Default::default() })
            .image_type(vk::ImageType::TYPE_2D)
            .format(convert::format(desc.format))
            .extent(convert::extent(desc.size).into())
            .mip_levels(desc.levels)
            .array_layers(desc.layers())
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage(&desc));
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
        require!(support.is_ok(), "the adapter cannot use {:?} for {:?}", desc.format, desc.usage);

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

    /// Its size, format and usage.
    pub fn desc(&self) -> &ImageDesc {
        &self.0.desc
    }

    /// Its index among the bindless table's sampled images, if it has that usage.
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
            views: Vec::new(),
            sampled_slot: None,
            storage_slots: Vec::new(),
            allocation: Allocation::default(),
            owner,
        }
    }

    /// Gives an image that has its memory the views and slots that its usage calls for.
    pub fn finish(mut self, name: &str) -> Result<Image> {
        self.context.name(self.raw, name);
        let ImageDesc { levels, usage, .. } = self.desc;
        if usage != ImageUsage::COPY {
            let whole = self.add_view(0..levels)?;
            if usage.contains(ImageUsage::SAMPLED) {
                self.sampled_slot =
                    Some(self.context.bindless.insert(Table::SampledImages, whole)?);
            }
        }
        if usage.contains(ImageUsage::STORAGE) {
            for level in 0..levels {
                let view = self.add_view(level..level + 1)?;
                self.storage_slots.push(self.context.bindless.insert(Table::StorageImages, view)?);
            }
        }
        Ok(Image(Arc::new(self)))
    }

    fn add_view(&mut self, levels: Range<u32>) -> Result<vk::DescriptorImageInfo> {
        use vk::ImageViewType as Type;
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(if self.desc.is_cube { Type::CUBE } else { Type::TYPE_2D })
            .format(convert::format(self.desc.format))
            .subresource_range(self.levels(levels));
        // SAFETY: the image has memory, these levels and a usage that allows views.
        let view = unsafe { self.context.raw.create_image_view(&info, None) }
            .during("create an image view")?;
        self.views.push(view);
        let layout = convert::layout(self.desc.shader_layout());
        Ok(vk::DescriptorImageInfo::default().image_view(view).image_layout(layout))
    }

    fn aspect(&self) -> vk::ImageAspectFlags {
        use vk::ImageAspectFlags as Aspect;
        if self.desc.format.is_depth() { Aspect::DEPTH } else { Aspect::COLOR }
    }

    pub fn levels(&self, levels: Range<u32>) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspect())
            .base_mip_level(levels.start)
            .level_count(levels.end - levels.start)
            .layer_count(self.desc.layers())
    }

    pub fn level(&self, level: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers::default()
            .aspect_mask(self.aspect())
            .mip_level(level)
            .layer_count(1)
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
        let (views, allocation) = (take(&mut self.views), take(&mut self.allocation));
        let (sampled, storage) = (self.sampled_slot, take(&mut self.storage_slots));
        let owned = self.owner.is_none().then_some(self.raw);
        self.context.defer(move |context| {
            sampled.into_iter().for_each(|i| context.bindless.release(Table::SampledImages, i));
            storage.into_iter().for_each(|i| context.bindless.release(Table::StorageImages, i));
            // SAFETY: deferred until no work uses them.
            unsafe {
                views.into_iter().for_each(|view| context.raw.destroy_image_view(view, None));
                owned.into_iter().for_each(|raw| context.raw.destroy_image(raw, None));
            }
            context.free(allocation);
        });
    }
}

fn usage(desc: &ImageDesc) -> vk::ImageUsageFlags {
    use vk::ImageUsageFlags as Vk;
    let attachment =
        if desc.format.is_depth() { Vk::DEPTH_STENCIL_ATTACHMENT } else { Vk::COLOR_ATTACHMENT };
    [
        (ImageUsage::SAMPLED, Vk::SAMPLED),
        (ImageUsage::STORAGE, Vk::STORAGE),
        (ImageUsage::ATTACHMENT, attachment),
        (ImageUsage::COPY, Vk::TRANSFER_SRC | Vk::TRANSFER_DST),
    ]
    .into_iter()
    .filter(|(ours, _)| desc.usage.contains(*ours))
    .fold(Vk::empty(), |all, (_, theirs)| all | theirs)
}
