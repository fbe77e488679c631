//! The memory behind a command list, reused once its work has finished.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::context::Context;
use super::convert::During;
use super::loss::Trail;
use super::scratch::ScratchMemory;
use crate::queue::MAX_LANES;
use crate::{Queue, Result, Submission};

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
        recorder.scratch.clear();
        recorder.trail.clear();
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

    /// The passes of the lists last submitted to each queue, oldest first.
    pub fn last_passes(&self, count: usize) -> Vec<String> {
        let of_lane = |lane: &Mutex<VecDeque<(Submission, Recorder)>>| {
            let lane = lane.lock();
            let submitted = lane.iter().filter(|(at, _)| *at != Submission::default());
            let mut passes: Vec<_> =
                submitted.flat_map(|(_, recorder)| recorder.trail.passes()).collect();
            passes.split_off(passes.len().saturating_sub(count))
        };
        self.0.iter().flat_map(of_lane).collect()
    }
}

pub(super) struct Recorder {
    context: Arc<Context>,
    lane: usize,
    pool: vk::CommandPool,
    pub commands: vk::CommandBuffer,
    pub scratch: ScratchMemory,
    pub trail: Trail,
}

impl Recorder {
    fn new(context: &Arc<Context>, lane: usize) -> Result<Self> {
        let trail = Trail::new(context)?;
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
            scratch: ScratchMemory::new(context),
            trail,
        };
        let info =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool was just made.
        recorder.commands = unsafe { context.raw.allocate_command_buffers(&info) }
            .during("allocate a command buffer")?[0];
        context.name(recorder.commands, "command list");
        Ok(recorder)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let pool = self.pool;
        // SAFETY: deferred until its commands have run.
        self.context.defer(move |context| unsafe { context.raw.destroy_command_pool(pool, None) });
    }
}
