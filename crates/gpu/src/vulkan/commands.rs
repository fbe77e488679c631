//! Recording, dispatching and submitting.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use ash::vk;
use bytemuck::NoUninit;

use super::command_allocator::CommandAllocator;
use super::context::Context;
use super::convert::During;
use super::host_access::MappedRanges;
use super::pipeline::OwnedPipeline;
use super::queues::{SemaphoreValue, SubmitSemaphores};
use super::rays::PendingBuilds;
use crate::deletion_queue::Ticket;
use crate::error::require;
use crate::{
    BufferSlice, ComputePipeline, Device, Image, MAX_PARAMETER_BYTES, MAX_PUSH_CONSTANT_BYTES,
    MAX_WORKGROUPS, Queue, Result, Scratch, Submission,
};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

/// Commands for the GPU. Dropping it unsubmitted discards them.
///
/// Each list has its own memory, so any number of threads may record and submit at once.
#[doc(alias = "CommandBuffer")]
pub struct CommandList {
    device: Device,
    pub(super) raw: vk::CommandBuffer,
    /// `None` only while the list is being dropped.
    allocator: Option<CommandAllocator>,
    pub(super) queue: Queue,
    /// The submissions that the list waits for.
    after: Vec<Submission>,
    pub(super) ticket: Ticket,
    submission: Submission,
    /// How many bytes of push constants have a value.
    pushed_bytes: u32,
    /// Whether the bindless table is bound, for drawing, for dispatching and for tracing.
    has_table: [bool; 3],
    /// Whether a statistics query, and an occlusion query, is open.
    pub(super) gathers_statistics: bool,
    pub(super) counts_samples: bool,
    pub(super) builds: PendingBuilds,
    mapped_ranges: MappedRanges,
    /// The swapchain image that the list uses. Only that image's frame may submit the list.
    pub(super) window_image: OnceLock<Image>,
}

impl CommandList {
    /// Begins an empty list for the graphics queue.
    pub fn new(device: &Device) -> Result<Self> {
        Self::on(device, Queue::Graphics)
    }

    /// Begins an empty list for `queue`.
    pub fn on(device: &Device, queue: Queue) -> Result<Self> {
        let allocator =
            device.report_if_lost(device.command_allocators.take(&device.context, queue))?;
        Ok(Self {
            queue,
            after: Vec::new(),
            device: device.clone(),
            raw: allocator.commands,
            allocator: Some(allocator),
            ticket: device.context.deletion_queue.lock().begin(),
            submission: Submission::default(),
            pushed_bytes: 0,
            has_table: [false; 3],
            gathers_statistics: false,
            counts_samples: false,
            builds: PendingBuilds::default(),
            mapped_ranges: MappedRanges::default(),
            window_image: OnceLock::new(),
        })
    }

    /// The device that the list records for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Copies `values` to mapped memory that lasts as long as this list's work: vertices, indices,
    /// uniforms or arguments for one frame. It needs no barrier.
    pub fn scratch<T: NoUninit>(&mut self, values: &[T]) -> Result<Scratch> {
        let ticket = self.ticket;
        self.allocator().scratch.store(bytemuck::cast_slice(values), ticket)
    }

    /// Sets the start of the push-constant block, for all later draws and dispatches.
    #[inline]
    pub fn push_constants<T: NoUninit>(&mut self, value: &T) -> Result<()> {
        const {
            let size = size_of::<T>();
            let fits =
                size > 0 && size.is_multiple_of(4) && size <= MAX_PUSH_CONSTANT_BYTES as usize;
            assert!(fits, "push constants are from 1 to 32 whole words");
        }
        self.require_queue(Queue::Compute, "pushing constants")?;
        let (layout, stages) = (self.context().bindless.pipeline_layout, vk::ShaderStageFlags::ALL);
        // SAFETY: the value fits the one range of the shared layout.
        unsafe {
            self.vk().cmd_push_constants(self.raw, layout, stages, 0, bytemuck::bytes_of(value))
        };
        self.pushed_bytes = self.pushed_bytes.max(size_of::<T>() as u32);
        Ok(())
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
        self.bind_pipeline(COMPUTE, &pipeline.0, parameters)?;
        if groups.contains(&0) {
            return Ok(());
        }
        let [x, y, z] = groups;
        // SAFETY: a pipeline and its sets are bound, and the counts are within every limit.
        unsafe { self.vk().cmd_dispatch(self.raw, x, y, z) };
        Ok(())
    }

    /// Runs as many workgroups as three `u32` at the start of `arguments` say.
    pub fn dispatch_indirect<'a>(
        &mut self,
        pipeline: &ComputePipeline,
        parameters: &[u8],
        arguments: impl Into<BufferSlice<'a>>,
    ) -> Result<()> {
        let slice = arguments.into();
        let (arguments, offset) = (self.use_buffer_words(slice, 12)?, slice.offset);
        self.bind_pipeline(COMPUTE, &pipeline.0, parameters)?;
        // SAFETY: a pipeline and its sets are bound, and the arguments lie inside the buffer.
        unsafe { self.vk().cmd_dispatch_indirect(self.raw, arguments, offset) };
        Ok(())
    }

    /// Groups what `record` records under `name`, for validation messages, debuggers and the
    /// [report](Device::loss_report) on a lost device.
    #[doc(alias = "debug_group")]
    pub fn labelled<T>(&mut self, name: &str, record: impl FnOnce(&mut Self) -> T) -> T {
        let (raw, ticket) = (self.raw, self.ticket);
        let name =
            self.allocator.as_mut().map(|allocator| allocator.breadcrumbs.begin_pass(raw, name));
        if let Some(utils) = &self.device.context.debug_utils {
            let label = vk::DebugUtilsLabelEXT::default().label_name(name.unwrap_or_default());
            // SAFETY: the list is recording.
            unsafe { utils.cmd_begin_debug_utils_label(self.raw, &label) };
        }
        let result = record(self);
        // `record` may have swapped the list for another.
        let is_same = (self.raw, self.ticket) == (raw, ticket);
        if is_same && let Some(utils) = &self.context().debug_utils {
            // SAFETY: closes the label begun above.
            unsafe { utils.cmd_end_debug_utils_label(self.raw) };
        }
        result
    }

    /// Makes the whole list wait for, and see the results of, a submission on any queue.
    pub fn wait_for(&mut self, submission: Submission) -> Result<()> {
        self.context().queues.timeline(submission)?;
        self.after.push(submission);
        Ok(())
    }

    /// Declares that this list's shaders reach `buffer` by address. If the buffer is mapped, the CPU's
    /// [reads](crate::Buffer::read) and [writes](crate::Buffer::write) then wait for the list, as
    /// they do for a command that names the buffer. A render graph declares its buffers itself.
    pub fn declare_use<'a>(&mut self, buffer: impl Into<BufferSlice<'a>>) -> Result<()> {
        self.use_buffer(buffer.into(), 0)?;
        Ok(())
    }

    /// Hands the commands to the GPU. They start after those submitted to the same queue before.
    pub fn submit(self) -> Result<Submission> {
        require!(
            self.window_image.get().is_none(),
            "a list that uses a window's image must be submitted by presenting it"
        );
        // SAFETY: there are no semaphores to vouch for.
        unsafe { self.submit_between(None, None) }
    }

    /// # Safety
    /// The semaphores are this device's, and fit to be waited on and signalled.
    pub(super) unsafe fn submit_between(
        mut self,
        wait: Option<SemaphoreValue>,
        signal: Option<SemaphoreValue>,
    ) -> Result<Submission> {
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(self.raw)];
        require!(!self.gathers_statistics && !self.counts_samples, "the list has a query open");
        let semaphores = SubmitSemaphores { after: &self.after, wait, signal };
        // SAFETY: the list is recording.
        unsafe { self.vk().end_command_buffer(self.raw) }.during("finish recording")?;
        let queues = &self.context().queues;
        // SAFETY: the list's ticket has kept alive all that it refers to.
        let submit = || unsafe { queues.submit(self.queue, &commands, semaphores) };
        let submitted = self.mapped_ranges.submit(queues, submit);
        self.submission = self.device.report_if_lost(submitted)?;
        self.builds.mark_built();
        if self.context().raw.instance.instruments_shaders {
            // The layer may still be reading the shaders' output when the timeline advances, and
            // reusing the list would lose its report.
            self.device.report_if_lost(self.context().queues.wait_idle())?;
        }
        Ok(self.submission)
    }

    #[inline]
    pub(super) fn context(&self) -> &Arc<Context> {
        &self.device.context
    }

    #[inline]
    pub(super) fn vk(&self) -> &ash::Device {
        &self.device.context.raw
    }

    pub(super) fn check_owner(&self, owner: &Arc<Context>) -> Result<()> {
        require!(Arc::ptr_eq(owner, self.context()), "a resource belongs to another device");
        Ok(())
    }

    pub(super) fn check_image(&self, image: &Image) -> Result<()> {
        self.check_owner(&image.0.context)?;
        if image.0.owner.is_some() {
            let is_acquired = image.0.is_acquired.load(Ordering::Acquire);
            require!(is_acquired, "a window's image is used after its frame");
            let first = self.window_image.get_or_init(|| image.clone());
            require!(first == image, "one list uses the images of two frames");
        }
        Ok(())
    }

    /// Fails unless this list's queue is at least as capable as `simplest`.
    #[inline]
    pub(super) fn require_queue(&self, simplest: Queue, work: &str) -> Result<()> {
        require!(
            self.queue as u8 <= simplest as u8,
            "the {:?} queue is not for {work}",
            self.queue
        );
        Ok(())
    }

    /// Returns the handle behind a slice, after checking that the slice lies inside a buffer of
    /// this device and holds `size` bytes. Every command gets its buffers here, so that mapped ones are
    /// tracked.
    pub(super) fn use_buffer(&self, slice: BufferSlice, size: u64) -> Result<vk::Buffer> {
        self.check_owner(&slice.buffer.0.context)?;
        slice.buffer.check_range(slice.offset, slice.size)?;
        require!(
            slice.scratch_of.is_none_or(|list| list == self.ticket),
            "scratch memory belongs to another list"
        );
        require!(size <= slice.size, "{size} bytes do not fit a range of {}", slice.size);
        if let Some(mapping) = &slice.buffer.0.mapping
            && slice.is_tracked
        {
            self.mapped_ranges.add(mapping, slice.offset..slice.offset + slice.size);
        }
        Ok(slice.buffer.0.raw)
    }

    /// As [`use_buffer`](Self::use_buffer), for commands that work on whole 32-bit words.
    pub(super) fn use_buffer_words(&self, slice: BufferSlice, size: u64) -> Result<vk::Buffer> {
        require!((slice.offset | size).is_multiple_of(4), "offset and size must be multiples of 4");
        self.use_buffer(slice, size)
    }

    pub(super) fn check_blocks(
        &self,
        pipeline: &OwnedPipeline,
        parameter_bytes: u32,
    ) -> Result<()> {
        for (block, needed, given) in [
            ("push constants", pipeline.push_constant_bytes, self.pushed_bytes),
            ("parameters", pipeline.parameter_bytes, parameter_bytes),
        ] {
            let name = &pipeline.name;
            require!(
                needed <= given,
                "the pipeline \"{name}\" reads {needed} bytes of {block}, and has {given}"
            );
        }
        Ok(())
    }

    pub(super) fn bind_table(&mut self, point: vk::PipelineBindPoint) {
        // The graphics and compute bind points are 0 and 1, and ray tracing takes index 2.
        if !std::mem::replace(&mut self.has_table[point.as_raw().min(2) as usize], true) {
            self.bind_set(point, 0, self.context().bindless.set, &[]);
        }
    }

    pub(super) fn bind_parameters(
        &mut self,
        point: vk::PipelineBindPoint,
        bytes: &[u8],
    ) -> Result<()> {
        require!(
            bytes.len() <= MAX_PARAMETER_BYTES as usize,
            "parameters take at most {MAX_PARAMETER_BYTES} bytes"
        );
        if !bytes.is_empty() {
            let (set, offset) = self.allocator().scratch.store_parameters(bytes)?;
            self.bind_set(point, 1, set, &[offset]);
        }
        Ok(())
    }

    /// Binds a range of a buffer as the uniform block, and returns how many bytes shaders can read.
    pub(super) fn bind_uniform_buffer(
        &mut self,
        point: vk::PipelineBindPoint,
        slice: BufferSlice,
    ) -> Result<u32> {
        let buffer = self.use_buffer(slice, 1)?;
        require!(
            slice.offset.is_multiple_of(256),
            "uniforms must start at a multiple of 256 bytes"
        );
        let range = slice.size.min(MAX_PARAMETER_BYTES.into());
        let set = self.allocator().scratch.uniform_set(vk::DescriptorBufferInfo {
            buffer,
            offset: slice.offset,
            range,
        })?;
        self.bind_set(point, 1, set, &[0]);
        Ok(range as u32)
    }

    fn bind_set(
        &self,
        point: vk::PipelineBindPoint,
        number: u32,
        set: vk::DescriptorSet,
        offsets: &[u32],
    ) {
        let layout = self.context().bindless.pipeline_layout;
        // SAFETY: the list is recording, and every pipeline has this layout.
        unsafe {
            self.vk().cmd_bind_descriptor_sets(self.raw, point, layout, number, &[set], offsets)
        };
    }

    /// Binds a compute or a ray pipeline, with the bindless table and `parameters`.
    pub(super) fn bind_pipeline(
        &mut self,
        point: vk::PipelineBindPoint,
        pipeline: &OwnedPipeline,
        parameters: &[u8],
    ) -> Result<()> {
        self.check_owner(&pipeline.context)?;
        self.require_queue(Queue::Compute, "running shaders")?;
        self.bind_table(point);
        self.bind_parameters(point, parameters)?;
        self.check_blocks(pipeline, parameters.len() as u32)?;
        // SAFETY: the list is recording, and the pipeline is this device's.
        unsafe { self.vk().cmd_bind_pipeline(self.raw, point, pipeline.raw) };
        Ok(())
    }

    fn allocator(&mut self) -> &mut CommandAllocator {
        self.allocator.as_mut().expect("only `drop` takes the allocator")
    }
}

impl Drop for CommandList {
    fn drop(&mut self) {
        self.context().deletion_queue.lock().end(self.ticket, self.submission);
        if let Some(allocator) = self.allocator.take() {
            self.device.command_allocators.release(allocator, self.submission);
        }
    }
}
