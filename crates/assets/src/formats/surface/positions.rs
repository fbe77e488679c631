//! Keeps the precision of survey coordinates, by measuring them from an origin nearby.

use glam::{DVec3, Vec3};

use crate::Bounds;

/// How many of the first points choose the origin.
const SAMPLE: usize = 1024;
/// Nearer to zero, single precision resolves a ten-thousandth of a unit.
pub(crate) const FAR: f64 = 1024.0;
/// How many times its own size a model must lie from zero for an origin to be worth having.
const MIN_DISTANCE_PER_SIZE: f64 = 16.0;

/// Takes points in double precision, and keeps them in single.
#[derive(Default)]
pub(crate) struct RebasedPositions {
    first: Vec<DVec3>,
    /// How many of the `first` points are finite and not zero.
    sampled: usize,
    origin: Option<DVec3>,
    relative: Vec<Vec3>,
}

impl RebasedPositions {
    #[inline]
    pub fn push(&mut self, point: DVec3) {
        match self.origin {
            Some(origin) => self.relative.push((point - origin).as_vec3()),
            None => {
                self.first.push(point);
                self.sampled += usize::from(is_valid_sample(point));
                if self.sampled == SAMPLE {
                    self.choose_origin();
                }
            }
        }
    }

    pub fn len(&self) -> usize {
        self.first.len() + self.relative.len()
    }

    /// The origin, and the points relative to it.
    pub fn finish(mut self) -> (DVec3, Vec<Vec3>) {
        let origin = self.origin.unwrap_or_else(|| self.choose_origin());
        if origin == DVec3::ZERO || is_worthwhile(origin, self.relative.iter().copied()) {
            return (origin, self.relative);
        }
        for point in self.relative.iter_mut() {
            *point = (point.as_dvec3() + origin).as_vec3();
        }
        (DVec3::ZERO, self.relative)
    }

    fn choose_origin(&mut self) -> DVec3 {
        let origin = median_origin(&self.first);
        self.relative.extend(self.first.drain(..).map(|point| (point - origin).as_vec3()));
        *self.origin.insert(origin)
    }
}

/// The origin for things that stand at `points`, or zero if they need none.
pub fn origin_for(points: &[DVec3]) -> DVec3 {
    let origin = median_origin(&points[..points.len().min(SAMPLE)]);
    let relative = points.iter().map(|&point| (point - origin).as_vec3());
    if origin != DVec3::ZERO && is_worthwhile(origin, relative) { origin } else { DVec3::ZERO }
}

/// Exporters leave unused points at zero, and scanners write NaN where they had no reading.
fn is_valid_sample(point: DVec3) -> bool {
    point != DVec3::ZERO && point.as_vec3().is_finite()
}

/// A candidate origin: the median of the points, which a stray point cannot move.
fn median_origin(points: &[DVec3]) -> DVec3 {
    let median = DVec3::from([0, 1, 2].map(|axis| {
        let mut values: Vec<_> = points
            .iter()
            .filter(|&&point| is_valid_sample(point))
            .map(|point| point[axis])
            .collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).map_or(0.0, |median| median.round())
    }));
    if median.abs().max_element() < FAR { DVec3::ZERO } else { median }
}

/// Whether three quarters of the points lie close to `origin`, for its distance from zero.
fn is_worthwhile(origin: DVec3, relative: impl ExactSizeIterator<Item = Vec3>) -> bool {
    let reach = Vec3::splat((origin.abs().max_element() / MIN_DISTANCE_PER_SIZE) as f32);
    let near = Bounds { min: -reach, max: reach };
    let count = relative.len();
    let is_stray =
        |&point: &Vec3| point.is_finite() && !near.contains(Bounds { min: point, max: point });
    let strays = relative.filter(is_stray).count();
    strays <= count / 4
}
