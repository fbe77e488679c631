//! The memory behind a command list, reused once its work has finished.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::context::Context;
use super::convert::During;
use crate::error::require;
use crate::queue::MAX_LANES;
use crate::{Buffer, Memory, Queue, Result, Submission};

/// The largest block of parameters. Every adapter binds four times as much.
const MAX_PARAMETER_BYTES: u64 = 4096;
const PAGE_BYTES: u64 = 128 << 10;

/// Recorders, by queue, each with the submission after which it is free.
#[derive(Default)]
pub(super) struct RecorderPool([Mutex<VecDeque<(Submission, Recorder)>>; MAX_LANES]);

impl RecorderPool {
    /// A recorder whose command buffer has begun.
    pub fn take(&self, context: &Arc<Context>, queue: Queue) -> Result<Recorder> {
        let (progress, lane) = (context.collect()?, context.lanes.index(queue));
        let free = self.0[lane].lock().pop_front_if(|(free_at, _)| progress.has_reached(*free_at));
        let mut recorder =
            free.map_or_else(|| Recorder::new(context, lane), |(_, free)| Ok(free))?;
        (recorder.page, recorder.offset) = (0, 0);
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the pool's last work has finished, and this thread alone has it.
        unsafe {
            (context.raw.reset_command_pool(recorder.pool, vk::CommandPoolResetFlags::empty()))
                .and_then(|()| context.raw.begin_command_buffer(recorder.commands, &info))
                .during("begin recording")?;
        }
        Ok(recorder)
    }

    pub fn give_back(&self, recorder: Recorder, free_at: Submission) {
        self.0[recorder.lane].lock().push_back((free_at, recorder));
    }
}

pub(super) struct Recorder {
    context: Arc<Context>,
    lane: usize,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    pages: Vec<ParameterPage>,
    page: usize,
    offset: u64,
}

impl Recorder {
    fn new(context: &Arc<Context>, lane: usize) -> Result<Self> {
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(context.lanes.all[lane].family);
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { context.raw.create_command_pool(&info, None) }
            .during("create a command pool")?;
        let mut recorder = Self {
            context: Arc::clone(context),
            lane,
            pool,
            commands: vk::CommandBuffer::null(),
            pages: Vec::new(),
            page: 0,
            offset: 0,
        };
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool was just made.
        recorder.commands = unsafe { context.raw.allocate_command_buffers(&info) }
            .during("allocate a command buffer")?[0];
        context.name(recorder.commands, "command list");
        Ok(recorder)
    }

    /// Stores a block of parameters, and returns the set and dynamic offset that reach it.
    pub fn store_parameters(&mut self, bytes: &[u8]) -> Result<(vk::DescriptorSet, u32)> {
        let size = bytes.len() as u64;
        require!(
            size <= MAX_PARAMETER_BYTES,
            "parameters take at most {MAX_PARAMETER_BYTES} bytes"
        );
        if self.offset + MAX_PARAMETER_BYTES > PAGE_BYTES {
            (self.page, self.offset) = (self.page + 1, 0);
        }
        if self.page == self.pages.len() {
            self.pages.push(ParameterPage::new(&self.context)?);
        }
        let (page, offset) = (&self.pages[self.page], self.offset);
        page.buffer.write(offset, bytes)?;
        let alignment = self.context.limits.min_uniform_buffer_offset_alignment;
        self.offset = (offset + size).next_multiple_of(alignment);
        Ok((page.set, offset as u32))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let pool = self.pool;
        // SAFETY: deferred until its commands have run.
        self.context.defer(move |context| unsafe { context.raw.destroy_command_pool(pool, None) });
    }
}

struct ParameterPage {
    buffer: Buffer,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
}

impl ParameterPage {
    fn new(context: &Arc<Context>) -> Result<Self> {
        let buffer = Buffer::in_context(context, "parameters", PAGE_BYTES, Memory::Upload)?;
        let ty = vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC;
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the description is complete.
        let pool = unsafe { context.raw.create_descriptor_pool(&info, None) }
            .during("create a descriptor pool")?;
        let mut page = Self { buffer, pool, set: vk::DescriptorSet::null() };

        let layouts = [context.bindless.parameters_layout];
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let window = [vk::DescriptorBufferInfo::default()
            .buffer(page.buffer.0.raw)
            .range(MAX_PARAMETER_BYTES)];
        // SAFETY: the pool has room for this one set, which nothing uses yet.
        unsafe {
            page.set =
                context.raw.allocate_descriptor_sets(&info).during("allocate descriptors")?[0];
            let write = vk::WriteDescriptorSet::default().dst_set(page.set).descriptor_type(ty);
            context.raw.update_descriptor_sets(&[write.buffer_info(&window)], &[]);
        }
        Ok(page)
    }
}

impl Drop for ParameterPage {
    fn drop(&mut self) {
        let (context, pool) = (&self.buffer.0.context, self.pool);
        // SAFETY: deferred until no work uses its set.
        context.defer(move |context| unsafe { context.raw.destroy_descriptor_pool(pool, None) });
    }
}
