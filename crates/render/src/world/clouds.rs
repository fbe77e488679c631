//! The instances that may show a cloud of splats.

use pyrolith_graph::{BufferHandle, Graph};

use crate::resident::Geometries;
use crate::shaders::{CloudSlot, IS_LINEAR_COLOR, SPLAT_GROUP};

/// Gives each such instance its range of the splats that a view projects.
#[derive(Default)]
pub(crate) struct CloudSlots {
    rows: Vec<CloudSlot>,
    pub totals: SplatTotals,
}

/// What the clouds of a view come to.
#[derive(Clone, Copy, Default)]
pub(crate) struct SplatTotals {
    /// The splats, with the padding after each cloud.
    pub count: u64,
    /// Whether any cloud was trained in sRGB. All are then blended in that.
    pub has_srgb: bool,
}

impl CloudSlots {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.totals = SplatTotals::default();
    }

    /// Returns the rows and their number, unless there are none.
    pub fn upload(&self, graph: &mut Graph) -> Option<(BufferHandle, u32)> {
        let count = self.rows.len() as u32;
        (count > 0).then(|| (graph.upload("cloud slots", &self.rows), count))
    }

    /// Makes room for the largest cloud among the geometries that an `instance` may show, if any.
    pub fn add(
        &mut self,
        instance: u32,
        choices: impl IntoIterator<Item = u32>,
        geometries: &Geometries,
    ) {
        let rows =
            choices.into_iter().filter_map(|slot| geometries.table.rows().get(slot as usize));
        let mut most = 0;
        for cloud in rows.filter(|row| row.splat_count > 0) {
            most = most.max(cloud.splat_count);
            self.totals.has_srgb |= cloud.flags & IS_LINEAR_COLOR == 0;
        }
        if most > 0 {
            self.rows.push(CloudSlot { instance, first_splat: self.totals.count as u32 });
            self.totals.count += u64::from(most).next_multiple_of(SPLAT_GROUP.into());
        }
    }
}
