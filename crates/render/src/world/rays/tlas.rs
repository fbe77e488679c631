//! The shape of a top-level acceleration structure. A pass fits it to wherever its instances are.

use pyrolith_assets::Bounds;
use pyrolith_assets::internal::Bvh;

use super::blas::encode_children;
use crate::resident::cdf::build_cdf;

/// A tree over instances, and those of them that emit light. Many worlds share one.
#[derive(Default)]
pub(crate) struct TlasPlan {
    /// The children of each node.
    pub topology: Vec<[u32; 4]>,
    /// The first node of each level, and then the number of nodes.
    pub level_starts: Vec<u32>,
    /// The slot of each leaf's instance, or `NONE` for the merged BLAS.
    pub slots: Vec<u32>,
    /// The emitters' slots in rising order, and the CDF of their power.
    pub emitters: Vec<u32>,
    pub emitter_cdf: Vec<f32>,
}

impl TlasPlan {
    /// Builds the tree over the instances in `slots`, each of which has the box that `bounds_of` gives.
    pub fn build(&mut self, slots: &[u32], bounds_of: impl Fn(u32) -> Bounds) {
        let bvh = Bvh::build(slots.iter().map(|&slot| bounds_of(slot)), 1);
        self.topology = bvh.nodes.iter().map(|children| encode_children(children, 0)).collect();
        self.level_starts = bvh.level_starts;
        self.slots = bvh.primitives.iter().map(|&index| slots[index as usize]).collect();
    }

    /// Takes the slot and the power of each emitter, in rising order of slots.
    pub fn set_emitters(&mut self, emitters: impl Iterator<Item = (u32, f32)>) {
        let powers: Vec<_>;
        (self.emitters, powers) = emitters.unzip();
        (self.emitter_cdf, _) = build_cdf(powers);
    }
}
