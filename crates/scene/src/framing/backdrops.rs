//! Finds a ground plane, or the spikes to a stray vertex, that dwarf everything else.

use std::ops::ControlFlow::{Break, Continue};

use glam::Vec3;
use pyrolith_assets::Bounds;

use super::bvh::{Level, SceneBvh};

/// A part dwarfs the rest of the scene if it is this many times as long.
pub(super) const DWARFING_RATIO: f32 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backdrop {
    Ground,
    /// A plane that stands upright may be the subject, as a painting is.
    Wall,
    /// A sky dome, or walls that stand far off.
    Surroundings,
    Spikes,
}

/// How a plane of many small triangles is told from the rest.
#[derive(Clone, Copy, PartialEq)]
enum Plane {
    /// The plane is a flat primitive.
    Primitive,
    /// The plane shares a primitive with what stands on it, and lies at the bottom of the search
    /// window.
    Floor,
}

/// The backdrop in `window`, if there is one, and the box around everything that it dwarfs.
pub(super) fn find(volumes: SceneBvh, window: Bounds) -> Option<(Backdrop, Bounds)> {
    split(volumes, window, Plane::Primitive).or_else(|| split(volumes, window, Plane::Floor))
}

fn split(volumes: SceneBvh, window: Bounds, plane: Plane) -> Option<(Backdrop, Bounds)> {
    let length = window.size().max_element();
    let around = super::padded(window);
    let largest = length / DWARFING_RATIO;
    let up = window.size().min_position();
    if plane == Plane::Floor && window.size()[up] > largest {
        return None;
    }
    let floor = window.min[up] + 0.01 * window.size()[up];
    let mut rest = Bounds::EMPTY;
    let mut oversize = Bounds::EMPTY;
    let mut area = 0.0;
    // Long lines dwarf a solid, but are themselves the subject of a drawing.
    let mut has_long_lines = false;
    let mut has_solid_rest = false;
    let walked = volumes.walk(1, |volume| {
        let is_inside = around.contains(volume.bounds);
        let (is_plane, is_mixed) = match plane {
            Plane::Primitive => {
                (volume.level == Level::Primitive && thin_axis(volume.bounds).is_some(), false)
            }
            Plane::Floor => (volume.bounds.max[up] < floor, volume.bounds.min[up] < floor),
        };
        let is_small = volume.extent() <= largest / 4.0 && !is_mixed;
        if volume.level != Level::Element && !(is_inside && (is_plane || is_small)) {
            return Continue(super::overlap(around, volume.bounds));
        }
        let is_floor = is_plane && plane == Plane::Floor && volume.triangles > 0;
        if is_inside && !volume.has_only_points && (is_floor || volume.extent() > largest) {
            oversize = oversize.union(volume.bounds);
            area += volume.area();
            has_long_lines |= volume.triangles == 0;
        } else if is_inside {
            rest = rest.union(volume.bounds);
            has_solid_rest |= volume.triangles > 0;
        }
        if rest.size().max_element() > largest { Break(()) } else { Continue(false) }
    });
    if walked.is_break()
        || rest.is_empty()
        || oversize.is_empty()
        || (has_long_lines && !has_solid_rest)
    {
        return None;
    }
    if area < 0.005 * length * length {
        return Some((Backdrop::Spikes, rest));
    }
    // A plate or terrain about as thick as the rest is tall is the subject, and the rest is its
    // detail.
    let axis =
        thin_axis(oversize).filter(|&axis| 4.0 * oversize.size()[axis] < rest.size()[axis])?;
    Some((if axis == 1 { Backdrop::Ground } else { Backdrop::Wall }, rest))
}

/// The thin axis of a slab that is wide along both other axes.
fn thin_axis(bounds: Bounds) -> Option<usize> {
    let size = bounds.size() / bounds.size().max_element();
    let wide_sides = size.cmpgt(Vec3::splat(1.0 / DWARFING_RATIO)).bitmask().count_ones();
    (size.min_element() < 0.02 && wide_sides == 2).then(|| size.min_position())
}
