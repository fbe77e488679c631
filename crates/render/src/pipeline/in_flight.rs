//! Frames that the GPU is working on, and what they report back: times, and lists that overflowed.

use std::collections::VecDeque;
use std::time::Duration;

use bytemuck::Zeroable;
use pyrolith_gpu::{Buffer, Device, Memory, Submission};
use pyrolith_graph::{PassTime, PassTimer};

use crate::shaders::{ListSizes, MAX_SLOTS};
use crate::{Error, Result};

/// Enough to keep the GPU busy while the CPU wakes up. A swapchain holds a window to two.
const MAX_IN_FLIGHT: usize = 3;

const INITIAL_CAPACITIES: ListSizes = ListSizes {
    visible_clusters: 1 << 18,
    large_triangles: 1 << 16,
    tiles: 1 << 18,
    fragments: 1 << 21,
    rays: u32::MAX,
};

/// What became of a frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameReport {
    /// False if a list on the GPU overflowed, so that something is missing. It has grown since.
    pub is_complete: bool,
    /// The time that the CPU took to sync, record and submit it.
    pub cpu_time: Duration,
    /// When it finished, on the GPU's clock, if there is one.
    pub finished_at: Option<Duration>,
    /// How many rays it traced.
    pub rays: u64,
    /// The GPU time of each pass, if [passes are timed](crate::Renderer::set_pass_timing).
    pub passes: Vec<PassTime>,
}

/// Where one frame reports to.
pub(crate) struct Feedback {
    pub timer: PassTimer,
    pub list_sizes: Buffer,
}

struct Pending {
    feedback: Feedback,
    submission: Submission,
    capacities: ListSizes,
    cpu_time: Duration,
}

pub(crate) struct InFlight {
    device: Device,
    pending: VecDeque<Pending>,
    spare: Vec<Feedback>,
    pub capacities: ListSizes,
}

impl InFlight {
    pub fn new(device: &Device) -> Self {
        let (pending, spare) = Default::default();
        Self { device: device.clone(), pending, spare, capacities: INITIAL_CAPACITIES }
    }

    /// Waits for the oldest frame if no other can begin before it ends.
    pub fn make_room(&mut self) -> Result<Option<FrameReport>> {
        if self.pending.len() < MAX_IN_FLIGHT { Ok(None) } else { self.retire_oldest() }
    }

    /// The reports of the frames that have finished, with no waiting.
    pub fn poll(&mut self) -> Result<Vec<FrameReport>> {
        let mut reports = Vec::new();
        while let Some(oldest) = self.pending.front()
            && self.device.is_finished(oldest.submission)?
        {
            reports.extend(self.retire_oldest()?);
        }
        Ok(reports)
    }

    pub fn finish(&mut self) -> Result<Vec<FrameReport>> {
        std::iter::from_fn(|| self.retire_oldest().transpose()).collect()
    }

    pub fn feedback(&mut self) -> Result<Feedback> {
        if let Some(spare) = self.spare.pop() {
            return Ok(spare);
        }
        let list_sizes =
            Buffer::new(&self.device, "demand", size_of::<ListSizes>() as u64, Memory::Readback)?;
        Ok(Feedback { timer: PassTimer::default(), list_sizes })
    }

    pub fn push(&mut self, feedback: Feedback, submission: Submission, cpu_time: Duration) {
        self.pending.push_back(Pending {
            feedback,
            submission,
            capacities: self.capacities,
            cpu_time,
        });
    }

    pub fn retire_oldest(&mut self) -> Result<Option<FrameReport>> {
        let Some(Pending { feedback, submission, capacities, cpu_time }) = self.pending.pop_front()
        else {
            return Ok(None);
        };
        self.device.wait(submission)?;
        let mut list_sizes = ListSizes::zeroed();
        feedback.list_sizes.read_into(0, std::slice::from_mut(&mut list_sizes))?;
        let report = FrameReport {
            is_complete: lengths(&list_sizes)
                .iter()
                .zip(lengths(&capacities))
                .all(|(need, had)| need <= had),
            cpu_time,
            rays: list_sizes.rays.into(),
            finished_at: feedback.timer.finished_at()?,
            passes: feedback.timer.passes()?,
        };
        self.spare.push(feedback);
        self.grow(list_sizes)?;
        Ok(Some(report))
    }

    /// Grows a list before it is full, so that a camera which moves smoothly never overflows it.
    fn grow(&mut self, list_sizes: ListSizes) -> Result<()> {
        if list_sizes.visible_clusters > MAX_SLOTS {
            return Err(Error::TooMuchGeometry);
        }
        let capacities =
            bytemuck::cast_slice_mut::<_, u32>(std::slice::from_mut(&mut self.capacities));
        for (capacity, &needed) in capacities.iter_mut().zip(lengths(&list_sizes)) {
            if needed > *capacity - *capacity / 8 {
                *capacity = needed.saturating_add(needed / 2);
            }
        }
        self.capacities.visible_clusters = self.capacities.visible_clusters.min(MAX_SLOTS);
        Ok(())
    }
}

fn lengths(list_sizes: &ListSizes) -> &[u32] {
    bytemuck::cast_slice(std::slice::from_ref(list_sizes))
}
