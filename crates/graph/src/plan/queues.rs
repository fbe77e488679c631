//! Finds where work on one queue must wait for the other, and cuts the passes into submissions.
//!
//! A *position* counts the graph's opening as 0, its steps from 1, and its closing last. The opening
//! stands for all earlier work, and both ends are on the graphics queue.

use pyrolith_gpu::{Layout, Queue};

/// A dependency between positions on different queues.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct QueueDependency {
    pub from: usize,
    pub to: usize,
    /// Whether a semaphore wait is needed. It is not if the queue has already waited for `from`.
    pub waits: bool,
    /// The images that are released after `from` and acquired before `to`, each with its layouts
    /// before and after.
    pub images: Vec<(usize, Layout, Layout)>,
}

/// One command list. Batches are submitted in order, and the last is on the graphics queue.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Batch {
    pub queue: Queue,
    /// The index of the earlier batch that this one waits for.
    pub waits_for: Option<usize>,
    pub positions: Vec<usize>,
}

/// 0 for the graphics queue and 1 for the compute queue.
pub(super) fn queue_index(queue: Queue) -> usize {
    usize::from(queue != Queue::Graphics)
}

/// The latest position on each queue.
type Latest = [Option<usize>; 2];

pub(super) struct QueueTracker {
    /// The queue of each position. The last is the current position.
    queues: Vec<Queue>,
    /// The latest uses, and the latest writes, of each piece of memory.
    uses: Vec<Latest>,
    writes: Vec<Latest>,
    /// The latest position that each queue has waited for on the other queue.
    awaited: Latest,
    dependencies: Vec<QueueDependency>,
}

impl QueueTracker {
    pub fn new(memory_count: usize) -> Self {
        let opening = vec![[Some(0), None]; memory_count];
        let (queues, uses, writes) = (vec![Queue::Graphics], opening.clone(), opening);
        Self { queues, uses, writes, awaited: [None; 2], dependencies: Vec::new() }
    }

    /// Moves on to the next position.
    pub fn advance(&mut self, queue: Queue) {
        self.queues.push(queue);
    }

    /// Records a use of `memory`. `transfer` is the image and its layouts, if its contents come
    /// from the other queue.
    pub fn touch(
        &mut self,
        memory: usize,
        writes: bool,
        transfer: Option<(usize, Layout, Layout)>,
    ) {
        let (position, current) = self.current();
        let earlier = if writes { &self.uses } else { &self.writes };
        self.depend_on(earlier[memory][1 - current], transfer);
        self.uses[memory][current] = Some(position);
        if writes {
            self.writes[memory][current] = Some(position);
        }
    }

    /// Makes the current position wait for all earlier work on the other queue.
    pub fn join(&mut self) {
        let (_, current) = self.current();
        self.depend_on(self.queues.iter().rposition(|&queue| queue_index(queue) != current), None);
    }

    pub fn finish(self) -> (Vec<QueueDependency>, Vec<Batch>) {
        let (mut batches, mut batch_of) = (Vec::<Batch>::new(), Vec::new());
        let waits = || self.dependencies.iter().filter(|dependency| dependency.waits);
        let mut open = [None; 2];
        for (position, &queue) in self.queues.iter().enumerate() {
            let waits_for =
                waits().find(|wait| wait.to == position).map(|wait| batch_of[wait.from]);
            let batch = match open[queue_index(queue)] {
                Some(batch) if waits_for.is_none() => batch,
                _ => {
                    batches.push(Batch { queue, waits_for, positions: Vec::new() });
                    batches.len() - 1
                }
            };
            batches[batch].positions.push(position);
            batch_of.push(batch);
            // Ending the batch here lets the following passes run concurrently with the other
            // queue.
            let is_awaited = waits().any(|wait| wait.from == position);
            open[queue_index(queue)] = if is_awaited { None } else { Some(batch) };
        }
        (self.dependencies, batches)
    }

    fn current(&self) -> (usize, usize) {
        let position = self.queues.len() - 1;
        (position, queue_index(self.queues[position]))
    }

    fn depend_on(&mut self, from: Option<usize>, transfer: Option<(usize, Layout, Layout)>) {
        let (to, current) = self.current();
        let Some(from) = from else { return };
        let waits = Some(from) > self.awaited[current];
        if !waits && transfer.is_none() {
            return;
        }
        self.awaited[current] = self.awaited[current].max(Some(from));
        match self.dependencies.last_mut().filter(|last| last.to == to) {
            Some(known) => {
                known.from = known.from.max(from);
                known.waits |= waits;
                known.images.extend(transfer);
            }
            None => self.dependencies.push(QueueDependency {
                from,
                to,
                waits,
                images: Vec::from_iter(transfer),
            }),
        }
    }
}
