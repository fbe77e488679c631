//! The memory behind a command list, reused once its work has finished.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::context::Context;
use super::convert::During;
use super::device_lost::Breadcrumbs;
use super::scratch::ScratchMemory;
use crate::queue::MAX_QUEUES;
use crate::{Queue, Result, Submission};

/// The released allocators of each queue, each with the submission after which it can be reused.
#[derive(Default)]
pub(super) struct CommandAllocatorPool(
    [Mutex<VecDeque<(Submission, CommandAllocator)>>; MAX_QUEUES],
);

impl CommandAllocatorPool {
    /// Returns an allocator whose command buffer has begun recording.
    pub fn take(&self, context: &Arc<Context>, queue: Queue) -> Result<CommandAllocator> {
        let (progress, queue_index) = (context.collect()?, context.queues.index(queue));
        let free =
            self.0[queue_index].lock().pop_front_if(|(free_at, _)| progress.has_reached(*free_at));
        let mut allocator = match free {
            Some((_, allocator)) => allocator,
            None => CommandAllocator::new(context, queue_index)?,
        };
        allocator.scratch.clear();
        allocator.breadcrumbs.clear();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the pool's last work has finished, and this thread alone has it.
        unsafe {
            (context.raw.reset_command_pool(allocator.pool, vk::CommandPoolResetFlags::empty()))
                .and_then(|()| context.raw.begin_command_buffer(allocator.commands, &info))
                .during("begin recording")?;
        }
        Ok(allocator)
    }

    pub fn release(&self, allocator: CommandAllocator, free_at: Submission) {
        self.0[allocator.queue_index].lock().push_back((free_at, allocator));
    }

    /// The passes of the lists last submitted to each queue, oldest first.
    pub fn last_passes(&self, count: usize) -> Vec<String> {
        let of_queue = |allocators: &Mutex<VecDeque<(Submission, CommandAllocator)>>| {
            let allocators = allocators.lock();
            let submitted = allocators.iter().filter(|(at, _)| *at != Submission::default());
            let mut passes: Vec<_> =
                submitted.flat_map(|(_, allocator)| allocator.breadcrumbs.passes()).collect();
            passes.split_off(passes.len().saturating_sub(count))
        };
        self.0.iter().flat_map(of_queue).collect()
    }
}

pub(super) struct CommandAllocator {
    context: Arc<Context>,
    queue_index: usize,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    pub scratch: ScratchMemory,
    pub breadcrumbs: Breadcrumbs,
}

impl CommandAllocator {
    fn new(context: &Arc<Context>, queue_index: usize) -> Result<Self> {
        let breadcrumbs = Breadcrumbs::new(context)?;
        let info = vk::CommandPoolCreateInfo::default()
            .queue_family_index(context.queues.all[queue_index].family);
        // SAFETY: the device has a queue of this family.
        let pool = unsafe { context.raw.create_command_pool(&info, None) }
            .during("create a command pool")?;
        let mut allocator = Self {
            context: Arc::clone(context),
            queue_index,
            pool,
            commands: vk::CommandBuffer::null(),
            scratch: ScratchMemory::new(context),
            breadcrumbs,
        };
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool was just made.
        allocator.commands = unsafe { context.raw.allocate_command_buffers(&info) }
            .during("allocate a command buffer")?[0];
        context.name(allocator.commands, "command list");
        Ok(allocator)
    }
}

impl Drop for CommandAllocator {
    fn drop(&mut self) {
        let pool = self.pool;
        // SAFETY: deferred until its commands have run.
        self.context.defer(move |context| unsafe { context.raw.destroy_command_pool(pool, None) });
    }
}
