//! Copies, fills, blits, resolves and mip generation.
//!
//! An image is read in [`Layout::CopySource`] and written in [`Layout::CopyDestination`].

use ash::vk;

use super::convert;
use super::region::CheckedRegion;
use crate::error::{require, require_support};
use crate::{
    Access, BufferSlice, CommandList, Filter, Image, ImageShape, Layout, Queue, Region, Result,
    Transition,
};

const SOURCE: vk::ImageLayout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
const DESTINATION: vk::ImageLayout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;

impl CommandList {
    /// Sets each 32-bit word to `word`.
    pub fn fill_buffer<'a>(&mut self, buffer: impl Into<BufferSlice<'a>>, word: u32) -> Result<()> {
        let slice = buffer.into();
        let raw = self.use_buffer_words(slice, slice.size)?;
        if slice.size > 0 {
            // SAFETY: the range was checked.
            unsafe { self.vk().cmd_fill_buffer(self.raw, raw, slice.offset, slice.size, word) };
        }
        Ok(())
    }

    /// Writes a little data, which travels in the list itself, to the start of `buffer`.
    pub fn update_buffer<'a>(
        &mut self,
        buffer: impl Into<BufferSlice<'a>>,
        bytes: &[u8],
    ) -> Result<()> {
        const LIMIT: usize = 65_536;
        let slice = buffer.into();
        let raw = self.use_buffer_words(slice, bytes.len() as u64)?;
        for (offset, piece) in (slice.offset..).step_by(LIMIT).zip(bytes.chunks(LIMIT)) {
            // SAFETY: the range was checked, and the piece is within Vulkan's limit.
            unsafe { self.vk().cmd_update_buffer(self.raw, raw, offset, piece) };
        }
        Ok(())
    }

    /// Copies all of `source` to the start of `destination`.
    pub fn copy_buffer<'a>(
        &mut self,
        source: impl Into<BufferSlice<'a>>,
        destination: impl Into<BufferSlice<'a>>,
    ) -> Result<()> {
        let (source, destination) = (source.into(), destination.into());
        let (src_offset, dst_offset, size) = (source.offset, destination.offset, source.size);
        let (from, to) = (self.use_buffer(source, size)?, self.use_buffer(destination, size)?);
        require!(from != to || src_offset.abs_diff(dst_offset) >= size, "a copy overlaps itself");
        let region = vk::BufferCopy { src_offset, dst_offset, size };
        if size > 0 {
            // SAFETY: the ranges were checked.
            unsafe { self.vk().cmd_copy_buffer(self.raw, from, to, &[region]) };
        }
        Ok(())
    }

    /// Copies tightly packed texels into an image in [`Layout::CopyDestination`].
    pub fn copy_buffer_to_image<'a>(
        &mut self,
        source: impl Into<BufferSlice<'a>>,
        destination: impl Into<Region<'a>>,
    ) -> Result<()> {
        let (buffer, image, copy) = self.packed_copy(source.into(), destination.into())?;
        // SAFETY: the region was checked against both resources.
        unsafe {
            self.vk().cmd_copy_buffer_to_image(self.raw, buffer, image, DESTINATION, &[copy])
        };
        Ok(())
    }

    /// Copies texels, tightly packed, from an image in [`Layout::CopySource`].
    pub fn copy_image_to_buffer<'a>(
        &mut self,
        source: impl Into<Region<'a>>,
        destination: impl Into<BufferSlice<'a>>,
    ) -> Result<()> {
        let (buffer, image, copy) = self.packed_copy(destination.into(), source.into())?;
        // SAFETY: the region was checked against both resources.
        unsafe { self.vk().cmd_copy_image_to_buffer(self.raw, image, SOURCE, buffer, &[copy]) };
        Ok(())
    }

    /// Copies between regions of the same size and format, from [`Layout::CopySource`] to
    /// [`Layout::CopyDestination`].
    pub fn copy_image<'a>(
        &mut self,
        source: impl Into<Region<'a>>,
        destination: impl Into<Region<'a>>,
    ) -> Result<()> {
        let (source, destination) = (source.into(), destination.into());
        let [from, to] = self.check_same_size_and_format(source, destination)?;
        let samples = [source, destination].map(|region| region.image.desc().samples);
        require!(
            samples[0] == samples[1],
            "a copy cannot change the sample count. Resolve instead"
        );
        if samples[0] > 1 {
            self.require_queue(Queue::Graphics, "copying samples")?;
        }
        let copy = [vk::ImageCopy {
            src_subresource: from.layers,
            src_offset: from.corners[0],
            dst_subresource: to.layers,
            dst_offset: to.corners[0],
            extent: from.extent,
        }];
        // SAFETY: the regions were checked against their images and each other.
        unsafe { self.vk().cmd_copy_image(self.raw, from.raw, SOURCE, to.raw, DESTINATION, &copy) };
        Ok(())
    }

    /// As [`copy_image`](Self::copy_image), but averages the samples of a multisampled colour image.
    pub fn resolve_image<'a>(
        &mut self,
        source: impl Into<Region<'a>>,
        destination: impl Into<Region<'a>>,
    ) -> Result<()> {
        self.require_queue(Queue::Graphics, "resolving")?;
        let (source, destination) = (source.into(), destination.into());
        let [from, to] = self.check_same_size_and_format(source, destination)?;
        let (many, one) = (source.image.desc(), destination.image.desc());
        require!(
            many.samples > 1 && one.samples == 1 && !many.format.is_depth(),
            "resolving takes a multisampled colour image to a plain one"
        );
        let region = [vk::ImageResolve {
            src_subresource: from.layers,
            src_offset: from.corners[0],
            dst_subresource: to.layers,
            dst_offset: to.corners[0],
            extent: from.extent,
        }];
        // SAFETY: the regions were checked against their images and each other.
        unsafe {
            self.vk().cmd_resolve_image(self.raw, from.raw, SOURCE, to.raw, DESTINATION, &region)
        };
        Ok(())
    }

    /// As [`copy_image`](Self::copy_image), but scales and converts the format.
    pub fn blit_image<'a>(
        &mut self,
        source: impl Into<Region<'a>>,
        destination: impl Into<Region<'a>>,
        filter: Filter,
    ) -> Result<()> {
        self.require_queue(Queue::Graphics, "blitting")?;
        let (source, destination) = (source.into(), destination.into());
        let [from, to] = self.check_disjoint(source, destination)?;
        let (a, b) = (source.image.desc(), destination.image.desc());
        require!(a.samples == 1 && b.samples == 1, "a multisampled image cannot be blitted");
        let is_exact = [a, b].iter().any(|d| d.format.is_depth() || d.format.is_integer());
        let same_kind = if a.format.is_depth() {
            a.format == b.format
        } else {
            a.format.texel() == b.format.texel()
        };
        require!(
            !is_exact || (same_kind && filter == Filter::Nearest),
            "depth and integers are blitted only to their like, with the nearest filter"
        );
        let [reads, writes] = [a, b].map(|desc| self.context().adapter.format(desc.format));
        require_support!(
            reads.blits_from && writes.blits_to && (reads.filters || filter == Filter::Nearest),
            "blit {:?} to {:?} with the {filter:?} filter",
            a.format,
            b.format
        );
        let blit = [vk::ImageBlit {
            src_subresource: from.layers,
            src_offsets: from.corners,
            dst_subresource: to.layers,
            dst_offsets: to.corners,
        }];
        let filter = convert::filter(filter);
        // SAFETY: the regions and the formats were checked.
        unsafe {
            self.vk().cmd_blit_image(self.raw, from.raw, SOURCE, to.raw, DESTINATION, &blit, filter)
        };
        Ok(())
    }

    /// Sets every texel of an image in [`Layout::CopyDestination`] to `value`. An integer format gets
    /// its bits. Depth is the first, clamped to the range from 0 to 1, and stencil is 0.
    pub fn clear_image(&mut self, image: &Image, value: [f32; 4]) -> Result<()> {
        let (raw, format) = (image.level(0).check(self)?.raw, image.desc().format);
        require!(format.block_side() == 1, "a compressed image cannot be cleared");
        let queue = if format.is_depth() { Queue::Graphics } else { Queue::Compute };
        self.require_queue(queue, "clearing this image")?;
        let levels = [image.0.levels(0..image.desc().levels)];
        let color = vk::ClearColorValue { float32: value };
        let depth = if value[0] > 0.0 { value[0].min(1.0) } else { 0.0 };
        let depth = vk::ClearDepthStencilValue { depth, stencil: 0 };
        let vk = self.vk();
        // SAFETY: the image allows transfers, and the command matches its aspect.
        unsafe {
            if format.is_depth() {
                vk.cmd_clear_depth_stencil_image(self.raw, raw, DESTINATION, &depth, &levels);
            } else {
                vk.cmd_clear_color_image(self.raw, raw, DESTINATION, &color, &levels);
            }
        }
        Ok(())
    }

    /// Filters each level from the one above, in linear light. Takes the image from
    /// [`Layout::CopyDestination`] to its [shader layout](crate::ImageDesc::shader_layout).
    pub fn generate_mips(&mut self, image: &Image) -> Result<()> {
        let readable = Transition::new(image, Layout::CopyDestination, Layout::CopySource);
        for level in 0..image.desc().levels {
            if level > 0 {
                self.blit_image(image.level(level - 1), image.level(level), Filter::Linear)?;
            }
            let written = [readable.clone().of_level(level)];
            self.barrier(Access::COPY_WRITE, Access::COPY_READ, &written)?;
        }
        let usable = Transition::new(image, Layout::CopySource, image.desc().shader_layout());
        self.barrier(Access::COPY_READ, Access::ANY, &[usable])
    }

    fn packed_copy(
        &self,
        slice: BufferSlice,
        region: Region,
    ) -> Result<(vk::Buffer, vk::Image, vk::BufferImageCopy)> {
        let (checked, desc) = (region.check(self)?, region.image.desc());
        require!(desc.samples == 1, "a multisampled image must be resolved before it is copied");
        let alignment = desc.format.block_bytes().max(4);
        require!(
            slice.offset.is_multiple_of(alignment),
            "texels must start at a multiple of {alignment} bytes"
        );
        if desc.format.is_depth() {
            self.require_queue(Queue::Graphics, "copying depth")?;
        }
        let copy = vk::BufferImageCopy::default()
            .buffer_offset(slice.offset)
            .image_subresource(checked.layers.aspect_mask(region.image.0.main_aspect()))
            .image_offset(checked.corners[0])
            .image_extent(checked.extent);
        Ok((self.use_buffer(slice, desc.packed_bytes(region.extent))?, checked.raw, copy))
    }

    fn check_disjoint(&self, source: Region, destination: Region) -> Result<[CheckedRegion; 2]> {
        let [from, to] = [source.check(self)?, destination.check(self)?];
        require!(
            !source.shares_layout_with(&destination),
            "a copy cannot stay within one level and layer of an image. Go by way of another"
        );
        let dimensions = |region: Region| match region.image.desc().shape {
            ImageShape::Line => 1,
            ImageShape::Volume(_) => 3,
            _ => 2,
        };
        require!(
            dimensions(source) == dimensions(destination),
            "the images differ in their dimensions. Go by way of a buffer"
        );
        require!(
            from.layers.layer_count == to.layers.layer_count,
            "the regions differ in their layers"
        );
        Ok([from, to])
    }

    fn check_same_size_and_format(
        &self,
        source: Region,
        destination: Region,
    ) -> Result<[CheckedRegion; 2]> {
        let [a, b] =
            [source, destination].map(|region| (region.extent, region.image.desc().format));
        require!(a == b, "{a:?} cannot be copied to {b:?}. Blit instead");
        self.check_disjoint(source, destination)
    }
}
