//! Finds the few small parts that lie far from the rest, by the gaps in a histogram along each
//! axis.

use std::ops::ControlFlow::Continue;
use std::ops::RangeInclusive;

use glam::Vec3;
use pyrolith_assets::Bounds;

use super::bvh::{Level, SceneBvh};

const BINS: usize = 64;
/// Each pair is the share of the weight that may lie beyond the core on each side, and the factor
/// by which the window must then shrink. More may be left out if it lies very far away.
const TAILS: [(f64, f32); 2] = [(0.02, 2.0), (0.2, 20.0)];
/// A large scene is first sampled with about this many meshes, to see whether it has outliers at
/// all.
const SAMPLED_MESHES: usize = 512;

/// The part of `window` that holds everything except outliers, if that part is at most half as
/// long.
pub(super) fn without_outliers(volumes: SceneBvh, window: Bounds) -> Option<Bounds> {
    let stride = volumes.mesh_count() / SAMPLED_MESHES + 1;
    let narrowed = Histograms::of(volumes, window, stride).without_tails()?;
    if stride == 1 { Some(narrowed) } else { Histograms::of(volumes, window, 1).without_tails() }
}

#[derive(Clone, Copy, Default)]
struct Bin {
    area: f64,
    lines_and_points: f64,
}

/// The distribution of the geometry in a window along each axis. All bins have one width.
struct Histograms {
    window: Bounds,
    bin_width: f32,
    axes: [[Bin; BINS]; 3],
    is_occupied: [[bool; BINS]; 3],
    triangles: usize,
    has_only_points: bool,
}

impl Histograms {
    fn of(volumes: SceneBvh, window: Bounds, stride: usize) -> Self {
        let bin_width = window.size().max_element() / BINS as f32;
        let mut this = Self {
            window,
            bin_width,
            axes: [[Bin::default(); BINS]; 3],
            is_occupied: [[false; BINS]; 3],
            triangles: 0,
            has_only_points: true,
        };
        let center = window.center();
        let around = super::padded(window);
        _ = volumes.walk(stride, |volume| {
            let is_element = volume.level == Level::Element;
            // A sphere's box reaches a little beyond the tight window of its own vertices.
            let slack = Vec3::splat(if is_element { 0.0 } else { bin_width });
            let distance = (volume.bounds.center() - center).abs() + volume.bounds.size() / 2.0;
            if distance.cmpgt(around.size() / 2.0 + slack).any() {
                return Continue(super::overlap(around, volume.bounds));
            }
            if !is_element && volume.extent() > 6.0 * bin_width {
                return Continue(true);
            }
            for axis in 0..3 {
                let bin = |corner: Vec3| {
                    (((corner - window.min)[axis] / bin_width) as usize).min(BINS - 1)
                };
                let bins = bin(volume.bounds.min)..=bin(volume.bounds.max);
                let count = bins.clone().count() as f64;
                let area = f64::from(volume.area()) / count;
                let lines_and_points = volume.lines_and_points as f64 / count;
                for bin in &mut this.axes[axis][bins.clone()] {
                    bin.area += area;
                    bin.lines_and_points += lines_and_points;
                }
                this.is_occupied[axis][bins].fill(true);
            }
            this.triangles += volume.triangles;
            this.has_only_points &= volume.has_only_points;
            Continue(false)
        });
        this
    }

    /// The bins between the tails. A line or a point weighs as much as the mean triangle.
    fn core(&self, axis: usize, tail: f64) -> Option<RangeInclusive<usize>> {
        let area: f64 = self.axes[axis].iter().map(|bin| bin.area).sum();
        let element_area = if area > 0.0 { area / self.triangles as f64 } else { 1.0 };
        let weights = self.axes[axis].map(|bin| bin.area + element_area * bin.lines_and_points);
        let tail = tail * weights.iter().sum::<f64>();
        let past_tail = || {
            let mut sum = 0.0;
            move |&weight: &f64| {
                sum += weight;
                sum > tail
            }
        };
        Some(weights.iter().position(past_tail())?..=weights.iter().rposition(past_tail())?)
    }

    fn without_tails(&self) -> Option<Bounds> {
        TAILS.into_iter().find_map(|(tail, shrinking)| {
            let is_short = |bounds: &Bounds| {
                shrinking * bounds.size().max_element() <= self.window.size().max_element()
            };
            self.narrowed(tail).filter(is_short)
        })
    }

    /// The box around the core and every bin that can be reached from it over gaps no wider than
    /// the core. A point cloud thins out with no gap, so it is cut at that distance from its core.
    fn narrowed(&self, tail: f64) -> Option<Bounds> {
        let cores = [self.core(0, tail)?, self.core(1, tail)?, self.core(2, tail)?];
        let reach = cores.iter().map(|core| core.clone().count()).max()?;
        let mut narrowed = self.window;
        for (axis, core) in cores.into_iter().enumerate() {
            let grow = |edge: usize, bins: &mut dyn Iterator<Item = usize>| {
                bins.filter(|&bin| self.is_occupied[axis][bin]).fold(edge, |last, bin| {
                    let from = if self.has_only_points { edge } else { last };
                    if bin.abs_diff(from) <= reach { bin } else { last }
                })
            };
            let (start, end) = core.into_inner();
            let start = grow(start, &mut (0..start).rev());
            let end = grow(end, &mut (end..BINS));
            narrowed.min[axis] = self.window.min[axis] + start as f32 * self.bin_width;
            narrowed.max[axis] = self.window.min[axis] + (end + 1) as f32 * self.bin_width;
        }
        Some(narrowed)
    }
}
