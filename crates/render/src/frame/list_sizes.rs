//! The capacities of the lists whose lengths only the GPU finds out.

use crate::shaders::{ListSizes, MAX_SLOTS};
use crate::{Error, Result};

pub(crate) const INITIAL_CAPACITIES: ListSizes = ListSizes {
    visible_clusters: 1 << 18,
    tiles: 1 << 18,
    fragments: 1 << 21,
    splat_entries: 0,
    rays: u32::MAX,
};

impl ListSizes {
    /// Whether these capacities hold the lengths that a frame `needed`.
    pub(crate) fn hold(&self, needed: &Self) -> bool {
        let needed = Self { splat_entries: 0, ..*needed };
        self.lengths().iter().zip(needed.lengths()).all(|(capacity, length)| length <= capacity)
    }

    /// Grows each list before it is full, so that a camera which moves smoothly never overflows it.
    pub(crate) fn grow_for(&mut self, needed: &Self) -> Result<()> {
        if needed.visible_clusters > MAX_SLOTS {
            return Err(Error::TooMuchGeometry);
        }
        if needed.splat_entries < self.splat_entries / 4 {
            // One close view must not leave all later ones with a long list.
            self.splat_entries = 0;
        }
        let capacities = bytemuck::cast_slice_mut::<_, u32>(std::slice::from_mut(self));
        for (capacity, &length) in capacities.iter_mut().zip(needed.lengths()) {
            if length > *capacity - *capacity / 8 {
                *capacity = length.saturating_add(length / 2);
            }
        }
        self.visible_clusters = self.visible_clusters.min(MAX_SLOTS);
        Ok(())
    }

    fn lengths(&self) -> &[u32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}
