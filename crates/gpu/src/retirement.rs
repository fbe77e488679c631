//! Decides when a dropped resource may be destroyed. Nothing here calls a driver.
//!
//! Every command list takes a ticket when it begins. Something dropped waits for all tickets
//! given out before the drop, so it also outlives lists that were recorded but not yet submitted.

use std::collections::VecDeque;

use crate::Submission;
use crate::queue::Progress;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

pub(crate) struct Retirement<T> {
    next_ticket: u64,
    /// In ticket order, each with the submission that ends it once there is one.
    unfinished: Vec<(Ticket, Option<Submission>)>,
    /// Each with the first ticket that cannot have used it.
    dropped: VecDeque<(Ticket, T)>,
}

impl<T> Retirement<T> {
    pub fn new() -> Self {
        Self { next_ticket: 0, unfinished: Vec::new(), dropped: VecDeque::new() }
    }

    pub fn begin(&mut self) -> Ticket {
        let ticket = Ticket(self.next_ticket);
        self.next_ticket += 1;
        self.unfinished.push((ticket, None));
        ticket
    }

    /// The list's work is over at `submission`, which is the default if it was never submitted.
    pub fn end(&mut self, ticket: Ticket, submission: Submission) {
        if let Ok(index) = self.unfinished.binary_search_by_key(&ticket, |&(ticket, _)| ticket) {
            self.unfinished[index].1 = Some(submission);
        }
    }

    /// Whether the list is being recorded, or was running at the last collection.
    pub fn is_unfinished(&self, ticket: Ticket) -> bool {
        self.unfinished.binary_search_by_key(&ticket, |&(ticket, _)| ticket).is_ok()
    }

    pub fn retire(&mut self, item: T) {
        self.dropped.push_back((Ticket(self.next_ticket), item));
    }

    /// Takes what nothing can use any more.
    pub fn collect(&mut self, progress: Progress) -> Vec<T> {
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
        Submission { device: 1, lane: 0, value }
    }

    #[test]
    fn waits_for_every_queue() {
        let mut retirement = Retirement::new();
        let copy = retirement.begin();
        retirement.end(copy, Submission { device: 1, lane: 2, value: 1 });
        retirement.retire("buffer");
        assert!(retirement.collect(Progress([9, 9, 0, 9])).is_empty());
        assert_eq!(retirement.collect(Progress([0, 0, 1, 0])), ["buffer"]);
    }

    #[test]
    fn waits_for_lists_recorded_before_the_drop_in_whatever_order_they_are_submitted() {
        let mut retirement = Retirement::new();
        let (first, second) = (retirement.begin(), retirement.begin());
        retirement.retire("buffer");
        retirement.end(second, at(1));
        assert!(
            retirement.collect(Progress([1, 0, 0, 0])).is_empty(),
            "the first list is still open"
        );
        retirement.end(first, at(2));
        assert!(
            retirement.collect(Progress([1, 0, 0, 0])).is_empty(),
            "the first list is still running"
        );
        assert_eq!(retirement.collect(Progress([2, 0, 0, 0])), ["buffer"]);
    }

    #[test]
    fn later_and_abandoned_lists_hold_nothing_back() {
        let mut retirement = Retirement::new();
        let abandoned = retirement.begin();
        retirement.retire("early");
        let _open = retirement.begin();
        retirement.retire("late");
        retirement.end(abandoned, at(0));
        assert_eq!(retirement.collect(Progress([0, 0, 0, 0])), ["early"]);
    }
}
