//! The device's queues: one for each queue family in use, each with a timeline semaphore.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use parking_lot::Mutex;

use super::context::LogicalDevice;
use super::convert::During;
use crate::error::require;
use crate::queue::TimelineValues;
use crate::selection::QueueFamilies;
use crate::{Queue, Result, Submission};

pub(super) struct DeviceQueue {
    pub family: u32,
    pub raw: Mutex<vk::Queue>,
    pub timeline: vk::Semaphore,
    /// The timeline value of the latest submission.
    submitted: AtomicU64,
}

/// All of a device's queues. The graphics queue comes first.
pub(super) struct Queues {
    device: Arc<LogicalDevice>,
    /// Tells this device's submissions from those of other devices.
    device_id: u64,
    families: QueueFamilies,
    pub all: Vec<DeviceQueue>,
}

/// A semaphore with a value on its timeline, or with 0 if it is binary.
pub(super) type SemaphoreValue = (vk::Semaphore, u64);

/// The semaphores that a submission waits for and signals, beside its queue's timeline.
#[derive(Default)]
pub(super) struct SubmitSemaphores<'a> {
    pub after: &'a [Submission],
    pub wait: Option<SemaphoreValue>,
    pub signal: Option<SemaphoreValue>,
}

impl QueueFamilies {
    pub(super) fn distinct(&self) -> Vec<u32> {
        let mut all = vec![self.graphics];
        for family in [self.compute, self.transfer, self.present].into_iter().flatten() {
            if !all.contains(&family) {
                all.push(family);
            }
        }
        all
    }
}

impl Queues {
    pub fn new(device: &Arc<LogicalDevice>, families: QueueFamilies) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let device_id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut queues = Self { device: Arc::clone(device), device_id, families, all: Vec::new() };
        for family in families.distinct() {
            let mut timeline_type =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline_type);
            // SAFETY: the device was made with this family, and with timeline semaphores.
            let (queue, timeline) = unsafe {
                (device.get_device_queue(family, 0), device.create_semaphore(&info, None))
            };
            let timeline = timeline.during("create a timeline")?;
            queues.all.push(DeviceQueue {
                family,
                raw: queue.into(),
                timeline,
                submitted: 0.into(),
            });
        }
        Ok(queues)
    }

    pub fn index(&self, queue: Queue) -> usize {
        self.index_of(match queue {
            Queue::Graphics => None,
            Queue::Compute => self.families.compute,
            Queue::Transfer => self.families.transfer,
        })
    }

    pub fn family(&self, queue: Queue) -> u32 {
        self.all[self.index(queue)].family
    }

    #[cfg(feature = "window")]
    pub fn present_queue(&self) -> &DeviceQueue {
        &self.all[self.index_of(self.families.present)]
    }

    pub fn progress(&self) -> Result<TimelineValues> {
        let mut progress = TimelineValues::default();
        for (queue, value) in self.all.iter().zip(&mut progress.0) {
            if queue.submitted.load(Ordering::Acquire) > 0 {
                // SAFETY: the semaphore is a timeline of this device.
                *value = unsafe { self.device.get_semaphore_counter_value(queue.timeline) }
                    .during("read its timeline")?;
            }
        }
        Ok(progress)
    }

    /// The values that the timelines will have once all submitted work is done.
    #[cfg(feature = "window")]
    pub fn submitted(&self) -> TimelineValues {
        let value = |queue: &DeviceQueue| queue.submitted.load(Ordering::Acquire);
        TimelineValues(std::array::from_fn(|index| self.all.get(index).map_or(0, value)))
    }

    /// The timeline on which a submission of this device lies.
    pub fn timeline(&self, submission: Submission) -> Result<vk::Semaphore> {
        require!(
            [0, self.device_id].contains(&submission.device),
            "the submission belongs to another device"
        );
        Ok(self.all[submission.queue_index].timeline)
    }

    /// # Safety
    /// The command buffers are ready to run, and the semaphores fit to be waited on and signalled.
    pub unsafe fn submit(
        &self,
        queue: Queue,
        commands: &[vk::CommandBufferSubmitInfo],
        SubmitSemaphores { after, wait, signal }: SubmitSemaphores,
    ) -> Result<Submission> {
        let at = |(semaphore, value)| {
            vk::SemaphoreSubmitInfo::default()
                .semaphore(semaphore)
                .value(value)
                .stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
        };
        let mut waits = Vec::new();
        for &earlier in after {
            waits.push(at((self.timeline(earlier)?, earlier.value)));
        }
        waits.extend(wait.map(at));
        let index = self.index(queue);
        let queue = &self.all[index];
        let raw = queue.raw.lock();
        let value = queue.submitted.load(Ordering::Acquire) + 1;
        let signals = [(queue.timeline, value), signal.unwrap_or_default()].map(at);
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(commands)
            .signal_semaphore_infos(&signals[..1 + usize::from(signal.is_some())]);
        // SAFETY: the lock gives this thread the queue, and the caller vouches for the rest.
        unsafe { self.device.queue_submit2(*raw, &[info], vk::Fence::null()) }
            .during("submit commands")?;
        queue.submitted.store(value, Ordering::Release);
        Ok(Submission { device: self.device_id, queue_index: index, value })
    }

    /// Blocks until `submission` has finished.
    pub fn wait(&self, submission: Submission) -> Result<()> {
        let (semaphores, values) = ([self.timeline(submission)?], [submission.value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        unsafe { self.device.wait_semaphores(&info, u64::MAX) }.during("finish its work")
    }

    pub fn wait_idle(&self) -> Result<()> {
        let _queues: Vec<_> = self.all.iter().map(|queue| queue.raw.lock()).collect();
        // SAFETY: the locks give this thread every queue.
        unsafe { self.device.device_wait_idle() }.during("finish its work")
    }

    fn index_of(&self, family: Option<u32>) -> usize {
        self.all.iter().position(|queue| Some(queue.family) == family).unwrap_or(0)
    }
}

impl Drop for Queues {
    fn drop(&mut self) {
        for queue in &self.all {
            // SAFETY: the context is idle by now, so no work is left to signal it.
            unsafe { self.device.destroy_semaphore(queue.timeline, None) };
        }
    }
}
