//! The draw commands.
//!
//! The bound state is checked at the first draw after it changes. Later draws compare two numbers.

use std::ops::Range;

use ash::vk;
use bytemuck::{Pod, Zeroable};

use crate::error::{require, require_support};
use crate::{BufferSlice, Feature, MAX_WORKGROUPS, Rendering, Result};

/// The largest total of workgroups that every adapter with mesh shaders accepts.
const MAX_MESH_WORKGROUPS: u64 = 1 << 22;

/// One draw of [`Rendering::draw_indirect`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub struct DrawArguments {
    pub vertices: u32,
    pub instances: u32,
    pub first_vertex: u32,
    pub first_instance: u32,
}

/// One draw of [`Rendering::draw_indexed_indirect`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub struct DrawIndexedArguments {
    pub indices: u32,
    pub instances: u32,
    pub first_index: u32,
    pub vertex_offset: i32,
    pub first_instance: u32,
}

/// Where the GPU finds the arguments of draws. A `&Buffer` or a slice converts to a single draw.
#[derive(Clone, Copy, Debug)]
pub struct Indirect<'a> {
    arguments: BufferSlice<'a>,
    draws: u32,
    count: Option<BufferSlice<'a>>,
}

impl<'a> Indirect<'a> {
    /// Reads `draws` sets of arguments, tightly packed.
    pub fn new(arguments: impl Into<BufferSlice<'a>>, draws: u32) -> Self {
        Self { arguments: arguments.into(), draws, count: None }
    }

    /// Limits the number of draws to the `u32` at the start of `count`.
    #[must_use]
    pub fn counted_by(self, count: impl Into<BufferSlice<'a>>) -> Self {
        Self { count: Some(count.into()), ..self }
    }
}

impl<'a, T: Into<BufferSlice<'a>>> From<T> for Indirect<'a> {
    fn from(arguments: T) -> Self {
        Self::new(arguments, 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DrawKind {
    Vertices,
    Indices,
    Meshes,
}

/// The vertex, index and instance counts that the bound state allows for one kind of draw.
#[derive(Clone, Copy)]
pub(super) struct DrawLimits {
    kind: DrawKind,
    /// The number of vertices or indices.
    elements: u32,
    instances: u32,
}

impl Rendering<'_> {
    /// Draws `vertices` once for each of `instances`.
    #[inline]
    pub fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>) -> Result<()> {
        self.validate_draw(DrawKind::Vertices, vertices.end, &instances)?;
        let (vk, raw) = (self.commands.vk(), self.commands.raw);
        // SAFETY: the bound state is complete, and the ranges lie inside its buffers.
        unsafe {
            vk.cmd_draw(raw, length(&vertices), length(&instances), vertices.start, instances.start)
        };
        Ok(())
    }

    /// Draws the vertices that `indices` of the index buffer name, counting from `vertex_offset`.
    #[inline]
    pub fn draw_indexed(
        &mut self,
        indices: Range<u32>,
        vertex_offset: i32,
        instances: Range<u32>,
    ) -> Result<()> {
        self.validate_draw(DrawKind::Indices, indices.end, &instances)?;
        let (vk, raw, count) = (self.commands.vk(), self.commands.raw, length(&indices));
        // SAFETY: the bound state is complete, and the ranges lie inside its buffers.
        unsafe {
            vk.cmd_draw_indexed(
                raw,
                count,
                length(&instances),
                indices.start,
                vertex_offset,
                instances.start,
            )
        };
        Ok(())
    }

    /// Draws each range of `vertices`, in one command. Needs [`Feature::MultiDraw`].
    #[doc(alias = "multi_draw")]
    pub fn draw_many(&mut self, vertices: &[Range<u32>], instances: Range<u32>) -> Result<()> {
        self.validate_multi_draw(DrawKind::Vertices, vertices, &instances)?;
        let info = |range: &Range<u32>| vk::MultiDrawInfoEXT {
            first_vertex: range.start,
            vertex_count: length(range),
        };
        let infos: Vec<_> = vertices.iter().map(info).collect();
        let draw = self.commands.context().multi_draw.fp().cmd_draw_multi_ext;
        let (count, stride) = (infos.len() as u32, size_of::<vk::MultiDrawInfoEXT>() as u32);
        // SAFETY: as for `draw`, and the feature is enabled.
        unsafe {
            draw(
                self.commands.raw,
                count,
                infos.as_ptr(),
                length(&instances),
                instances.start,
                stride,
            )
        };
        Ok(())
    }

    /// Draws each range of `indices`, in one command. Needs [`Feature::MultiDraw`].
    pub fn draw_many_indexed(
        &mut self,
        indices: &[Range<u32>],
        vertex_offset: i32,
        instances: Range<u32>,
    ) -> Result<()> {
        self.validate_multi_draw(DrawKind::Indices, indices, &instances)?;
        let info = |range: &Range<u32>| vk::MultiDrawIndexedInfoEXT {
            first_index: range.start,
            index_count: length(range),
            vertex_offset,
        };
        let infos: Vec<_> = indices.iter().map(info).collect();
        let draw = self.commands.context().multi_draw.fp().cmd_draw_multi_indexed_ext;
        let (count, stride) = (infos.len() as u32, size_of::<vk::MultiDrawIndexedInfoEXT>() as u32);
        let (raw, first) = (self.commands.raw, instances.start);
        // SAFETY: as for `draw_indexed`, and the feature is enabled.
        unsafe {
            draw(raw, count, infos.as_ptr(), length(&instances), first, stride, std::ptr::null())
        };
        Ok(())
    }

    /// Runs workgroups of the task shader, or of the mesh shader where there is none.
    pub fn draw_meshes(&mut self, groups: [u32; 3]) -> Result<()> {
        self.validate_draw(DrawKind::Meshes, 0, &(0..0))?;
        require!(
            groups.iter().all(|&count| count <= MAX_WORKGROUPS)
                && groups.into_iter().map(u64::from).product::<u64>() <= MAX_MESH_WORKGROUPS,
            "{groups:?} workgroups exceed {MAX_WORKGROUPS} along one dimension or {MAX_MESH_WORKGROUPS} in all"
        );
        let [x, y, z] = groups;
        // SAFETY: a mesh pipeline is bound, and the counts are within every limit.
        unsafe {
            self.commands.context().mesh_shaders.cmd_draw_mesh_tasks(self.commands.raw, x, y, z)
        };
        Ok(())
    }

    /// Draws with [`DrawArguments`] from a buffer. The arguments are trusted, as shaders are.
    pub fn draw_indirect<'b>(&mut self, draws: impl Into<Indirect<'b>>) -> Result<()> {
        self.indirect(DrawKind::Vertices, draws.into(), size_of::<DrawArguments>() as u32)
    }

    /// Draws with [`DrawIndexedArguments`] from a buffer. The arguments are trusted, as shaders
    /// are.
    pub fn draw_indexed_indirect<'b>(&mut self, draws: impl Into<Indirect<'b>>) -> Result<()> {
        self.indirect(DrawKind::Indices, draws.into(), size_of::<DrawIndexedArguments>() as u32)
    }

    /// Draws meshes, with three `u32` workgroup counts from a buffer for each draw. The counts are
    /// trusted, as shaders are.
    pub fn draw_meshes_indirect<'b>(&mut self, draws: impl Into<Indirect<'b>>) -> Result<()> {
        self.indirect(DrawKind::Meshes, draws.into(), size_of::<[u32; 3]>() as u32)
    }

    fn indirect(
        &mut self,
        kind: DrawKind,
        Indirect { arguments, draws, count }: Indirect,
        stride: u32,
    ) -> Result<()> {
        self.validate_draw(kind, 0, &(0..0))?;
        let commands = &*self.commands;
        let (context, vk, raw) = (commands.context(), commands.vk(), commands.raw);
        if draws > 1 {
            context.require(Feature::MultiDrawIndirect)?;
        }
        require_support!(
            draws <= context.limits.max_draw_indirect_count,
            "make {draws} draws at once"
        );
        let (buffer, at) = (
            commands.use_buffer_words(arguments, u64::from(draws) * u64::from(stride))?,
            arguments.offset,
        );
        let Some(count) = count else {
            // SAFETY: the bound state is complete, and the arguments lie inside the buffer.
            unsafe {
                match kind {
                    DrawKind::Vertices => vk.cmd_draw_indirect(raw, buffer, at, draws, stride),
                    DrawKind::Indices => {
                        vk.cmd_draw_indexed_indirect(raw, buffer, at, draws, stride)
                    }
                    DrawKind::Meshes => context
                        .mesh_shaders
                        .cmd_draw_mesh_tasks_indirect(raw, buffer, at, draws, stride),
                }
            }
            return Ok(());
        };
        context.require(Feature::IndirectCount)?;
        let (counter, place) = (commands.use_buffer_words(count, 4)?, count.offset);
        // SAFETY: as above, and the count too lies inside its buffer.
        unsafe {
            match kind {
                DrawKind::Vertices => {
                    vk.cmd_draw_indirect_count(raw, buffer, at, counter, place, draws, stride)
                }
                DrawKind::Indices => vk.cmd_draw_indexed_indirect_count(
                    raw, buffer, at, counter, place, draws, stride,
                ),
                DrawKind::Meshes => (context.mesh_shaders).cmd_draw_mesh_tasks_indirect_count(
                    raw, buffer, at, counter, place, draws, stride,
                ),
            }
        }
        Ok(())
    }

    fn validate_multi_draw(
        &mut self,
        kind: DrawKind,
        ranges: &[Range<u32>],
        instances: &Range<u32>,
    ) -> Result<()> {
        let context = self.commands.context();
        context.require(Feature::MultiDraw)?;
        let count = ranges.len();
        require_support!(
            count < context.adapter.limits.multi_draws as usize,
            "make {count} draws at once"
        );
        self.validate_draw(kind, ranges.iter().map(|range| range.end).max().unwrap_or(0), instances)
    }

    #[inline]
    fn validate_draw(&mut self, kind: DrawKind, end: u32, instances: &Range<u32>) -> Result<()> {
        match self.draw_limits {
            Some(draw_limits)
                if draw_limits.kind == kind
                    && end <= draw_limits.elements
                    && instances.end <= draw_limits.instances =>
            {
                Ok(())
            }
            _ => self.validate_state(kind, end, instances.clone()),
        }
    }

    #[cold]
    fn validate_state(&mut self, kind: DrawKind, end: u32, instances: Range<u32>) -> Result<()> {
        let Some(pipeline) = self.pipeline.as_ref().map(|pipeline| &*pipeline.0) else {
            return Err(crate::Error::Misuse("bind a pipeline before drawing".into()));
        };
        let name = &pipeline.base.name;
        self.commands.check_blocks(&pipeline.base, self.parameter_bytes)?;
        require!(
            pipeline.has_mesh_shader == (kind == DrawKind::Meshes),
            "the pipeline \"{name}\" cannot draw this: mesh shaders draw meshes, and only they do"
        );
        require!(
            kind != DrawKind::Meshes || !self.commands.gathers_statistics,
            "pipeline statistics cannot count the work of mesh shaders"
        );
        let mut draw_limits = DrawLimits { kind, elements: u32::MAX, instances: u32::MAX };
        let clamped = |count: u64| count.min(u32::MAX.into()) as u32;
        if kind == DrawKind::Indices {
            require!(self.indices.is_some(), "set an index buffer before drawing with indices");
            draw_limits.elements = clamped(self.indices.unwrap_or(0));
        }
        for (slot, &(stride, divisor)) in pipeline.vertex_buffers.iter().enumerate() {
            let bytes = self.vertex_bytes[slot];
            require!(bytes.is_some(), "the pipeline \"{name}\" needs vertex buffer {slot}");
            let capacity = clamped(bytes.unwrap_or(0) / u64::from(stride));
            if let Some(divisor) = divisor {
                // The first instance indexes the buffer directly, and the divisor applies only to
                // the instances after it.
                let needed = instances.start.saturating_add(length(&instances).div_ceil(divisor));
                require!(
                    needed <= capacity,
                    "instances {instances:?} run past the {capacity} elements of vertex buffer {slot}"
                );
                draw_limits.instances = draw_limits.instances.min(capacity);
            } else if kind == DrawKind::Vertices {
                draw_limits.elements = draw_limits.elements.min(capacity);
            }
        }
        require!(
            end <= draw_limits.elements,
            "a draw up to {end} runs past the {} in its buffer",
            draw_limits.elements
        );
        self.draw_limits = Some(draw_limits);
        Ok(())
    }
}

#[inline]
fn length(range: &Range<u32>) -> u32 {
    range.end.saturating_sub(range.start)
}
