//! Drawing to attachments.

use ash::vk;

use super::convert;
use crate::error::require;
use crate::{
    Buffer, CommandList, Format, GraphicsPipeline, Image, ImageUsage, Layout, Load, Result,
};

/// An image to draw to, in [`Layout::Attachment`].
#[derive(Clone, Copy)]
pub struct Attachment<'a> {
    image: &'a Image,
    load: Load,
}

impl<'a> Attachment<'a> {
    /// Draws to `image`, starting from what `load` says.
    pub fn new(image: &'a Image, load: Load) -> Self {
        Self { image, load }
    }

    fn info(&self) -> vk::RenderingAttachmentInfo<'static> {
        vk::RenderingAttachmentInfo::default()
            .image_view(self.image.0.views[0])
            .image_layout(convert::layout(Layout::Attachment))
            .store_op(vk::AttachmentStoreOp::STORE)
            .load_op(match self.load {
                Load::Keep => vk::AttachmentLoadOp::LOAD,
                Load::Clear => vk::AttachmentLoadOp::CLEAR,
                Load::Discard => vk::AttachmentLoadOp::DONT_CARE,
            })
    }
}

/// A command list while it draws.
pub struct Rendering<'a> {
    commands: &'a mut CommandList,
    formats: [Option<Format>; 2],
}

impl CommandList {
    /// Draws over the first `size` pixels of the attachments, of which there need be none.
    pub fn render(
        &mut self,
        size: [u32; 2],
        color: Option<Attachment>,
        depth: Option<Attachment>,
        draw: impl FnOnce(&mut Rendering) -> Result<()>,
    ) -> Result<()> {
        let limits = &self.context().limits;
        let fits =
            |room: [u32; 2]| (1..=room[0]).contains(&size[0]) && (1..=room[1]).contains(&size[1]);
        require!(
            fits([limits.max_framebuffer_width, limits.max_framebuffer_height]),
            "the adapter cannot draw {size:?} pixels"
        );
        for (attachment, is_depth) in [(color, false), (depth, true)] {
            let Some(Attachment { image, .. }) = attachment else { continue };
            self.check_owner(&image.0.context)?;
            let desc = image.desc();
            require!(
                desc.usage.contains(ImageUsage::ATTACHMENT)
                    && desc.format.is_depth() == is_depth
                    && desc.levels == 1
                    && fits(desc.size),
                "{desc:?} cannot be this attachment of {size:?} pixels"
            );
        }

        let area = vk::Rect2D::from(convert::extent(size));
        let (color_info, depth_info) = (color.map(|a| a.info()), depth.map(|a| a.info()));
        let mut info = vk::RenderingInfo::default()
            .render_area(area)
            .layer_count(1)
            .color_attachments(color_info.as_slice());
        if let Some(depth_info) = &depth_info {
            info = info.depth_attachment(depth_info);
        }
        let viewport =
            vk::Viewport::default().width(size[0] as f32).height(size[1] as f32).max_depth(1.0);
        // SAFETY: the attachments were checked, and `Rendering` allows only draws until it ends.
        unsafe {
            self.vk().cmd_begin_rendering(self.raw, &info);
            self.vk().cmd_set_viewport(self.raw, 0, &[viewport]);
            self.vk().cmd_set_scissor(self.raw, 0, &[area]);
        }
        let formats = [color, depth].map(|attachment| attachment.map(|a| a.image.desc().format));
        draw(&mut Rendering { commands: self, formats })
    }
}

impl Rendering<'_> {
    /// Draws `vertices` vertices, with `parameters` as the shaders' uniform block.
    pub fn draw(
        &mut self,
        pipeline: &GraphicsPipeline,
        parameters: &[u8],
        vertices: u32,
    ) -> Result<()> {
        self.bind(pipeline, parameters)?;
        // SAFETY: a pipeline that fits the attachments is bound.
        unsafe { self.commands.vk().cmd_draw(self.commands.raw, vertices, 1, 0, 0) };
        Ok(())
    }

    /// Draws what four `u32` at `offset` in `arguments` say: the vertex and instance counts, then
    /// the first vertex, then 0.
    pub fn draw_indirect(
        &mut self,
        pipeline: &GraphicsPipeline,
        parameters: &[u8],
        arguments: &Buffer,
        offset: u64,
    ) -> Result<()> {
        let arguments = self.commands.words(arguments, offset, 16)?;
        self.bind(pipeline, parameters)?;
        // SAFETY: a fitting pipeline is bound, and the arguments lie inside the buffer.
        unsafe {
            self.commands.vk().cmd_draw_indirect(self.commands.raw, arguments, offset, 1, 16)
        };
        Ok(())
    }

    fn bind(&mut self, pipeline: &GraphicsPipeline, parameters: &[u8]) -> Result<()> {
        let (expected, found) = ([pipeline.1.color, pipeline.1.depth], self.formats);
        require!(expected == found, "a pipeline for {expected:?} cannot draw to {found:?}");
        self.commands.bind(vk::PipelineBindPoint::GRAPHICS, &pipeline.0, parameters)
    }
}

impl Drop for Rendering<'_> {
    fn drop(&mut self) {
        // SAFETY: ends the rendering that made this value.
        unsafe { self.commands.vk().cmd_end_rendering(self.commands.raw) };
    }
}
