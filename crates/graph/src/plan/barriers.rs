//! Follows each piece of memory through the passes, to find the barrier before each.
//!
//! The executor opens every graph with a full barrier, so nothing is pending at the start.

use pyrolith_gpu::{Access, ImageDesc, Layout};

use super::{Resource, Shape, Use};

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub before: Access,
    pub after: Access,
    /// An image, and its layouts before and after.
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
    /// What later work must wait for: the last write, or what followed the last transition.
    write: Access,
    /// The accesses that already see it.
    visible_to: Access,
    reads_since: Access,
}

pub(super) struct Tracker<'a> {
    resources: &'a [Resource],
    slot_of: &'a [Option<usize>],
    checking: bool,
    /// For imports by resource, and after those for transient memory by slot.
    hazards: Vec<Hazards>,
    layouts: Vec<Layout>,
}

impl<'a> Tracker<'a> {
    pub fn new(resources: &'a [Resource], slot_of: &'a [Option<usize>], checking: bool) -> Self {
        // The checking mode has just cleared transient images to garbage, which must stay there.
        let fresh = if checking { Layout::CopyDestination } else { Layout::Undefined };
        let layouts =
            resources.iter().map(|r| r.import.map_or(fresh, |[before, _]| before)).collect();
        let hazards = vec![Hazards::default(); 2 * resources.len()];
        Self { resources, slot_of, checking, hazards, layouts }
    }

    pub fn before(&mut self, uses: &[Use]) -> Barrier {
        let mut barrier = Barrier::default();
        if self.checking {
            barrier.order(Access::ANY, Access::ANY);
        }
        for &Use { resource, access } in uses {
            let layout = match self.resources[resource].shape {
                Shape::Image(desc) => layout_for(access, &desc),
                Shape::Buffer(_) => self.layouts[resource],
            };
            self.access(&mut barrier, resource, access, layout);
        }
        barrier
    }

    /// Leaves imported images as their owners expect them, and writes visible to the CPU.
    pub fn finish(mut self) -> Barrier {
        let mut barrier = Barrier::default();
        for (resource, &Resource { shape, import, .. }) in self.resources.iter().enumerate() {
            match (shape, import) {
                (Shape::Image(_), Some([_, after])) if after != self.layouts[resource] => {
                    self.access(&mut barrier, resource, Access::ANY, after);
                }
                (Shape::Buffer(_), Some(_)) => {
                    barrier.order(self.hazards[resource].write.writes(), Access::HOST_READ);
                }
                _ => {}
            }
        }
        barrier
    }

    fn access(&mut self, barrier: &mut Barrier, resource: usize, access: Access, layout: Layout) {
        let memory = self.slot_of[resource].map_or(resource, |slot| self.resources.len() + slot);
        let hazards = &mut self.hazards[memory];
        let earlier = hazards.write | hazards.reads_since;
        let (writes, reads) = (access.writes(), access - access.writes());
        let old_layout = std::mem::replace(&mut self.layouts[resource], layout);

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
