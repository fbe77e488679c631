//! Which geometries get levels of detail. Building them costs as much as thousands of frames do on a
//! fast GPU, so it must pay. The choice follows from the scene alone, and not from its past.

use pyrolith_assets::{Geometry, Handle};

use crate::Settings;

/// With fewer triangles, copies included, no GPU is held back by them.
const TRIANGLES_WORTH_SIMPLIFYING: u64 = 1_000_000;
/// A still is soon over, so only a geometry with this many copies repays the work.
const COPIES_WORTH_A_STILL: u64 = 4;

/// The fewest copies that a geometry must have to be simplified, if any is.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct LodPolicy(Option<u64>);

impl LodPolicy {
    pub fn for_real_time(settings: &Settings) -> Self {
        Self(Self::is_wanted(settings).then_some(1))
    }

    pub fn for_still(settings: &Settings) -> Self {
        Self(Self::is_wanted(settings).then_some(COPIES_WORTH_A_STILL))
    }

    /// Rays meet the finest triangles.
    fn is_wanted(settings: &Settings) -> bool {
        settings.level_of_detail && !settings.traces_paths()
    }

    /// Narrows it to a scene of these geometries, each with its number of copies.
    pub(crate) fn in_scene<'a>(
        self,
        geometries: impl Iterator<Item = (&'a Handle<Geometry>, u64)>,
    ) -> Self {
        let triangles =
            geometries.map(|(source, copies)| source.get().triangle_count() as u64 * copies);
        Self(self.0.filter(|_| triangles.sum::<u64>() >= TRIANGLES_WORTH_SIMPLIFYING))
    }

    /// A geometry that was ever replaced may be replaced in each frame, and is left as it is.
    pub(crate) fn includes(self, source: &Handle<Geometry>, copies: u64) -> bool {
        self.0.is_some_and(|fewest| copies >= fewest)
            && source.version() == 0
            && source.get().can_simplify()
    }
}
