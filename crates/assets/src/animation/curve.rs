//! Keyframes and their interpolation, as in appendix C of the glTF specification.

use std::sync::Arc;

use glam::{DVec3, Quat, Vec3, Vec4};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// Each key holds an incoming tangent, a value and an outgoing tangent.
    CubicSpline,
}

/// A vector of floats that is keyframed over time.
#[derive(Clone, Debug)]
pub(crate) struct Curve {
    times: Arc<[f32]>,
    values: Arc<[f32]>,
    width: usize,
    interpolation: Interpolation,
    /// An offset that is added to each value in double precision. The keys stay as they are, since
    /// curves share them.
    shift: Option<Arc<DVec3>>,
}

impl Curve {
    /// The times must be sorted, and all numbers finite. `width` is the number of components in a
    /// value.
    pub fn new(
        times: Arc<[f32]>,
        values: Arc<[f32]>,
        width: usize,
        interpolation: Interpolation,
    ) -> Result<Self, String> {
        let per_key = if interpolation == Interpolation::CubicSpline { 3 * width } else { width };
        let keys = times.len();
        let found = values.len();
        if keys == 0 {
            return Err("it has no keys".into());
        }
        if keys.checked_mul(per_key) != Some(found) {
            return Err(format!(
                "its {keys} keys need {per_key} numbers each, and have {found} in all"
            ));
        }
        Ok(Self { times, values, width, interpolation, shift: None })
    }

    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The number of components in a value.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// The numbers of all keys, with the shift applied.
    pub fn values(&self) -> Vec<f32> {
        let mut values = self.values.to_vec();
        let Some(shift) = &self.shift else { return values };
        let is_spline = self.interpolation == Interpolation::CubicSpline;
        let (first, step) = if is_spline { (1, 3) } else { (0, 1) };
        for value in values.chunks_mut(self.width).skip(first).step_by(step) {
            (Vec3::from_slice(value).as_dvec3() + **shift).as_vec3().write_to_slice(value);
        }
        values
    }

    /// The time of the last key.
    pub fn end(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// Offsets a curve of three components.
    pub fn shift(&mut self, by: DVec3) {
        self.shift = (by != DVec3::ZERO).then(|| by.into());
    }

    /// The components of the curve's value at a time.
    pub fn sample(&self, seconds: f32) -> impl Iterator<Item = f32> {
        let (before, after, t) = self.locate(seconds);
        let span = self.times[after] - self.times[before];
        (0..self.width).map(move |component| {
            let number = |element: usize| self.values[element * self.width + component];
            let value = |element: usize| match &self.shift {
                Some(shift) => (f64::from(number(element)) + shift[component]) as f32,
                None => number(element),
            };
            match self.interpolation {
                Interpolation::Step => value(before),
                Interpolation::Linear => {
                    let from = value(before);
                    let to = value(after);
                    // Rounding must not make a value that holds still look as if it changed.
                    if from == to { from } else { (1.0 - t) * from + t * to }
                }
                Interpolation::CubicSpline => {
                    let from = value(3 * before + 1);
                    let to = value(3 * after + 1);
                    let leaving = number(3 * before + 2);
                    let arriving = number(3 * after);
                    let bend = span * t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving);
                    from + t * t * (3.0 - 2.0 * t) * (to - from) + bend
                }
            }
        })
    }

    /// Overwrites `numbers` with the curve's value at a time.
    pub fn sample_into(&self, seconds: f32, numbers: &mut [f32]) {
        for (number, value) in numbers.iter_mut().zip(self.sample(seconds)) {
            *number = value;
        }
    }

    /// The rotation at a time, for a curve of quaternions. Linear keys are slerped the shortest
    /// way.
    pub fn sample_rotation(&self, seconds: f32) -> Quat {
        let unit =
            |numbers: &[f32]| Quat::from_vec4(Vec4::from_slice(numbers).normalize_or(Vec4::W));
        if self.interpolation == Interpolation::Linear {
            let (before, after, t) = self.locate(seconds);
            let [from, to] = [before, after].map(|key| unit(&self.values[4 * key..]));
            return if from == to { from } else { from.slerp(to, t).normalize() };
        }
        let mut numbers = [0.0; 4];
        self.sample_into(seconds, &mut numbers);
        unit(&numbers)
    }

    /// The keys on either side of a time, and the interpolation factor between them.
    fn locate(&self, seconds: f32) -> (usize, usize, f32) {
        let after = self.times.partition_point(|&time| time <= seconds);
        let before = after.saturating_sub(1);
        if after == 0 || after == self.times.len() {
            return (before, before, 0.0);
        }
        let start = self.times[before];
        let end = self.times[after];
        (before, after, (seconds - start) / (end - start))
    }
}
