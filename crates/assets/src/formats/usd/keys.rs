//! Turns time samples into keys.

use std::sync::Arc;

use glam::{DAffine3, Mat3A};

use super::stage::Stage;
use crate::Transform;
use crate::animation::{Interpolation, Property};
use crate::loading::Result;

/// How far a transform may stray between two keys, as a share of its size or of its step.
const TOLERANCE: f32 = 2e-4;
/// No keys are added that would lie closer together than half of this.
const MIN_SECONDS: f64 = 0.01;
const MAX_HALVINGS: u32 = 12;
/// Where a span is probed. Whole turns would look like none at its middle.
const PROBES: [f64; 2] = [0.382, 0.809];

/// The keys of one property, which all copies of a node share.
#[derive(Clone)]
pub(super) struct Keys {
    pub property: Property,
    pub seconds: Arc<[f32]>,
    pub values: Arc<[f32]>,
    pub interpolation: Interpolation,
}

impl Keys {
    pub fn new(
        stage: &Stage,
        property: Property,
        times: &[f64],
        values: impl IntoIterator<Item = f32>,
    ) -> Self {
        Self {
            property,
            seconds: times.iter().map(|&time| stage.seconds(time) as f32).collect(),
            values: values.into_iter().collect(),
            interpolation: if property == Property::Visible {
                Interpolation::Step
            } else {
                Interpolation::Linear
            },
        }
    }

    /// A key at each of some time codes, if there are any.
    pub fn sampled<const N: usize>(
        stage: &Stage,
        property: Property,
        times: &[f64],
        value: impl Fn(f64) -> [f32; N],
    ) -> Option<Self> {
        let values = times.iter().flat_map(|&time| value(time));
        (!times.is_empty()).then(|| Self::new(stage, property, times, values))
    }

    /// The translation, rotation and scale of transforms at some time codes. A part that stays as it
    /// is at `rest` gets no keys.
    pub fn of_transforms(
        stage: &Stage,
        rest: &Transform,
        times: &[f64],
        transforms: &[Transform],
    ) -> Vec<Self> {
        let mut all = Vec::new();
        if transforms.iter().any(|key| key.translation != rest.translation) {
            let values = transforms.iter().flat_map(|key| key.translation.to_array());
            all.push(Self::new(stage, Property::Translation, times, values));
        }
        if transforms.iter().any(|key| key.rotation != rest.rotation) {
            let values = transforms.iter().flat_map(|key| key.rotation.to_array());
            all.push(Self::new(stage, Property::Rotation, times, values));
        }
        if transforms
            .iter()
            .any(|key| !key.scale.abs_diff_eq(rest.scale, 1e-6 * rest.scale.length()))
        {
            let values = transforms.iter().flat_map(|key| key.scale.to_array());
            all.push(Self::new(stage, Property::Scale, times, values));
        }
        all
    }
}

pub(super) fn decomposed(matrix: DAffine3) -> Transform {
    Transform::from_matrix(&matrix.as_affine3a())
}

/// The transforms of a matrix at the times of its samples, and at as many between them as it takes to
/// follow it. USD interpolates each operation alone, so two samples can make a turn about a pivot.
pub(super) fn follow(
    stage: &Stage,
    times: &[f64],
    matrix: impl Fn(f64) -> DAffine3,
) -> Result<(Vec<f64>, Vec<Transform>)> {
    let key = |time: f64| (time, decomposed(matrix(time)));
    let mut keys = Vec::from_iter(times.first().copied().map(key));
    for &end in times.iter().skip(1) {
        let mut ahead = vec![(key(end), 0)];
        while let Some(((end, last), halvings)) = ahead.pop() {
            let (start, first) = keys[keys.len() - 1];
            let strays = |share: f64| {
                !is_between(&first, &last, share as f32, matrix(start + share * (end - start)))
            };
            if halvings < MAX_HALVINGS
                && stage.seconds(end) - stage.seconds(start) > MIN_SECONDS
                && PROBES.into_iter().any(strays)
            {
                ahead.extend([
                    ((end, last), halvings + 1),
                    (key(start.midpoint(end)), halvings + 1),
                ]);
            } else {
                stage.loading.reserve(4, size_of::<Transform>(), "keys")?;
                keys.push((end, last));
            }
        }
        stage.check()?;
    }
    Ok(keys.into_iter().unzip())
}

/// Whether interpolating two transforms gives a matrix, apart from its shear.
fn is_between(first: &Transform, last: &Transform, share: f32, matrix: DAffine3) -> bool {
    let wanted = decomposed(matrix);
    let (translation, step) =
        (first.translation.lerp(last.translation, share), last.translation - first.translation);
    let linear = Mat3A::from_quat(first.rotation.slerp(last.rotation, share).normalize())
        * Mat3A::from_diagonal(first.scale.lerp(last.scale, share));
    let wanted_linear = Mat3A::from_quat(wanted.rotation) * Mat3A::from_diagonal(wanted.scale);
    let slack = TOLERANCE * step.length() + 1e-6 * (1.0 + translation.length());
    !matrix.is_finite()
        || translation.abs_diff_eq(wanted.translation, slack)
            && linear.abs_diff_eq(wanted_linear, TOLERANCE * wanted.scale.abs().max_element())
}
