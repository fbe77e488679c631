//! The kinds of queue, and points on their timelines.

/// The queue that a command list runs on, from the most capable to the least. Where an adapter has
/// no dedicated queue of a kind, the graphics queue stands in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Queue {
    /// Runs every command.
    #[default]
    Graphics,
    /// Runs dispatches and copies, concurrently with the graphics queue.
    Compute,
    /// Runs copies, concurrently with the other queues.
    Transfer,
}

/// A point in the device's work, reached when a submitted command list has finished. The default
/// is reached from the start.
#[doc(alias = "Fence")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Submission {
    /// The id of the device, or 0 for the default submission.
    pub(crate) device: u64,
    /// The index of the queue among the device's queues.
    pub(crate) queue_index: usize,
    /// The value of that queue's timeline.
    pub(crate) value: u64,
}

/// A device has at most a graphics, a compute, a transfer and a present-only queue.
pub(crate) const MAX_QUEUES: usize = 4;

/// A value of each queue's timeline semaphore.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimelineValues(pub [u64; MAX_QUEUES]);

impl TimelineValues {
    pub fn has_reached(&self, submission: Submission) -> bool {
        self.0[submission.queue_index] >= submission.value
    }
}
