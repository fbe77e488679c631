//! The kinds of queue, and points in their work.

/// Where a command list runs, from the most able to the least. An adapter with no queue of its own for a kind uses the graphics one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Queue {
    /// Runs every command.
    #[default]
    Graphics,
    /// Runs dispatches and copies, beside the graphics queue.
    Compute,
    /// Runs copies, beside the others.
    Transfer,
}

/// A point in the device's work, reached when a submitted command list has finished. The default
/// is reached from the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Submission {
    /// The number of its device, or 0 for the default.
    pub(crate) device: u64,
    /// Which of the device's queues it is on.
    pub(crate) queue_index: usize,
    /// The value of that queue's timeline.
    pub(crate) value: u64,
}

/// Graphics, compute, transfer, and one that only presents.
pub(crate) const MAX_QUEUES: usize = 4;

/// How far the timeline of each queue has come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimelineValues(pub [u64; MAX_QUEUES]);

impl TimelineValues {
    pub fn has_reached(&self, submission: Submission) -> bool {
        self.0[submission.queue_index] >= submission.value
    }
}
