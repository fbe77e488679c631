//! Aliases transient resources: resources whose lifetimes do not overlap share one slot of memory.

use super::{Resource, Shape, Uses};

/// Returns the slots, and each resource's slot. Images share a slot only if their descriptions are
/// equal. A buffer takes the free slot that is closest to its size.
pub(super) fn assign_slots(
    resources: &[Resource],
    steps: &[Uses],
    share: bool,
) -> (Vec<Resource>, Vec<Option<usize>>) {
    let uses = || (0..).zip(steps).flat_map(|(step, uses)| uses.iter().map(move |u| (step, u)));
    let mut last_step = vec![0u32; resources.len()];
    for (step, used) in uses() {
        last_step[used.resource] = step;
    }

    // Each slot, with the last step that uses it so far.
    let mut slots = Vec::<(Resource, u32)>::new();
    let mut slot_of = vec![None; resources.len()];
    for (step, used) in uses() {
        let resource = resources[used.resource];
        if resource.import.is_some() || slot_of[used.resource].is_some() {
            continue;
        }
        let free =
            slots.iter().enumerate().filter(|(_, (_, busy_until))| share && *busy_until < step);
        let candidates =
            free.filter_map(|(i, (slot, _))| Some((size_mismatch(slot.shape, resource.shape)?, i)));
        let index = candidates.min().map_or(slots.len(), |(_, index)| index);
        if index == slots.len() {
            slots.push((resource, 0));
        }
        let (slot, busy_until) = &mut slots[index];
        if let (Shape::Buffer(size), Shape::Buffer(needed)) = (&mut slot.shape, resource.shape) {
            *size = needed.max(*size);
        }
        *busy_until = last_step[used.resource];
        slot_of[used.resource] = Some(index);
    }
    (slots.into_iter().map(|(slot, _)| slot).collect(), slot_of)
}

/// How badly a resource fits a slot, or `None` if it may not use the slot. Aliasing costs a
/// barrier, which a buffer of a very different size would not repay.
fn size_mismatch(slot: Shape, resource: Shape) -> Option<u64> {
    match (slot, resource) {
        (Shape::Buffer(a), Shape::Buffer(b)) => (a.max(b) / 8 <= a.min(b)).then(|| a.abs_diff(b)),
        _ => (slot == resource).then_some(0),
    }
}
