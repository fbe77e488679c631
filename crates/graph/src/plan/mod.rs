//! Plans a graph in pure stages: which passes run, where resources live, and what waits for what.

mod aliasing;
mod barriers;
mod levels;
mod queues;
#[cfg(test)]
mod tests;

use pyrolith_gpu::{Access, ImageDesc, ImageUsage, Layout, Queue};
use smallvec::SmallVec;

pub(crate) use self::barriers::Barrier;
use self::barriers::BarrierTracker;
pub(crate) use self::queues::{Batch, QueueDependency};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Buffer(u64),
    Image(ImageDesc),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Resource {
    pub name: &'static str,
    pub shape: Shape,
    /// The layouts before and after the graph, if the resource is imported.
    pub import: Option<[Layout; 2]>,
}

/// All the accesses of one pass to one resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Use {
    pub resource: usize,
    pub access: Access,
    /// Whether the use is a write that need not be ordered with other shared writes.
    pub is_shared: bool,
}

/// The uses of one pass. They rarely need a heap allocation.
pub(crate) type Uses = SmallVec<[Use; 24]>;

impl Use {
    pub fn new(resource: usize, access: Access) -> Self {
        Self { resource, access, is_shared: false }
    }

    pub fn add(uses: &mut Uses, resource: usize, access: Access) {
        Self::new(resource, access).add_to(uses);
    }

    pub fn add_to(self, uses: &mut Uses) {
        match uses.iter_mut().find(|known| known.resource == self.resource) {
            Some(known) => {
                known.access |= self.access;
                known.is_shared &= self.is_shared;
            }
            None => uses.push(self),
        }
    }

    fn writes(&self) -> bool {
        !self.access.writes().is_empty()
    }
}

/// A pass's name and uses.
type Declaration<'a> = (&'static str, &'a [Use]);

/// How passes are ordered on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Schedule {
    /// Independent passes overlap, unless any pass is on the compute queue.
    Overlapped,
    /// Passes run in the order in which they were added.
    InOrder,
    /// Passes run in order, with full barriers and no aliased memory.
    Checking,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub barrier: Barrier,
    pub pass: usize,
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub last_barrier: Barrier,
    /// The transient memory to provide. Several resources may alias one slot.
    pub slots: Vec<Resource>,
    /// Each resource's slot, or `None` for an imported or unused resource.
    pub slot_of: Vec<Option<usize>>,
    /// This and `batches` are empty if every pass runs on the graphics queue.
    pub dependencies: Vec<QueueDependency>,
    pub batches: Vec<Batch>,
}

impl Plan {
    /// Plans a graph. `queue_of` gives the queue that a pass asks for.
    pub fn new(
        resources: &[Resource],
        passes: &[Declaration],
        queue_of: impl Fn(usize) -> Queue,
        schedule: Schedule,
    ) -> Result<Self> {
        if passes.iter().flat_map(|(_, uses)| *uses).any(|used| used.resource >= resources.len()) {
            return Err(Error::ForeignHandle);
        }
        let order = live_passes(resources, passes);
        let needed: Vec<_> = order.iter().map(|&pass| passes[pass]).collect();
        let checking = schedule == Schedule::Checking;
        let resources = with_usages(resources, &needed, checking)?;
        let has_two_queues = order.iter().any(|&pass| queue_of(pass) != Queue::Graphics);
        let levels = match schedule {
            Schedule::Overlapped if !has_two_queues => {
                levels::dependency_levels(&resources, passes, &order)
            }
            _ => order.iter().map(|&pass| vec![pass]).collect(),
        };
        // From here on, each level is treated as one pass.
        let merged_uses = |level: &Vec<usize>| {
            let mut uses = Uses::new();
            for used in level.iter().flat_map(|&pass| passes[pass].1) {
                used.add_to(&mut uses);
            }
            uses
        };
        let level_uses: Vec<_> = levels.iter().map(merged_uses).collect();
        let (slots, slot_of) = aliasing::assign_slots(&resources, &level_uses, !checking);

        let mut tracker = BarrierTracker::new(&resources, &slot_of, checking, has_two_queues);
        let mut steps = Vec::with_capacity(order.len());
        for (level, uses) in levels.iter().zip(&level_uses) {
            let mut barrier = tracker.before(uses, queue_of(level[0]));
            steps.extend(
                level.iter().map(|&pass| Step { barrier: std::mem::take(&mut barrier), pass }),
            );
        }
        let (last_barrier, dependencies, batches) = tracker.finish();
        Ok(Self { steps, last_barrier, slots, slot_of, dependencies, batches })
    }
}

/// Culls the passes that no imported resource depends on, and returns the rest in order. A write
/// may be partial, so it never makes an earlier write dead.
pub(crate) fn live_passes(resources: &[Resource], passes: &[Declaration]) -> Vec<usize> {
    let mut is_live: Vec<_> = resources.iter().map(|resource| resource.import.is_some()).collect();
    let mut order = Vec::new();
    for (pass, (_, uses)) in passes.iter().enumerate().rev() {
        let uses = uses.iter().filter(|used| used.resource < resources.len());
        if uses.clone().any(|used| used.writes() && is_live[used.resource]) {
            for used in uses {
                is_live[used.resource] = true;
            }
            order.push(pass);
        }
    }
    order.reverse();
    order
}

/// Checks each use, and gives transient images the usage that their passes need.
fn with_usages(
    resources: &[Resource],
    passes: &[Declaration],
    checking: bool,
) -> Result<Vec<Resource>> {
    let mut resources = resources.to_vec();
    let mut written: Vec<_> = resources.iter().map(|resource| resource.import.is_some()).collect();
    for &(pass, uses) in passes {
        for used in uses {
            let Resource { name, shape, import } = &mut resources[used.resource];
            let invalid = |problem| Err(Error::InvalidPass { pass, problem, resource: name });
            written[used.resource] |= used.writes();
            if !written[used.resource] {
                return invalid("reads, before anything has written it,");
            }
            let Shape::Image(desc) = shape else { continue };
            let usage = image_usage(used.access);
            if usage.contains(ImageUsage::ATTACHMENT) && usage != ImageUsage::ATTACHMENT {
                return invalid("both draws to and binds");
            }
            if import.is_none() {
                desc.usage |= if checking { usage | ImageUsage::COPY } else { usage };
            } else if !desc.usage.contains(usage) {
                return invalid("needs a usage that is missing from");
            }
        }
    }
    Ok(resources)
}

fn image_usage(access: Access) -> ImageUsage {
    [
        (Access::COMPUTE_READ | Access::GRAPHICS_READ | Access::RAY_READ, ImageUsage::SAMPLED),
        (Access::COMPUTE_WRITE | Access::GRAPHICS_WRITE | Access::RAY_WRITE, ImageUsage::STORAGE),
        (Access::COLOR_ATTACHMENT | Access::DEPTH_ATTACHMENT, ImageUsage::ATTACHMENT),
        (Access::COPY_READ | Access::COPY_WRITE, ImageUsage::COPY),
    ]
    .into_iter()
    .filter_map(|(accesses, usage)| access.intersects(accesses).then_some(usage))
    .collect()
}
