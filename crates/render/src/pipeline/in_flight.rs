//! Frames that the GPU is working on, and what they report back: times, and lists that overflowed.

use std::collections::VecDeque;
use std::time::Duration;

use bytemuck::Zeroable;
use pyrolith_gpu::{Buffer, Device, Memory, Submission};
use pyrolith_graph::{PassTime, PassTimer};

use crate::Result;
use crate::frame::INITIAL_CAPACITIES;
use crate::shaders::ListSizes;

/// This many frames keep the GPU busy while the CPU wakes up. A swapchain holds a window to two.
pub(crate) const FRAMES_IN_FLIGHT: usize = 3;

/// What became of a frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameReport {
    /// False if a list on the GPU overflowed, so that something is missing. The list has grown since.
    pub is_complete: bool,
    /// The time that the CPU took to sync, record and submit the frame.
    pub cpu_time: Duration,
    /// When it finished, on the GPU's clock, if there is one.
    pub finished_at: Option<Duration>,
    /// How many rays it traced.
    pub rays: u64,
    /// The GPU time of each pass, if [passes are timed](crate::Renderer::set_pass_timing).
    pub passes: Vec<PassTime>,
    /// How many fragments of layers it needed room for.
    pub(crate) fragments: u32,
}

/// The memory that one frame reports to.
pub(crate) struct Feedback {
    pub timer: PassTimer,
    pub list_sizes: Buffer,
    pub pass_count: usize,
    /// The lengths that the frame's lists have.
    capacities: ListSizes,
}

struct Pending {
    feedback: Feedback,
    submission: Submission,
    cpu_time: Duration,
}

pub(crate) struct InFlight {
    device: Device,
    pending: VecDeque<Pending>,
    spare: Vec<Feedback>,
    pub capacities: ListSizes,
    /// The most frames that may be pending.
    pub limit: usize,
    /// The passes of all frames so far.
    pub submitted_passes: u64,
}

impl InFlight {
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            pending: VecDeque::new(),
            spare: Vec::new(),
            capacities: INITIAL_CAPACITIES,
            limit: FRAMES_IN_FLIGHT,
            submitted_passes: 0,
        }
    }

    /// Waits for the oldest frame if no other can begin before it ends.
    pub fn make_room(&mut self) -> Result<Option<FrameReport>> {
        if self.pending.len() < self.limit { Ok(None) } else { self.retire_oldest() }
    }

    /// Returns the reports of the frames that have finished, with no waiting.
    pub fn poll(&mut self) -> Result<Vec<FrameReport>> {
        let mut reports = Vec::new();
        while let Some(oldest) = self.pending.front()
            && self.device.is_finished(oldest.submission)?
        {
            reports.extend(self.retire_oldest()?);
        }
        Ok(reports)
    }

    /// Waits for all frames, and returns their reports.
    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        let mut reports = Vec::new();
        while let Some(report) = self.retire_oldest()? {
            reports.push(report);
        }
        Ok(reports)
    }

    /// Waits until at most `count` frames are pending. Returns whether those that it waited for are complete.
    pub fn wait_until_pending(&mut self, count: usize) -> Result<bool> {
        let mut is_complete = true;
        while self.pending.len() > count {
            is_complete &= self.retire_oldest()?.is_none_or(|report| report.is_complete);
        }
        Ok(is_complete)
    }

    pub fn feedback(&mut self, capacities: ListSizes) -> Result<Feedback> {
        if let Some(spare) = self.spare.pop() {
            return Ok(Feedback { capacities, ..spare });
        }
        let bytes = size_of::<ListSizes>() as u64;
        let list_sizes = Buffer::new(&self.device, "list sizes", bytes, Memory::Readback)?;
        Ok(Feedback { timer: PassTimer::default(), list_sizes, pass_count: 0, capacities })
    }

    pub fn push(&mut self, feedback: Feedback, submission: Submission, cpu_time: Duration) {
        self.submitted_passes += feedback.pass_count as u64;
        self.pending.push_back(Pending { feedback, submission, cpu_time });
    }

    /// Waits for the oldest frame, and grows the lists that it has filled.
    pub fn retire_oldest(&mut self) -> Result<Option<FrameReport>> {
        let Some(Pending { feedback, submission, cpu_time }) = self.pending.pop_front() else {
            return Ok(None);
        };
        self.device.wait(submission)?;
        let mut needed = ListSizes::zeroed();
        feedback.list_sizes.read_into(0, std::slice::from_mut(&mut needed))?;
        let report = FrameReport {
            is_complete: feedback.capacities.hold(&needed),
            cpu_time,
            rays: needed.rays.into(),
            fragments: needed.fragments,
            finished_at: feedback.timer.finished_at()?,
            passes: feedback.timer.passes()?,
        };
        self.spare.push(feedback);
        self.capacities.grow_for(&needed)?;
        Ok(Some(report))
    }
}
