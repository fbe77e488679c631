//! Which geometries get levels of detail. Building them costs as much as thousands of frames do on a
//! fast GPU, so it must pay. The choice follows from the scene alone, and not from its past.

use pyrolith_assets::Geometry;
use rustc_hash::FxHashSet;

use crate::Settings;
use crate::resident::AssetUses;

/// A scene with fewer triangles, copies included, holds no GPU back.
const MIN_TRIANGLES: u64 = 1_000_000;
/// A still is soon over, so only a geometry with this many copies repays the work.
const MIN_COPIES_IN_A_STILL: u64 = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct LodPolicy {
    /// The copies that a geometry needs in order to be simplified. `None` keeps full detail.
    min_copies: Option<u64>,
}

impl LodPolicy {
    pub fn for_real_time(settings: &Settings) -> Self {
        Self::new(settings, 1)
    }

    pub fn for_still(settings: &Settings) -> Self {
        Self::new(settings, MIN_COPIES_IN_A_STILL)
    }

    fn new(settings: &Settings, min_copies: u64) -> Self {
        // Rays always meet the finest triangles.
        let is_wanted = settings.level_of_detail && !settings.traces_paths() && !settings.gi;
        Self { min_copies: is_wanted.then_some(min_copies) }
    }

    /// The slots of a world's geometries that are to have levels of detail.
    pub(super) fn choose(self, geometries: &AssetUses<Geometry>) -> FxHashSet<u32> {
        let mut slots = FxHashSet::default();
        let Some(min_copies) = self.min_copies else { return slots };
        let triangles = geometries
            .iter()
            .map(|(_, source, copies)| source.get().triangle_count() as u64 * copies);
        if triangles.sum::<u64>() < MIN_TRIANGLES {
            return slots;
        }
        for (slot, source, copies) in geometries.iter() {
            // A geometry that was ever replaced may be replaced in each frame.
            if copies >= min_copies && source.version() == 0 && source.get().can_simplify() {
                slots.insert(slot);
            }
        }
        slots
    }
}
