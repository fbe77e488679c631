//! The span of each take, and the times at which its curves are sampled.

use ufbx::{AnimCurve, ExtrapolationMode, Interpolation};

use super::FbxFile;
use crate::loading::{LoadContext, Result};

/// The least and the most samples in a second. Between them, each frame has one.
const RATES: [f64; 2] = [24.0, 120.0];
/// The most samples between two keys, however far apart those are.
const MAX_GAP_SAMPLES: f64 = 4096.0;
/// How long a stepped curve takes to jump, in seconds.
const STEP_SECONDS: f64 = 1e-4;
/// What evaluating one layer at one time is charged. It bounds time as well as memory.
const SAMPLE_BYTES: usize = 128;

/// One of the file's animation stacks. Times are seconds on the file's timeline.
pub(super) struct Take {
    index: usize,
    begin: f64,
    end: f64,
    /// The time that becomes 0 in the clip.
    zero: f64,
    rate: f64,
    layers: usize,
    /// Whether its layers fade, which changes values that have no keys there.
    has_fades: bool,
}

/// The curves of one animated property.
pub(super) fn curves_of(property: &ufbx::AnimProp) -> impl Iterator<Item = &AnimCurve> {
    let curves = property.anim_value.curves.iter().flatten().map(|curve| &**curve);
    curves.filter(|curve| !curve.keyframes.is_empty())
}

pub(super) fn varies(curve: &AnimCurve) -> bool {
    let changes = |[a, b]: &[ufbx::Keyframe; 2]| {
        a.value != b.value || (a.interpolation == Interpolation::Cubic && a.right.dy != 0.0)
    };
    curve.keyframes.array_windows().any(changes)
}

impl Take {
    /// The takes that have keys.
    pub fn all(FbxFile { scene, loading, .. }: FbxFile) -> Result<Vec<Self>> {
        let fps = Some(scene.settings.frames_per_second).filter(|fps| (1.0..=1e4).contains(fps));
        let fps = fps.unwrap_or(RATES[0]);
        let mut takes = Vec::new();
        for (index, stack) in scene.anim_stacks.iter().enumerate() {
            let properties = stack.layers.iter().map(|layer| layer.anim_props.len()).sum();
            loading.reserve(properties, SAMPLE_BYTES, "animated properties")?;
            let Some([begin, end]) = span(stack) else { continue };
            // A timeline that starts at frame 1 keeps its times, so that frame N is at N / fps.
            let is_near_zero = (0.0..1.5 / fps).contains(&begin);
            takes.push(Self {
                index,
                begin,
                end,
                zero: if is_near_zero { 0.0 } else { begin },
                rate: (fps * (RATES[0] / fps).round().max(1.0)).min(RATES[1]),
                layers: stack.layers.len(),
                has_fades: stack.layers.iter().any(|layer| layer.weight_is_animated),
            });
        }
        Ok(takes)
    }

    pub fn stack<'a>(&self, scene: &'a ufbx::Scene) -> &'a ufbx::AnimStack {
        &scene.anim_stacks[self.index]
    }

    pub fn animation<'a>(&self, scene: &'a ufbx::Scene) -> &'a ufbx::Anim {
        &self.stack(scene).anim
    }

    /// Converts a time of the file's timeline to the clip's.
    pub fn clip_time(&self, time: f64) -> f32 {
        (time - self.zero) as f32
    }

    pub fn frame_count(&self) -> f64 {
        ((self.end - self.begin) * self.rate).ceil() + 1.0
    }

    /// The time of each of the [frames](Self::frame_count).
    pub fn frames(&self) -> Vec<f64> {
        let time = |frame| (self.begin + frame as f64 / self.rate).min(self.end);
        (0..self.frame_count() as usize).map(time).collect()
    }

    /// The times at which to sample what `curves` drive: their keys, and the frames between those.
    /// `cost` is the number of values that one sample evaluates.
    pub fn sample_times(
        &self,
        curves: &[&AnimCurve],
        cost: usize,
        loading: &LoadContext,
    ) -> Result<Vec<f64>> {
        let keys = curves.iter().map(|curve| curve.keyframes.len()).sum();
        loading.reserve(keys, size_of::<f64>(), "keys")?;
        let mut marks = vec![self.begin, self.end];
        let (mut first, mut last) = (f64::INFINITY, f64::NEG_INFINITY);
        for curve in curves.iter().filter(|curve| varies(curve)) {
            marks.extend(key_times(curve).filter(|time| (self.begin..self.end).contains(time)));
            let holds = |side: &ufbx::Extrapolation| side.mode == ExtrapolationMode::Constant;
            first = first.min(if holds(&curve.pre_extrapolation) {
                curve.min_time
            } else {
                self.begin
            });
            last =
                last.max(if holds(&curve.post_extrapolation) { curve.max_time } else { self.end });
        }
        marks.sort_by(f64::total_cmp);
        marks.dedup();

        let mut times = Vec::new();
        let bytes = SAMPLE_BYTES.saturating_mul(cost).saturating_mul(self.layers);
        loading.reserve(marks.len(), bytes, "samples of a take")?;
        for &[from, to] in marks.array_windows() {
            times.push(from);
            if self.has_fades || (from < last && to > first) {
                let frames = self.frames_between(from, to);
                loading.reserve(frames.len(), bytes, "samples of a take")?;
                times.extend(frames);
            }
        }
        times.push(self.end);
        Ok(times)
    }

    fn frames_between(&self, from: f64, to: f64) -> impl ExactSizeIterator<Item = f64> {
        /// A frame that is nearer to a key than this share of a frame is that key's own.
        const NEAR: f64 = 0.05;
        let rate = self.rate.min(MAX_GAP_SAMPLES / (to - from));
        let first = (from * rate + NEAR).ceil();
        let count = ((to * rate - NEAR).ceil() - first).min(MAX_GAP_SAMPLES) as usize;
        (0..count).map(move |frame| (first + frame as f64) / rate)
    }
}

/// The span that a take declares, or that of its keys if it declares none that has any.
fn span(stack: &ufbx::AnimStack) -> Option<[f64; 2]> {
    let curves = stack.layers.iter().flat_map(|layer| &layer.anim_props).flat_map(curves_of);
    let [first, last] = curves
        .map(|curve| [curve.min_time, curve.max_time])
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let (begin, end) = (stack.time_begin, stack.time_end);
    let is_sound = begin < end && (first == last || (first <= end && begin <= last));
    Some(if is_sound { [begin, end] } else { [first, last.max(first)] })
}

/// The time of each key, and of the other end of each jump.
fn key_times(curve: &AnimCurve) -> impl Iterator<Item = f64> {
    let jumps = curve.keyframes.array_windows().filter_map(|[a, b]| match a.interpolation {
        Interpolation::ConstantPrev if a.value != b.value => Some(b.time - STEP_SECONDS),
        Interpolation::ConstantNext if a.value != b.value => Some(a.time + STEP_SECONDS),
        _ => None,
    });
    curve.keyframes.iter().map(|key| key.time).chain(jumps)
}
