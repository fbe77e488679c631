//! Decides when a dropped resource may be destroyed. Nothing here calls a driver.
//!
//! Every command list takes a ticket when it begins. Something dropped waits for all tickets
//! given out before the drop, so it also outlives lists that were recorded but not yet submitted.

use std::collections::VecDeque;

use crate::Submission;
use crate::queue::TimelineValues;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

pub(crate) struct DeletionQueue<T> {
    next_ticket: u64,
    /// The unfinished command lists in ticket order, each with its submission once it has one.
    unfinished: Vec<(Ticket, Option<Submission>)>,
    /// The dropped resources, each with the first ticket that cannot have used it.
    dropped: VecDeque<(Ticket, T)>,
}

impl<T> DeletionQueue<T> {
    pub fn new() -> Self {
        Self { next_ticket: 0, unfinished: Vec::new(), dropped: VecDeque::new() }
    }

    pub fn begin(&mut self) -> Ticket {
        let ticket = Ticket(self.next_ticket);
        self.next_ticket += 1;
        self.unfinished.push((ticket, None));
        ticket
    }

    /// Records that a list's work ends at `submission`, which is the default if the list was never
    /// submitted.
    pub fn end(&mut self, ticket: Ticket, submission: Submission) {
        if let Ok(index) = self.unfinished.binary_search_by_key(&ticket, |&(ticket, _)| ticket) {
            self.unfinished[index].1 = Some(submission);
        }
    }

    /// Whether the list is being recorded, or was running at the last collection.
    pub fn is_unfinished(&self, ticket: Ticket) -> bool {
        self.unfinished.binary_search_by_key(&ticket, |&(ticket, _)| ticket).is_ok()
    }

    pub fn defer(&mut self, item: T) {
        self.dropped.push_back((Ticket(self.next_ticket), item));
    }

    /// Removes and returns the resources that no list can use any more.
    pub fn collect(&mut self, progress: TimelineValues) -> Vec<T> {
        self.unfinished.retain(|(_, end)| end.is_none_or(|end| !progress.has_reached(end)));
        let oldest = self.unfinished.first().map_or(Ticket(u64::MAX), |&(ticket, _)| ticket);
        let free =
            self.dropped.partition_point(|&(first_unaffected, _)| first_unaffected <= oldest);
        self.dropped.drain(..free).map(|(_, item)| item).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(value: u64) -> Submission {
        Submission { device: 1, queue_index: 0, value }
    }

    #[test]
    fn waits_for_every_queue() {
        let mut deletion_queue = DeletionQueue::new();
        let copy = deletion_queue.begin();
        deletion_queue.end(copy, Submission { device: 1, queue_index: 2, value: 1 });
        deletion_queue.defer("buffer");
        assert!(deletion_queue.collect(TimelineValues([9, 9, 0, 9])).is_empty());
        assert_eq!(deletion_queue.collect(TimelineValues([0, 0, 1, 0])), ["buffer"]);
    }

    #[test]
    fn waits_for_lists_recorded_before_the_drop_in_whatever_order_they_are_submitted() {
        let mut deletion_queue = DeletionQueue::new();
        let (first, second) = (deletion_queue.begin(), deletion_queue.begin());
        deletion_queue.defer("buffer");
        deletion_queue.end(second, at(1));
        assert!(
            deletion_queue.collect(TimelineValues([1, 0, 0, 0])).is_empty(),
            "the first list is still open"
        );
        deletion_queue.end(first, at(2));
        assert!(
            deletion_queue.collect(TimelineValues([1, 0, 0, 0])).is_empty(),
            "the first list is still running"
        );
        assert_eq!(deletion_queue.collect(TimelineValues([2, 0, 0, 0])), ["buffer"]);
    }

    #[test]
    fn later_and_abandoned_lists_hold_nothing_back() {
        let mut deletion_queue = DeletionQueue::new();
        let abandoned = deletion_queue.begin();
        deletion_queue.defer("early");
        let _open = deletion_queue.begin();
        deletion_queue.defer("late");
        deletion_queue.end(abandoned, at(0));
        assert_eq!(deletion_queue.collect(TimelineValues([0, 0, 0, 0])), ["early"]);
    }
}
