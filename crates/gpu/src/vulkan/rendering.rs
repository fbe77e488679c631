//! The state that draws use: the pipeline, its buffers and its dynamic state.

use ash::vk;
use bytemuck::NoUninit;

use super::draws::DrawLimits;
use super::targets::Signature;
use super::{convert, fixed_function};
use crate::error::require;
use crate::{
    BufferSlice, CommandList, Compare, Cull, Dynamic, Error, GraphicsPipeline, MAX_VERTEX_BUFFERS,
    Queue, Result, Scratch, Targets, Winding,
};

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

/// The width of the indices in an index buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum IndexType {
    U16,
    U32,
}

/// A command list inside a render pass. The pass starts with nothing bound, and with one viewport
/// over its area.
#[doc(alias = "RenderPass")]
pub struct Rendering<'a> {
    pub(super) commands: &'a mut CommandList,
    pub(super) signature: Signature,
    size: [u32; 2],
    pub(super) pipeline: Option<GraphicsPipeline>,
    /// The bytes in each vertex buffer.
    pub(super) vertex_bytes: [Option<u64>; MAX_VERTEX_BUFFERS],
    pub(super) indices: Option<u64>,
    pub(super) parameter_bytes: u32,
    /// How many viewports have been given a value.
    viewports: u32,
    /// The counts that draws may reach before the bound state must be checked again.
    pub(super) draw_limits: Option<DrawLimits>,
}

impl CommandList {
    /// Draws to `targets`.
    pub fn render<T, E: From<Error>>(
        &mut self,
        targets: Targets,
        draw: impl FnOnce(&mut Rendering) -> Result<T, E>,
    ) -> Result<T, E> {
        self.require_queue(Queue::Graphics, "drawing")?;
        let (signature, size) = (targets.begin(self)?, targets.size);
        let mut rendering = Rendering {
            commands: self,
            signature,
            size,
            pipeline: None,
            vertex_bytes: [None; MAX_VERTEX_BUFFERS],
            indices: None,
            parameter_bytes: 0,
            viewports: 0,
            draw_limits: None,
        };
        rendering.commands.bind_table(GRAPHICS);
        rendering.fill_viewports(1);
        draw(&mut rendering)
    }
}

impl Rendering<'_> {
    /// Draws with `pipeline` from now on. Buffers, parameters and push constants stay bound.
    pub fn bind(&mut self, pipeline: &GraphicsPipeline) -> Result<()> {
        let (base, expected, found) = (&pipeline.0.base, &pipeline.0.signature, &self.signature);
        self.commands.check_owner(&base.context)?;
        require!(
            expected == found,
            "the pipeline \"{}\" is for {expected:?}, not {found:?}",
            base.name
        );
        // SAFETY: the pipeline is this device's.
        unsafe { self.commands.vk().cmd_bind_pipeline(self.commands.raw, GRAPHICS, base.raw) };
        self.pipeline = Some(pipeline.clone());
        self.draw_limits = None;
        self.fill_viewports(pipeline.0.viewports);

        let values = &pipeline.0.values;
        pipeline.0.dynamic.iter().try_for_each(|setting| match setting {
            Dynamic::CULL => self.set_cull(values.cull, values.winding),
            Dynamic::DEPTH_TEST => self.set_depth_test(values.depth_compare, values.depth_write),
            Dynamic::DEPTH_BIAS => {
                let [constant, slope] = values.depth_bias.map(f32::from_bits);
                self.set_depth_bias(constant, slope)
            }
            Dynamic::STENCIL_REFERENCE => {
                self.set_stencil_reference(values.stencil.map_or(0, |[front, _]| front.reference))
            }
            Dynamic::BLEND_CONSTANT => {
                self.set_blend_constant(values.blend_constant.map(f32::from_bits))
            }
            _ => self.set_line_width(f32::from_bits(values.line_width)),
        })
    }

    /// Copies `bytes` to the shaders' uniform block.
    #[doc(alias = "uniforms")]
    pub fn parameters(&mut self, bytes: &[u8]) -> Result<()> {
        self.commands.bind_parameters(GRAPHICS, bytes)?;
        self.note_parameters(bytes.len() as u32);
        Ok(())
    }

    /// Reads the shaders' uniform block from a buffer, at an offset that is a multiple of 256.
    pub fn uniform_buffer<'b>(&mut self, buffer: impl Into<BufferSlice<'b>>) -> Result<()> {
        let bytes = self.commands.bind_uniform_buffer(GRAPHICS, buffer.into())?;
        self.note_parameters(bytes);
        Ok(())
    }

    /// As [`CommandList::push_constants`].
    #[inline]
    pub fn push_constants<T: NoUninit>(&mut self, value: &T) -> Result<()> {
        self.commands.push_constants(value)
    }

    /// As [`CommandList::scratch`].
    pub fn scratch<T: NoUninit>(&mut self, values: &[T]) -> Result<Scratch> {
        self.commands.scratch(values)
    }

    /// Sets the vertex buffer that the pipeline's builder added as number `slot`, from 0.
    pub fn vertex_buffer<'b>(
        &mut self,
        slot: u32,
        buffer: impl Into<BufferSlice<'b>>,
    ) -> Result<()> {
        let slice = buffer.into();
        let raw = self.commands.use_buffer_words(slice, 0)?;
        require!((slot as usize) < MAX_VERTEX_BUFFERS, "there is no vertex buffer {slot}");
        require!(slice.size > 0, "the vertex buffer is empty");
        // SAFETY: the slot exists, and the offset lies inside the buffer.
        unsafe {
            self.commands.vk().cmd_bind_vertex_buffers(
                self.commands.raw,
                slot,
                &[raw],
                &[slice.offset],
            )
        };
        self.vertex_bytes[slot as usize] = Some(slice.size);
        self.draw_limits = None;
        Ok(())
    }

    /// Sets the index buffer.
    pub fn index_buffer<'b>(
        &mut self,
        buffer: impl Into<BufferSlice<'b>>,
        ty: IndexType,
    ) -> Result<()> {
        let slice = buffer.into();
        let (ty, size) = match ty {
            IndexType::U16 => (vk::IndexType::UINT16, 2),
            IndexType::U32 => (vk::IndexType::UINT32, 4),
        };
        let raw = self.commands.use_buffer(slice, size)?;
        require!(
            slice.offset.is_multiple_of(size),
            "indices must start at a multiple of {size} bytes"
        );
        // SAFETY: the offset is aligned, and lies inside the buffer.
        unsafe {
            self.commands.vk().cmd_bind_index_buffer(self.commands.raw, raw, slice.offset, ty)
        };
        self.indices = Some(slice.size / size);
        self.draw_limits = None;
        Ok(())
    }

    /// Maps clip space to `size` pixels from `origin`, for viewport number `index`.
    pub fn set_viewport(&mut self, index: u32, origin: [f32; 2], size: [f32; 2]) -> Result<()> {
        self.check_viewport(index)?;
        let limits = &self.commands.context().limits;
        let [least, most] = limits.viewport_bounds_range;
        let fits = |i: usize| {
            (size[i] > 0.0 && size[i] <= limits.max_viewport_dimensions[i] as f32)
                && (origin[i] >= least && origin[i] + size[i] <= most)
        };
        require!(fits(0) && fits(1), "a viewport of {size:?} at {origin:?} is out of range");
        let ([x, y], [width, height]) = (origin, size);
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        // SAFETY: the index and the rectangle are within the limits.
        unsafe { self.commands.vk().cmd_set_viewport(self.commands.raw, index, &[viewport]) };
        Ok(())
    }

    /// Sets the scissor rectangle of viewport number `index` to `size` pixels from `origin`.
    pub fn set_scissor(&mut self, index: u32, origin: [u32; 2], size: [u32; 2]) -> Result<()> {
        self.check_viewport(index)?;
        // Drawing outside the rendering's area would write outside the attachments.
        let start = [0, 1].map(|i| origin[i].min(self.size[i]));
        let extent = convert::extent([0, 1].map(|i| size[i].min(self.size[i] - start[i])));
        let scissor =
            vk::Rect2D { offset: vk::Offset2D { x: start[0] as i32, y: start[1] as i32 }, extent };
        // SAFETY: the index and the rectangle are within the limits.
        unsafe { self.commands.vk().cmd_set_scissor(self.commands.raw, index, &[scissor]) };
        Ok(())
    }

    /// Sets the culled faces and the front face. The pipeline needs [`Dynamic::CULL`].
    pub fn set_cull(&mut self, cull: Cull, front_face: Winding) -> Result<()> {
        let (vk, raw) = self.for_dynamic(Dynamic::CULL)?;
        // SAFETY: the bound pipeline leaves these open.
        unsafe {
            vk.cmd_set_cull_mode(raw, fixed_function::cull(cull));
            vk.cmd_set_front_face(raw, fixed_function::winding(front_face));
        }
        Ok(())
    }

    /// Sets the depth comparison and depth writes. The pipeline needs [`Dynamic::DEPTH_TEST`].
    pub fn set_depth_test(&mut self, compare: Compare, write: bool) -> Result<()> {
        let (vk, raw) = self.for_dynamic(Dynamic::DEPTH_TEST)?;
        // SAFETY: the bound pipeline leaves these open.
        unsafe {
            vk.cmd_set_depth_compare_op(raw, convert::compare(compare));
            vk.cmd_set_depth_write_enable(raw, write);
        }
        Ok(())
    }

    /// Sets the depth bias. The pipeline needs [`Dynamic::DEPTH_BIAS`].
    pub fn set_depth_bias(&mut self, constant: f32, slope: f32) -> Result<()> {
        let (vk, raw) = self.for_dynamic(Dynamic::DEPTH_BIAS)?;
        // SAFETY: the bound pipeline leaves this open.
        unsafe { vk.cmd_set_depth_bias(raw, constant, 0.0, slope) };
        Ok(())
    }

    /// Sets the stencil reference of both faces. The pipeline needs [`Dynamic::STENCIL_REFERENCE`].
    pub fn set_stencil_reference(&mut self, reference: u8) -> Result<()> {
        let (vk, raw) = self.for_dynamic(Dynamic::STENCIL_REFERENCE)?;
        // SAFETY: the bound pipeline leaves this open.
        unsafe {
            vk.cmd_set_stencil_reference(
                raw,
                vk::StencilFaceFlags::FRONT_AND_BACK,
                reference.into(),
            )
        };
        Ok(())
    }

    /// Sets the blend constant. The pipeline needs [`Dynamic::BLEND_CONSTANT`].
    pub fn set_blend_constant(&mut self, color: [f32; 4]) -> Result<()> {
        let (vk, raw) = self.for_dynamic(Dynamic::BLEND_CONSTANT)?;
        // SAFETY: the bound pipeline leaves this open.
        unsafe { vk.cmd_set_blend_constants(raw, &color) };
        Ok(())
    }

    /// Sets the width of lines, in pixels. The pipeline needs [`Dynamic::LINE_WIDTH`].
    pub fn set_line_width(&mut self, width: f32) -> Result<()> {
        let (vk, raw) = self.for_dynamic(Dynamic::LINE_WIDTH)?;
        // SAFETY: the bound pipeline leaves this open, which needs wide lines.
        unsafe { vk.cmd_set_line_width(raw, width) };
        Ok(())
    }

    fn for_dynamic(&self, setting: Dynamic) -> Result<(&ash::Device, vk::CommandBuffer)> {
        let is_open = self.pipeline.as_ref().is_some_and(|p| p.0.dynamic.contains(setting));
        require!(is_open, "first bind a pipeline that was built with {setting:?}");
        Ok((self.commands.vk(), self.commands.raw))
    }

    fn check_viewport(&self, index: u32) -> Result<()> {
        require!(index < self.viewports, "first bind a pipeline that has a viewport {index}");
        Ok(())
    }

    /// Sets each of the first `count` viewports that has no value yet to the whole area.
    fn fill_viewports(&mut self, count: u32) {
        let [width, height] = self.size.map(|side| side as f32);
        let viewport = [vk::Viewport::default().width(width).height(height).max_depth(1.0)];
        let (vk, raw, area) =
            (self.commands.vk(), self.commands.raw, [convert::extent(self.size).into()]);
        for index in self.viewports..count {
            // SAFETY: a pipeline's count and a rendering's size are within the limits.
            unsafe {
                vk.cmd_set_viewport(raw, index, &viewport);
                vk.cmd_set_scissor(raw, index, &area);
            }
        }
        self.viewports = self.viewports.max(count);
    }

    fn note_parameters(&mut self, bytes: u32) {
        if bytes < self.parameter_bytes {
            self.draw_limits = None;
        }
        self.parameter_bytes = bytes;
    }
}

impl Drop for Rendering<'_> {
    fn drop(&mut self) {
        // SAFETY: ends the rendering that made this value.
        unsafe { self.commands.vk().cmd_end_rendering(self.commands.raw) };
    }
}
