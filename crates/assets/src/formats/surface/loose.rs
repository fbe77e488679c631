//! The vertices that no element uses.

use glam::Vec3;
use rustc_hash::FxHashSet;

use crate::loading::LoadContext;
use crate::{Topology, Vertices};

/// Fewer unused vertices than this are leftovers of editing, and are not drawn.
const MIN_LOOSE_POINTS: usize = 16;

/// The indices of the positions to draw as points. If `drawn` has only lines, as a cloud with a few
/// edges does, they are all unused positions. Beside faces there are none, with a warning if that
/// loses much of the file.
pub(crate) fn loose_points(
    positions: &[Vec3],
    drawn: &[(Topology, &Vertices)],
    loading: &LoadContext,
) -> Vec<u32> {
    if drawn.iter().all(|&(topology, _)| topology == Topology::Lines) {
        let bits = |position: &Vec3| position.to_array().map(f32::to_bits);
        let ends: FxHashSet<_> =
            drawn.iter().flat_map(|(_, vertices)| &vertices.positions).map(bits).collect();
        let is_loose = |position: &Vec3| position.is_finite() && !ends.contains(&bits(position));
        let loose =
            (0..).zip(positions).filter(|(_, position)| is_loose(position)).map(|(index, _)| index);
        let loose: Vec<_> = loose.collect();
        return if loose.len() >= MIN_LOOSE_POINTS.min(ends.len() + 1) {
            loose
        } else {
            Vec::new()
        };
    }
    let used: usize = drawn.iter().map(|(_, vertices)| vertices.positions.len()).sum();
    if positions.len() > used + used / 4 + MIN_LOOSE_POINTS && !loading.has_non_finite() {
        loading.warn("many of its vertices belong to no element, and are not drawn".into());
    }
    Vec::new()
}
