//! Follows each piece of memory through the passes, to find the barrier before each.
//!
//! The executor opens every graph with a full barrier, so nothing is pending at the start.

use pyrolith_gpu::{Access, ImageDesc, Layout, Queue};

use super::queues::{QueueTracker, queue_index};
use super::{Batch, QueueDependency, Resource, Shape, Use};

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub before: Access,
    pub after: Access,
    /// Each image that changes layout, with its layouts before and after.
    pub transitions: Vec<(usize, Layout, Layout)>,
}

impl Barrier {
    pub fn is_needed(&self) -> bool {
        !self.before.is_empty()
    }

    fn order(&mut self, before: Access, after: Access) {
        if !before.is_empty() {
            self.before |= before;
            self.after |= after;
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Hazards {
    /// The accesses that later work must wait for: the last write, or the access after the last
    /// transition.
    write: Access,
    /// The accesses to which that write is already visible.
    visible_to: Access,
    reads_since: Access,
}

pub(super) struct BarrierTracker<'a> {
    resources: &'a [Resource],
    slot_of: &'a [Option<usize>],
    checking: bool,
    /// The hazards of each imported resource, and then of each transient slot. A barrier orders
    /// work on one queue only, so each queue has its own hazards.
    hazards: Vec<[Hazards; 2]>,
    layouts: Vec<Layout>,
    /// The queue that last used each resource.
    owners: Vec<Queue>,
    queue: Queue,
    /// The dependencies between the queues, if any pass asks for the compute queue.
    queues: Option<QueueTracker>,
    has_drawn_to_window: bool,
}

impl<'a> BarrierTracker<'a> {
    pub fn new(
        resources: &'a [Resource],
        slot_of: &'a [Option<usize>],
        checking: bool,
        has_two_queues: bool,
    ) -> Self {
        // The checking mode has just cleared transient images to garbage, which must stay there.
        let fresh = if checking { Layout::CopyDestination } else { Layout::Undefined };
        let layouts =
            resources.iter().map(|r| r.import.map_or(fresh, |[before, _]| before)).collect();
        Self {
            resources,
            slot_of,
            checking,
            hazards: vec![Default::default(); 2 * resources.len()],
            layouts,
            owners: vec![Queue::Graphics; resources.len()],
            queue: Queue::Graphics,
            queues: has_two_queues.then(|| QueueTracker::new(2 * resources.len())),
            has_drawn_to_window: false,
        }
    }

    pub fn before(&mut self, uses: &[Use], queue: Queue) -> Barrier {
        if let Some(queues) = &mut self.queues {
            // Only the last command list waits for a swapchain image, so every pass from its first
            // use on must be in that list.
            let layouts = |used: &Use| self.resources[used.resource].import;
            self.has_drawn_to_window |=
                uses.iter().flat_map(layouts).any(|l| l[1] == Layout::Present);
            self.queue = if self.has_drawn_to_window { Queue::Graphics } else { queue };
            queues.advance(self.queue);
            if self.has_drawn_to_window || self.checking {
                queues.join();
            }
        }
        let mut barrier = Barrier::default();
        if self.checking {
            barrier.order(Access::ANY, Access::ANY);
        }
        for &Use { resource, access, .. } in uses {
            let layout = match self.resources[resource].shape {
                Shape::Image(desc) => layout_for(access, &desc),
                Shape::Buffer(_) => self.layouts[resource],
            };
            self.access(&mut barrier, resource, access, layout);
        }
        barrier
    }

    /// Ends the graph. Imported images get their final layouts, and writes become visible to the
    /// CPU.
    pub fn finish(mut self) -> (Barrier, Vec<QueueDependency>, Vec<Batch>) {
        let mut barrier = Barrier::default();
        if let Some(queues) = &mut self.queues {
            self.queue = Queue::Graphics;
            queues.advance(self.queue);
            queues.join();
            barrier.order(Access::ANY, Access::HOST_READ);
        }
        for (resource, &Resource { shape, import, .. }) in self.resources.iter().enumerate() {
            let state = (self.layouts[resource], self.owners[resource]);
            match (shape, import) {
                (Shape::Image(_), Some([_, after])) if state != (after, Queue::Graphics) => {
                    self.access(&mut barrier, resource, Access::ANY, after);
                }
                (Shape::Buffer(_), Some(_)) => {
                    barrier.order(self.hazards[resource][0].write.writes(), Access::HOST_READ);
                }
                _ => {}
            }
        }
        let (dependencies, batches) = self.queues.map(QueueTracker::finish).unwrap_or_default();
        (barrier, dependencies, batches)
    }

    fn access(&mut self, barrier: &mut Barrier, resource: usize, access: Access, layout: Layout) {
        let memory = self.slot_of[resource].map_or(resource, |slot| self.resources.len() + slot);
        let hazards = &mut self.hazards[memory][queue_index(self.queue)];
        let (writes, reads) = (access.writes(), access - access.writes());
        let mut old_layout = std::mem::replace(&mut self.layouts[resource], layout);

        if let Some(queues) = &mut self.queues {
            // Buffers, which have no layout, are shared by all queues.
            let owner = std::mem::replace(&mut self.owners[resource], self.queue);
            let changes_owner = owner != self.queue && old_layout != Layout::Undefined;
            let changes = changes_owner || old_layout != layout || !writes.is_empty();
            queues.touch(memory, changes, changes_owner.then_some((resource, old_layout, layout)));
            if changes_owner {
                // The ownership transfer is a full barrier, and also changes the layout.
                *hazards = Hazards::default();
                old_layout = layout;
            }
        }

        let earlier = hazards.write | hazards.reads_since;
        if old_layout != layout {
            // With no earlier use, the transition must still follow the graph's opening barrier.
            barrier.order(if earlier.is_empty() { Access::ANY } else { earlier }, access);
            barrier.transitions.push((resource, old_layout, layout));
            *hazards = Hazards { write: access, visible_to: access, reads_since: reads };
        } else if !writes.is_empty() {
            barrier.order(earlier, access);
        } else if !hazards.visible_to.contains(access) {
            barrier.order(hazards.write, access);
        }

        if writes.is_empty() {
            hazards.visible_to |= access;
            hazards.reads_since |= access;
        } else {
            *hazards = Hazards { write: writes, visible_to: Access::empty(), reads_since: reads };
        }
    }
}

fn layout_for(access: Access, desc: &ImageDesc) -> Layout {
    match access {
        Access::COLOR_ATTACHMENT | Access::DEPTH_ATTACHMENT => Layout::Attachment,
        Access::COPY_READ => Layout::CopySource,
        Access::COPY_WRITE => Layout::CopyDestination,
        _ => desc.shader_layout(),
    }
}
