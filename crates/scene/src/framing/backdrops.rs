//! Finds a ground plane, or the spikes to a stray vertex, that dwarf everything else.

use std::ops::ControlFlow::{Break, Continue};

use glam::Vec3;
use pyrolith_assets::Bounds;

use super::volumes::{Level, Volumes};

/// What is this many times as long as all the rest dwarfs it.
const DWARFING: f32 = 8.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backdrop {
    Ground,
    /// A plane that stands upright may be the subject, as a painting is.
    Wall,
    Spikes,
}

/// The box around all in `window` that a backdrop dwarfs, if there is one.
pub(super) fn find(volumes: Volumes, window: Bounds) -> Option<(Backdrop, Bounds)> {
    // A flat primitive may be a ground of small triangles, or a ground together with what stands on it.
    split(volumes, window, true).or_else(|| split(volumes, window, false))
}

fn split(volumes: Volumes, window: Bounds, joins_planes: bool) -> Option<(Backdrop, Bounds)> {
    let (length, around) = (window.size().max_element(), super::padded(window));
    let largest = length / DWARFING;
    let (mut rest, mut oversize, mut area) = (Bounds::EMPTY, Bounds::EMPTY, 0.0);
    let walked = volumes.walk(1, |volume| {
        let is_inside = around.contains(volume.bounds);
        let is_plane =
            joins_planes && volume.level == Level::Primitive && thin_axis(volume.bounds).is_some();
        if volume.level != Level::Element
            && !(is_inside && (is_plane || volume.extent() <= largest / 4.0))
        {
            return Continue(super::overlap(around, volume.bounds));
        }
        if is_inside && volume.triangles > 0 && volume.extent() > largest {
            (oversize, area) = (oversize.union(volume.bounds), area + volume.area());
        } else if is_inside {
            rest = rest.union(volume.bounds);
        }
        if rest.size().max_element() > largest { Break(()) } else { Continue(false) }
    });
    if walked.is_break() || rest.is_empty() || oversize.is_empty() {
        return None;
    }
    let backdrop = match thin_axis(oversize) {
        _ if area < 0.005 * length * length => Backdrop::Spikes,
        Some(1) => Backdrop::Ground,
        _ => thin_axis(oversize).map(|_| Backdrop::Wall)?,
    };
    Some((backdrop, rest))
}

/// That of a slab which is wide along both of the others.
fn thin_axis(bounds: Bounds) -> Option<usize> {
    let size = bounds.size() / bounds.size().max_element();
    let wide_sides = size.cmpgt(Vec3::splat(1.0 / DWARFING)).bitmask().count_ones();
    (size.min_element() < 0.02 && wide_sides == 2).then(|| size.min_position())
}
