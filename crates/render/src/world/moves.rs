//! The fast path for many instances that have only moved: one packed upload, which a pass scatters.

use std::ops::Range;

use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Dispatch, Graph};
use pyrolith_scene::{Entity, Scene};
use rayon::prelude::*;

use super::bounds::BoundsCache;
use super::instances::{rows, signed_scale};
use crate::resident::table::Table;
use crate::shaders::{ApplyMoves, Instance, MAX_WORKGROUPS, MOVE_GROUP, Motion, NONE};

/// The fast path scans every instance, so it takes this many changes, and one for this many instances.
const CHANGES_WORTH_A_PASS: usize = 256;
const ROWS_FOR_A_THREAD: usize = 4096;

pub(super) fn are_many(changes: usize, instances: &Table<Instance>) -> bool {
    let count = instances.rows().len();
    instances.sent() > 0 && changes >= CHANGES_WORTH_A_PASS.max(count / CHANGES_WORTH_A_PASS)
}

/// The fast path's lists, which keep their memory from one frame to the next.
#[derive(Default)]
pub(super) struct Moves {
    /// For each instance, its entity, unless it is posed or a billboard.
    pub owners: Vec<Option<Entity>>,
    /// Indexed by entity.
    has_moved: Vec<bool>,
    /// For each run of rows, the slots that have moved.
    runs: Vec<Vec<u32>>,
    slots: Vec<u32>,
}

impl Moves {
    pub fn mark(&mut self, moved: impl Iterator<Item = Entity>, entity_count: usize) {
        self.has_moved.clear();
        self.has_moved.resize(entity_count, false);
        for entity in moved {
            if let Some(has_moved) = self.has_moved.get_mut(entity.index()) {
                *has_moved = true;
            }
        }
    }

    pub fn has_moved(&self, entity: Entity) -> bool {
        self.has_moved[entity.index()]
    }

    /// Moves the rows of the marked entities, on all cores, and queues the moves among `motions`.
    pub fn queue(
        &mut self,
        scene: &Scene,
        instances: &mut Table<Instance>,
        motions: &mut Table<Motion>,
        bounds: &mut BoundsCache,
    ) {
        let Self { owners, has_moved, runs, slots } = self;
        runs.resize_with(owners.len().div_ceil(ROWS_FOR_A_THREAD), Vec::new);
        runs.par_iter_mut().zip(owners.par_chunks(ROWS_FOR_A_THREAD)).enumerate().for_each(
            |(number, (run, owners))| {
                let owned = ((number * ROWS_FOR_A_THREAD) as u32..).zip(owners);
                run.clear();
                run.extend(
                    owned
                        .filter(|(_, owner)| owner.is_some_and(|own| has_moved[own.index()]))
                        .map(|(slot, _)| slot),
                );
            },
        );
        slots.clear();
        for run in &*runs {
            slots.extend_from_slice(run);
        }

        let world_of = scene.world_transforms();
        let first = motions.rows().len();
        let (sent, before) = (instances.sent(), instances.rows());
        motions.extend(slots.par_iter().with_min_len(ROWS_FOR_A_THREAD / 4).map(|&slot| {
            let world = owners[slot as usize].and_then(&world_of).unwrap_or_default();
            let world_from_local = rows(&world);
            let needs_scatter = (slot as usize) < sent
                && world_from_local != before[slot as usize].world_from_local;
            let instance = if needs_scatter { slot } else { NONE };
            Motion {
                world_from_local,
                vertices: BufferAddress::default(),
                instance,
                signed_scale: signed_scale(&world),
            }
        }));

        let queued = motions.rows();
        instances.rows_mut_untracked().par_chunks_mut(ROWS_FOR_A_THREAD).zip(&*runs).for_each(
            |(rows, run)| {
                let start =
                    first + run.first().map_or(0, |own| slots.partition_point(|slot| slot < own));
                for (index, &slot) in (start..).zip(run) {
                    let (row, motion) =
                        (&mut rows[slot as usize % ROWS_FOR_A_THREAD], &queued[index]);
                    (row.world_from_local, row.signed_scale) =
                        (motion.world_from_local, motion.signed_scale);
                    if motion.instance == slot {
                        row.motion = index as u32;
                    }
                }
            },
        );
        for &slot in &*slots {
            bounds.invalidate(slot);
        }
    }
}

/// Applies the `queued` rows of `motions`, which are on the GPU, to the instances there.
pub(super) fn apply(
    instances: &Table<Instance>,
    motions: &Table<Motion>,
    queued: Range<u32>,
) -> Graph {
    let mut graph = Graph::new();
    let instances = instances.import(&mut graph);
    let motions = motions.import(&mut graph);
    let (first, count) = (queued.start, queued.len() as u32);
    let groups = Dispatch::groups([count.div_ceil(MOVE_GROUP).min(MAX_WORKGROUPS), 1, 1]);
    graph.compute_shader("apply moves", groups, move |pass| ApplyMoves {
        instances: pass.write(instances),
        motions: pass.write(motions),
        first,
        count,
    });
    graph
}
