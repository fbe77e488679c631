//! The keys of one sampler, at times that start at 0 or later and rise strictly, as glTF demands.

use glam::{Vec3, Vec4};

use crate::animation::{Curve, Interpolation};

/// How many straight pieces stand for one span of a spline that has to be sampled.
const PIECES_PER_SPAN: usize = 16;

pub(super) struct Keys {
    pub times: Vec<f32>,
    pub values: Vec<f32>,
    /// The number of components in a value.
    pub width: usize,
    pub interpolation: Interpolation,
}

impl Keys {
    pub fn of(curve: &Curve) -> Self {
        Self::copied(curve).unwrap_or_else(|| {
            Self::sampled(&[curve], curve.width(), |time, value| curve.sample_into(time, value))
        })
    }

    pub fn of_rotation(curve: &Curve) -> Self {
        let mut keys = Self::copied(curve).unwrap_or_else(|| {
            Self::sampled(&[curve], 4, |time, value| {
                curve.sample_rotation(time).write_to_slice(value)
            })
        });
        for value in keys.values_mut() {
            unit_quaternion(Vec4::from_slice(value)).write_to_slice(value);
        }
        keys
    }

    /// One curve for `count` morph weights, from `curves` that each start at one of them. The
    /// others stay at `rest`.
    pub fn of_weights(curves: &[(usize, &Curve)], rest: &[f32], count: usize) -> Self {
        if let [(0, curve)] = curves
            && curve.width() == count
        {
            return Self::of(curve);
        }
        let all: Vec<_> = curves.iter().map(|&(_, curve)| curve).collect();
        Self::sampled(&all, count, |time, weights| {
            for (weight, &rest) in weights.iter_mut().zip(rest) {
                *weight = rest;
            }
            for &(first, curve) in curves {
                curve.sample_into(time, &mut weights[first.min(count)..]);
            }
        })
    }

    /// The curve's own keys, if glTF allows them.
    fn copied(curve: &Curve) -> Option<Self> {
        let (times, interpolation) = (curve.times(), curve.interpolation());
        let is_allowed = times[0] >= 0.0
            && times.is_sorted_by(|a, b| a < b)
            && (times.len() > 1 || interpolation != Interpolation::CubicSpline);
        is_allowed.then(|| Self {
            times: times.to_vec(),
            values: curve.values(),
            width: curve.width(),
            interpolation,
        })
    }

    /// Keys at all times that are needed to follow `curves`.
    fn sampled(curves: &[&Curve], width: usize, sample: impl Fn(f32, &mut [f32])) -> Self {
        let steps = curves.iter().all(|curve| curve.interpolation() == Interpolation::Step);
        let mut times = Vec::new();
        for curve in curves {
            times.extend(curve.times());
            for span in curve.times().windows(2).filter(|_| !steps) {
                let (start, end) = (span[0], span[1]);
                match curve.interpolation() {
                    // A jump needs a key just before it.
                    _ if start == end => times.push(end.next_down()),
                    Interpolation::Step => times.push(end.next_down()),
                    Interpolation::Linear => {}
                    Interpolation::CubicSpline => times.extend((1..PIECES_PER_SPAN).map(|piece| {
                        let share = piece as f32 / PIECES_PER_SPAN as f32;
                        (1.0 - share) * start + share * end
                    })),
                }
            }
        }
        for time in &mut times {
            *time = time.max(0.0);
        }
        times.sort_by(f32::total_cmp);
        times.dedup();
        let mut values = vec![0.0; times.len() * width];
        for (&time, value) in times.iter().zip(values.chunks_mut(width)) {
            sample(time, value);
        }
        let interpolation = if steps { Interpolation::Step } else { Interpolation::Linear };
        Self { times, values, width, interpolation }
    }

    /// Multiplies each component by its gain, or all by the only one.
    pub fn scaled(mut self, gains: &[f32]) -> Self {
        for (number, gain) in self.values.iter_mut().zip(gains.iter().cycle()) {
            *number *= gain;
        }
        self
    }

    /// Offsets a translation.
    pub fn shifted(mut self, shift: Vec3) -> Self {
        for value in self.values_mut() {
            (Vec3::from_slice(value) + shift).write_to_slice(value);
        }
        self
    }

    /// The value of each key, without the tangents of a spline.
    fn values_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let is_spline = self.interpolation == Interpolation::CubicSpline;
        let (first, step) = if is_spline { (1, 3) } else { (0, 1) };
        self.values.chunks_mut(self.width).skip(first).step_by(step)
    }
}

/// A quaternion of unit length. One that has it already keeps its bits.
pub(super) fn unit_quaternion(quaternion: Vec4) -> Vec4 {
    let is_unit = (quaternion.length_squared() - 1.0).abs() < 1e-6;
    let unit = if is_unit { quaternion } else { quaternion.normalize_or(Vec4::W) };
    unit.clamp(Vec4::NEG_ONE, Vec4::ONE)
}
