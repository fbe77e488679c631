//! Decides when a dropped resource may be destroyed. Nothing here calls a driver.
//!
//! Every command list takes a ticket when it begins. Something dropped waits for all tickets
//! given out before the drop, so it also outlives lists that were recorded but not yet submitted.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

pub(crate) struct Retirement<T> {
    next_ticket: u64,
    /// In ticket order, each with the timeline value that ends it once it is submitted.
    unfinished: Vec<(Ticket, Option<u64>)>,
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

    /// The list's work is over when the timeline reaches `value`: 0 if it was never submitted.
    pub fn end(&mut self, ticket: Ticket, value: u64) {
        if let Ok(index) = self.unfinished.binary_search_by_key(&ticket, |&(ticket, _)| ticket) {
            self.unfinished[index].1 = Some(value);
        }
    }

    pub fn retire(&mut self, item: T) {
        self.dropped.push_back((Ticket(self.next_ticket), item));
    }

    /// Takes what nothing can use any more, given that the timeline has reached `completed`.
    pub fn collect(&mut self, completed: u64) -> Vec<T> {
        self.unfinished.retain(|(_, value)| value.is_none_or(|value| value > completed));
        let oldest = self.unfinished.first().map_or(Ticket(u64::MAX), |&(ticket, _)| ticket);
        let free =
            self.dropped.partition_point(|&(first_unaffected, _)| first_unaffected <= oldest);
        self.dropped.drain(..free).map(|(_, item)| item).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_for_lists_recorded_before_the_drop_in_whatever_order_they_are_submitted() {
        let mut retirement = Retirement::new();
        let (first, second) = (retirement.begin(), retirement.begin());
        retirement.retire("buffer");
        retirement.end(second, 1);
        assert!(retirement.collect(1).is_empty(), "the first list is still open");
        retirement.end(first, 2);
        assert!(retirement.collect(1).is_empty(), "the first list is still running");
        assert_eq!(retirement.collect(2), ["buffer"]);
    }

    #[test]
    fn later_and_abandoned_lists_hold_nothing_back() {
        let mut retirement = Retirement::new();
        let abandoned = retirement.begin();
        retirement.retire("early");
        let _open = retirement.begin();
        retirement.retire("late");
        retirement.end(abandoned, 0);
        assert_eq!(retirement.collect(0), ["early"]);
    }
}
