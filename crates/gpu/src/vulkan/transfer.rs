//! Copies, fills and mip generation.

use std::ops::Range;

use ash::vk;

use super::convert;
use crate::error::require;
use crate::{Access, Buffer, CommandList, Image, ImageUsage, Layout, Result, Transition};

const SOURCE: vk::ImageLayout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
const DESTINATION: vk::ImageLayout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;

impl CommandList {
    /// Sets each 32-bit word of the first `size` bytes to `word`.
    pub fn fill_buffer(&mut self, buffer: &Buffer, size: u64, word: u32) -> Result<()> {
        let buffer = self.words(buffer, 0, size)?;
        if size > 0 {
            // SAFETY: the range was checked.
            unsafe { self.vk().cmd_fill_buffer(self.raw, buffer, 0, size, word) };
        }
        Ok(())
    }

    /// Writes a little data, which travels in the list itself, to the start of a buffer.
    pub fn update_buffer(&mut self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        const LIMIT: usize = 65_536;
        let buffer = self.words(buffer, 0, bytes.len() as u64)?;
        for (index, piece) in bytes.chunks(LIMIT).enumerate() {
            // SAFETY: the range was checked, and the piece is within Vulkan's limit.
            unsafe { self.vk().cmd_update_buffer(self.raw, buffer, (index * LIMIT) as u64, piece) };
        }
        Ok(())
    }

    /// Copies `size` bytes between two buffers.
    pub fn copy_buffer(
        &mut self,
        source: &Buffer,
        source_offset: u64,
        destination: &Buffer,
        destination_offset: u64,
        size: u64,
    ) -> Result<()> {
        let from = self.bytes(source, source_offset, size)?;
        let to = self.bytes(destination, destination_offset, size)?;
        require!(
            from != to || source_offset.abs_diff(destination_offset) >= size,
            "a copy overlaps itself"
        );
        let region =
            vk::BufferCopy { src_offset: source_offset, dst_offset: destination_offset, size };
        if size > 0 {
            // SAFETY: the ranges were checked.
            unsafe { self.vk().cmd_copy_buffer(self.raw, from, to, &[region]) };
        }
        Ok(())
    }

    /// Copies tightly packed `rows` into a level of an image in [`Layout::CopyDestination`].
    pub fn copy_buffer_to_image(
        &mut self,
        source: &Buffer,
        offset: u64,
        image: &Image,
        level: u32,
        rows: Range<u32>,
    ) -> Result<()> {
        let (buffer, region) = self.image_region(source, offset, image, level, rows)?;
        // SAFETY: the region was checked against both resources.
        unsafe {
            self.vk().cmd_copy_buffer_to_image(
                self.raw,
                buffer,
                image.0.raw,
                DESTINATION,
                &[region],
            );
        }
        Ok(())
    }

    /// Copies the first level of an image in [`Layout::CopySource`], tightly packed.
    pub fn copy_image_to_buffer(&mut self, image: &Image, destination: &Buffer) -> Result<()> {
        let (buffer, region) =
            self.image_region(destination, 0, image, 0, 0..image.desc().size[1])?;
        // SAFETY: the region was checked against both resources.
        unsafe {
            self.vk().cmd_copy_image_to_buffer(self.raw, image.0.raw, SOURCE, buffer, &[region])
        };
        Ok(())
    }

    /// Sets every channel of an image in [`Layout::CopyDestination`] to `value`. An integer
    /// format gets the bits of `value`, and depth is clamped to the range from 0 to 1.
    pub fn clear_image(&mut self, image: &Image, value: f32) -> Result<()> {
        let raw = self.copyable(image)?;
        require!(image.desc().format.block_side() == 1, "a compressed image cannot be cleared");
        let levels = [image.0.levels(0..image.desc().levels)];
        let color = vk::ClearColorValue { float32: [value; 4] };
        let depth = vk::ClearDepthStencilValue { depth: value.clamp(0.0, 1.0), stencil: 0 };
        // SAFETY: the image allows transfers, and the command matches its aspect.
        unsafe {
            if image.desc().format.is_depth() {
                self.vk().cmd_clear_depth_stencil_image(
                    self.raw,
                    raw,
                    DESTINATION,
                    &depth,
                    &levels,
                );
            } else {
                self.vk().cmd_clear_color_image(self.raw, raw, DESTINATION, &color, &levels);
            }
        }
        Ok(())
    }

    /// Filters each level from the one above, in linear light. Takes the image from
    /// [`Layout::CopyDestination`] to its [shader layout](crate::ImageDesc::shader_layout).
    pub fn generate_mips(&mut self, image: &Image) -> Result<()> {
        let (raw, desc) = (self.copyable(image)?, image.desc());
        let (context, format) = (self.context(), convert::format(desc.format));
        // SAFETY: a query.
        let support = unsafe {
            context.raw.instance.raw.get_physical_device_format_properties(context.physical, format)
        };
        use vk::FormatFeatureFlags as Can;
        let needed = Can::BLIT_SRC | Can::BLIT_DST | Can::SAMPLED_IMAGE_FILTER_LINEAR;
        let can_filter =
            support.optimal_tiling_features.contains(needed) && !desc.format.is_depth();
        require!(desc.levels == 1 || can_filter, "the adapter cannot filter {:?}", desc.format);
        let corners = |level| {
            let [x, y] = desc.level_size(level).map(|side| side as i32);
            [vk::Offset3D::default(), vk::Offset3D { x, y, z: 1 }]
        };
        let readable = Transition::new(image, Layout::CopyDestination, Layout::CopySource);
        for level in 0..desc.levels {
            if level > 0 {
                let blit = [vk::ImageBlit {
                    src_subresource: image.0.level(level - 1),
                    src_offsets: corners(level - 1),
                    dst_subresource: image.0.level(level),
                    dst_offsets: corners(level),
                }];
                let filter = vk::Filter::LINEAR;
                // SAFETY: both levels exist, and are in the layouts named.
                unsafe {
                    self.vk().cmd_blit_image(
                        self.raw,
                        raw,
                        SOURCE,
                        raw,
                        DESTINATION,
                        &blit,
                        filter,
                    );
                }
            }
            self.barrier(
                Access::COPY_WRITE,
                Access::COPY_READ,
                &[readable.clone().of_level(level)],
            )?;
        }
        let usable = Transition::new(image, Layout::CopySource, desc.shader_layout());
        self.barrier(Access::COPY_READ, Access::COMPUTE_READ | Access::GRAPHICS_READ, &[usable])
    }

    fn copyable(&self, image: &Image) -> Result<vk::Image> {
        self.check_owner(&image.0.context)?;
        require!(image.desc().usage.contains(ImageUsage::COPY), "the image lacks the copy usage");
        Ok(image.0.raw)
    }

    fn image_region(
        &self,
        buffer: &Buffer,
        offset: u64,
        image: &Image,
        level: u32,
        rows: Range<u32>,
    ) -> Result<(vk::Buffer, vk::BufferImageCopy)> {
        self.copyable(image)?;
        let (desc, side) = (image.desc(), image.desc().format.block_side());
        require!(level < desc.levels, "level {level} is not among {}", desc.levels);
        let [width, height] = desc.level_size(level);
        require!(!rows.is_empty() && rows.end <= height, "rows {rows:?} are not among {height}");
        require!(
            offset.is_multiple_of(desc.format.block_bytes())
                && rows.start.is_multiple_of(side)
                && (rows.end.is_multiple_of(side) || rows.end == height),
            "the offset and the rows must be whole blocks"
        );
        let count = rows.end - rows.start;
        let region = vk::BufferImageCopy::default()
            .buffer_offset(offset)
            .image_subresource(image.0.level(level))
            .image_offset(vk::Offset3D { x: 0, y: rows.start as i32, z: 0 })
            .image_extent(convert::extent([width, count]).into());
        Ok((self.bytes(buffer, offset, desc.rows_bytes(level, count))?, region))
    }
}
