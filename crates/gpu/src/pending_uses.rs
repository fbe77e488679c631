//! The ranges of one mapped buffer that submitted work may still use. Nothing here calls a driver.

use std::ops::Range;

use smallvec::SmallVec;

use crate::Submission;
use crate::queue::TimelineValues;

/// Each range of bytes with the submission that uses it. Two frames in flight need no heap allocation.
#[derive(Default)]
pub(crate) struct PendingUses(SmallVec<[(Range<u64>, Submission); 2]>);

impl PendingUses {
    /// Records a use, and forgets the finished ones so that a buffer which the CPU never touches
    /// again does not collect them.
    pub fn add(&mut self, bytes: Range<u64>, submission: Submission, progress: TimelineValues) {
        self.0.retain(|(_, earlier)| !progress.has_reached(*earlier));
        self.0.push((bytes, submission));
    }

    /// A submission that must finish before the CPU may touch `bytes`.
    pub fn blocker(&self, bytes: &Range<u64>) -> Option<Submission> {
        let overlaps = |used: &Range<u64>| used.start.max(bytes.start) < used.end.min(bytes.end);
        self.0.iter().find(|(used, _)| overlaps(used)).map(|&(_, submission)| submission)
    }

    /// Forgets the use by a submission that has finished.
    pub fn remove(&mut self, finished: Submission) {
        self.0.retain(|(_, submission)| *submission != finished);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(queue_index: usize, value: u64) -> Submission {
        Submission { device: 1, queue_index, value }
    }

    #[test]
    fn only_overlapping_bytes_wait_and_they_wait_for_every_queue() {
        let mut pending = PendingUses::default();
        pending.add(16..32, at(0, 1), TimelineValues::default());
        pending.add(24..48, at(1, 1), TimelineValues::default());
        for free in [0..16, 48..64, 20..20] {
            assert_eq!(pending.blocker(&free), None);
        }
        assert_eq!(pending.blocker(&(31..32)), Some(at(0, 1)));
        pending.remove(at(0, 1));
        assert_eq!(pending.blocker(&(31..32)), Some(at(1, 1)));
        assert_eq!(pending.blocker(&(0..24)), None);
    }

    #[test]
    fn a_buffer_that_every_frame_uses_keeps_only_the_frames_in_flight() {
        let mut pending = PendingUses::default();
        for frame in 2..100 {
            pending.add(0..4, at(0, frame), TimelineValues([frame - 2, 0, 0, 0]));
        }
        assert_eq!(pending.0[..], [(0..4, at(0, 98)), (0..4, at(0, 99))]);
    }
}
