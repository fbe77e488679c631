//! The short way for instances that have only moved.

use std::ops::Range;

use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Dispatch, Graph};
use pyrolith_scene::{Entity, Scene};
use rayon::prelude::*;

use super::bounds::BoundsCache;
use super::instances::{rows, signed_scale};
use crate::resident::table::Table;
use crate::shaders::{ApplyMoves, Instance, MAX_WORKGROUPS, MOVE_GROUP, Motion, NONE};

/// Fewer changes than this, or than one for this many instances, are not worth looking at all.
const CHANGES_WORTH_A_PASS: usize = 256;
const ROWS_FOR_A_THREAD: usize = 4096;

pub(crate) fn are_many(changes: usize, instances: &Table<Instance>) -> bool {
    let count = instances.rows().len();
    instances.sent() > 0 && changes >= CHANGES_WORTH_A_PASS.max(count / CHANGES_WORTH_A_PASS)
}

/// It keeps its memory from one frame to the next.
#[derive(Default)]
pub(crate) struct Moves {
    /// Beside the instances: the entity of each that follows its transform and nothing else.
    pub owners: Vec<Option<Entity>>,
    /// By the entity's index.
    has_moved: Vec<bool>,
    /// For each run of rows, the slots that have moved.
    runs: Vec<Vec<u32>>,
    slots: Vec<u32>,
}

impl Moves {
    pub fn mark(&mut self, moved: impl Iterator<Item = Entity>, entity_count: usize) {
        self.has_moved.clear();
        self.has_moved.resize(entity_count, false);
        moved.for_each(|entity| _ = self.has_moved.get_mut(entity.index()).map(|own| *own = true));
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
        extent: &mut BoundsCache,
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
        runs.iter().for_each(|run| slots.extend_from_slice(run));

        let (world_of, first, sent, before) =
            (scene.world_transforms(), motions.rows().len(), instances.sent(), instances.rows());
        motions.extend(slots.par_iter().with_min_len(ROWS_FOR_A_THREAD / 4).map(|&slot| {
            let world = owners[slot as usize].and_then(&world_of).unwrap_or_default();
            let world_from_local = rows(&world);
            let is_news = (slot as usize) < sent
                && world_from_local != before[slot as usize].world_from_local;
            let instance = if is_news { slot } else { NONE };
            Motion {
                world_from_local,
                vertices: BufferAddress::default(),
                instance,
                signed_scale: signed_scale(&world),
            }
        }));

        let queued = motions.rows();
        instances.unnoted().par_chunks_mut(ROWS_FOR_A_THREAD).zip(&*runs).for_each(
            |(rows, run)| {
                let start =
                    first + run.first().map_or(0, |own| slots.partition_point(|slot| slot < own));
                for (index, &slot) in (start..).zip(run) {
                    let (row, motion) =
                        (&mut rows[slot as usize % ROWS_FOR_A_THREAD], &queued[index]);
                    (row.world_from_local, row.signed_scale) =
                        (motion.world_from_local, motion.signed_scale);
                    row.motion = if motion.instance == slot { index as u32 } else { row.motion };
                }
            },
        );
        slots.iter().for_each(|&slot| extent.forget(slot));
    }
}

/// Applies the `queued` rows of `motions`, which are on the GPU, to the instances there.
pub(crate) fn apply(
    instances: &Table<Instance>,
    motions: &Table<Motion>,
    queued: Range<u32>,
) -> Graph {
    let mut graph = Graph::new();
    let instances = graph.import_buffer("instances", instances.buffer());
    let motions = graph.import_buffer("motions", motions.buffer());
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
