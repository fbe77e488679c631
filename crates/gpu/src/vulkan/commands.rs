//! Recording, dispatching and submitting.

use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::convert::{self, During};
use super::lanes::Semaphores;
use super::pipeline::OwnedPipeline;
use super::recorder::Recorder;
use crate::error::require;
use crate::retirement::Ticket;
use crate::{Buffer, ComputePipeline, Device, MAX_WORKGROUPS, Queue, Result, Submission};

/// Commands for the GPU. Dropping it unsubmitted discards them.
pub struct CommandList {
    device: Device,
    pub(super) raw: vk::CommandBuffer,
    /// Present until the list is dropped.
    recorder: Option<Recorder>,
    pub(super) queue: Queue,
    /// What it waits for.
    after: Vec<Submission>,
    ticket: Ticket,
    submission: Submission,
}

impl CommandList {
    /// Begins an empty list for the graphics queue.
    pub fn new(device: &Device) -> Result<Self> {
        Self::on(device, Queue::Graphics)
    }

    /// Begins an empty list for `queue`.
    pub fn on(device: &Device, queue: Queue) -> Result<Self> {
        let recorder = device.recorders.take(&device.context, queue)?;
        Ok(Self {
            queue,
            after: Vec::new(),
            device: device.clone(),
            raw: recorder.commands,
            recorder: Some(recorder),
            ticket: device.context.retirement.lock().begin(),
            submission: Submission::default(),
        })
    }

    /// Runs `groups` workgroups, with `parameters` as the shader's uniform block.
    pub fn dispatch(
        &mut self,
        pipeline: &ComputePipeline,
        parameters: &[u8],
        groups: [u32; 3],
    ) -> Result<()> {
        require!(
            groups.iter().all(|&count| count <= MAX_WORKGROUPS),
            "{groups:?} workgroups exceed {MAX_WORKGROUPS} along one dimension"
        );
        self.bind(vk::PipelineBindPoint::COMPUTE, &pipeline.0, parameters)?;
        let [x, y, z] = groups;
        // SAFETY: a pipeline and its sets are bound, and the counts are within every limit.
        unsafe { self.vk().cmd_dispatch(self.raw, x, y, z) };
        Ok(())
    }

    /// Runs as many workgroups as three `u32` at `offset` in `arguments` say.
    pub fn dispatch_indirect(
        &mut self,
        pipeline: &ComputePipeline,
        parameters: &[u8],
        arguments: &Buffer,
        offset: u64,
    ) -> Result<()> {
        let arguments = self.words(arguments, offset, 12)?;
        self.bind(vk::PipelineBindPoint::COMPUTE, &pipeline.0, parameters)?;
        // SAFETY: a pipeline and its sets are bound, and the arguments lie inside the buffer.
        unsafe { self.vk().cmd_dispatch_indirect(self.raw, arguments, offset) };
        Ok(())
    }

    /// Groups what `record` records under `name`, for validation messages and debuggers.
    pub fn labelled<T>(&mut self, name: &str, record: impl FnOnce(&mut Self) -> T) -> T {
        if let Some(utils) = &self.context().debug_utils {
            let name = convert::c_string(name);
            let label = vk::DebugUtilsLabelEXT::default().label_name(&name);
            // SAFETY: the list is recording.
            unsafe { utils.cmd_begin_debug_utils_label(self.raw, &label) };
        }
        let result = record(self);
        if let Some(utils) = &self.context().debug_utils {
            // SAFETY: closes the label begun above.
            unsafe { utils.cmd_end_debug_utils_label(self.raw) };
        }
        result
    }

    /// Makes the whole list wait for, and see the results of, a submission on any queue.
    pub fn wait_for(&mut self, submission: Submission) -> Result<()> {
        self.context().lanes.timeline(submission)?;
        self.after.push(submission);
        Ok(())
    }

    /// Hands the commands to the GPU. They start after those submitted to the same queue before.
    pub fn submit(self) -> Result<Submission> {
        // SAFETY: there are no semaphores to vouch for.
        unsafe { self.submit_between(None, None) }
    }

    /// # Safety
    /// The binary semaphores are this device's, and fit to be waited on and signalled.
    pub(super) unsafe fn submit_between(
        mut self,
        wait: Option<vk::Semaphore>,
        signal: Option<vk::Semaphore>,
    ) -> Result<Submission> {
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(self.raw)];
        // SAFETY: the list is recording, and its ticket has kept alive all that it refers to.
        self.submission = unsafe {
            self.vk().end_command_buffer(self.raw).during("finish recording")?;
            self.context().lanes.submit(
                self.queue,
                &commands,
                Semaphores { after: &self.after, wait, signal },
            )?
        };
        Ok(self.submission)
    }

    pub(super) fn context(&self) -> &Arc<Context> {
        &self.device.context
    }

    pub(super) fn vk(&self) -> &ash::Device {
        &self.device.context.raw
    }

    pub(super) fn check_owner(&self, owner: &Arc<Context>) -> Result<()> {
        require!(Arc::ptr_eq(owner, self.context()), "a resource belongs to another device");
        Ok(())
    }

    /// The handle of a buffer of this device that holds the range.
    pub(super) fn bytes(&self, buffer: &Buffer, offset: u64, size: u64) -> Result<vk::Buffer> {
        self.check_owner(&buffer.0.context)?;
        buffer.check_range(offset, size)?;
        Ok(buffer.0.raw)
    }

    /// As [`bytes`](Self::bytes), for commands that work on whole 32-bit words.
    pub(super) fn words(&self, buffer: &Buffer, offset: u64, size: u64) -> Result<vk::Buffer> {
        require!((offset | size).is_multiple_of(4), "offset and size must be multiples of 4");
        self.bytes(buffer, offset, size)
    }

    pub(super) fn bind(
        &mut self,
        point: vk::PipelineBindPoint,
        pipeline: &OwnedPipeline,
        parameters: &[u8],
    ) -> Result<()> {
        self.check_owner(&pipeline.context)?;
        require!(self.queue != Queue::Transfer, "the transfer queue runs no shaders");
        let recorder = self.recorder.as_mut().expect("only `drop` takes the recorder");
        let (set, offset) = recorder.store_parameters(parameters)?;
        let bindless = &self.context().bindless;
        let (layout, sets) = (bindless.pipeline_layout, [bindless.set, set]);
        // SAFETY: the list is recording, and every pipeline has this layout.
        unsafe {
            self.vk().cmd_bind_pipeline(self.raw, point, pipeline.raw);
            self.vk().cmd_bind_descriptor_sets(self.raw, point, layout, 0, &sets, &[offset]);
        }
        Ok(())
    }
}

impl Drop for CommandList {
    fn drop(&mut self) {
        self.context().retirement.lock().end(self.ticket, self.submission);
        if let Some(recorder) = self.recorder.take() {
            self.device.recorders.give_back(recorder, self.submission);
        }
    }
}
