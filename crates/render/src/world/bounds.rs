//! The box around all instances, kept block by block so that a small change is cheap to follow.

use std::sync::OnceLock;

use pyrolith_assets::Bounds;
use rayon::prelude::*;

use super::from_rows;
use crate::resident::geometry;
use crate::shaders::{Geometry, Instance};

const BLOCK: usize = 256;
/// Fewer blocks than this are not worth waking other threads for.
const BLOCKS_FOR_A_THREAD: usize = 32;

#[derive(Default)]
pub(super) struct BoundsCache {
    blocks: Vec<OnceLock<Bounds>>,
}

impl BoundsCache {
    pub fn resize(&mut self, instances: usize) {
        self.blocks.resize_with(instances.div_ceil(BLOCK), OnceLock::new);
    }

    #[inline]
    pub fn invalidate(&mut self, slot: u32) {
        self.blocks[slot as usize / BLOCK].take();
    }

    pub fn invalidate_all(&mut self) {
        self.blocks.fill_with(OnceLock::new);
    }

    /// The box around all `instances`. Only the blocks that were invalidated are measured again.
    pub fn union(&self, instances: &[Instance], geometries: &[Geometry]) -> Bounds {
        let of_instance = |instance: &Instance| instance_bounds(instance, geometries);
        let of_block = |(known, block): (&OnceLock<_>, &[Instance])| {
            *known.get_or_init(|| {
                block.iter().filter_map(of_instance).fold(Bounds::EMPTY, Bounds::union)
            })
        };
        if self.blocks.iter().filter(|known| known.get().is_none()).count() > BLOCKS_FOR_A_THREAD {
            let blocks = self.blocks.par_iter().zip(instances.par_chunks(BLOCK));
            return blocks
                .with_min_len(BLOCKS_FOR_A_THREAD)
                .map(of_block)
                .reduce(|| Bounds::EMPTY, Bounds::union);
        }
        self.blocks
            .iter()
            .zip(instances.chunks(BLOCK))
            .map(of_block)
            .fold(Bounds::EMPTY, Bounds::union)
    }
}

/// The box around an instance, unless it is hidden.
#[inline]
pub(crate) fn instance_bounds(instance: &Instance, geometries: &[Geometry]) -> Option<Bounds> {
    let own = geometry::bounds(geometries.get(instance.geometry as usize)?);
    Some(own.transformed(&from_rows(instance.world_from_local)))
}
