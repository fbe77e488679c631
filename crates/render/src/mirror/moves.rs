//! The short way for instances that have only moved.

use std::ops::Range;

use glam::Affine3A;
use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Dispatch, Graph};

use super::instances::{rows, signed_scale};
use super::table::Table;
use crate::shaders::{ApplyMoves, Instance, MAX_WORKGROUPS, MOVE_GROUP, Motion, NONE};

/// Fewer changes than this are not worth a pass of their own.
pub(super) const CHANGES_WORTH_A_PASS: usize = 256;

/// Moves a row that the GPU already has, and queues the move among `motions`.
#[inline]
pub(super) fn queue(
    instances: &mut Table<Instance>,
    motions: &mut Table<Motion>,
    slot: u32,
    world: &Affine3A,
) {
    let (row, world_from_local) = (instances.unnoted(slot), rows(world));
    // An entity may be in the log many times.
    if row.world_from_local == world_from_local {
        return;
    }
    (row.world_from_local, row.signed_scale) = (world_from_local, signed_scale(world));
    let (vertices, signed_scale) = (BufferAddress::default(), row.signed_scale);
    if row.geometry == NONE {
        return instances.note(slot);
    }
    row.motion = motions.push(Motion { world_from_local, vertices, instance: slot, signed_scale });
}

/// Applies the `queued` rows of `motions`, which are on the GPU, to the instances there.
pub(super) fn apply(
    instances: &Table<Instance>,
    motions: &Table<Motion>,
    queued: Range<u32>,
) -> Graph {
    let mut graph = Graph::new();
    let instances = graph.import_buffer("instances", instances.buffer());
    let motions = graph.import_buffer("motions", motions.buffer());
    let (first, count) = (queued.start, queued.len() as u32);
    let groups = Dispatch::groups([count.div_ceil(MOVE_GROUP).min(MAX_WORKGROUPS), 1, 1]);
    graph.compute("apply moves", groups, move |pass| ApplyMoves {
        instances: pass.write(instances),
        motions: pass.write(motions),
        first,
        count,
    });
    graph
}
