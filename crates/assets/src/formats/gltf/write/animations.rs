//! Animations, whose samplers share their accessors wherever the keys agree.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::buffer::{Buffer, Usage};
use super::channels::{Channels, Target};
use super::keys::Keys;
use super::nodes::VISIBLE;
use super::{Export, Writer, values};
use crate::animation::Interpolation;

impl Writer {
    pub(super) fn add_animations(&mut self, export: &Export) -> Vec<Value> {
        let mut accessors = Accessors::default();
        let mut animations = Vec::new();
        for clip in &export.clips {
            let mut channels = Channels::new();
            for &(copy, index) in &clip.parts {
                let copy = &export.copies[copy];
                let clips = &copy.model.animations;
                // What the shown pose has moved, and this clip does not drive, returns to rest.
                if let Some(posed) = copy.posed_by.filter(|&posed| posed != index) {
                    let at_rest = clips[posed].at_rest(&copy.model);
                    self.add_channels(export, copy, &at_rest, &mut channels);
                }
                self.add_channels(export, copy, &clips[index], &mut channels);
                if clips[index].start() < 0.0 {
                    self.warnings.add("glTF's animations start at 0, so earlier keys were cut off");
                }
            }
            if channels.is_empty() {
                self.warnings.add("an animation that drives nothing in the scene was left out");
                continue;
            }
            let mut animation = values::named(clip.name.as_deref());
            for (index, (target, keys)) in channels.into_iter().enumerate() {
                let sampler = accessors.sampler(&target, keys, &mut self.buffer);
                values::push(&mut animation["samplers"], sampler);
                values::push(&mut animation["channels"], channel(index, target));
            }
            animations.push(animation);
        }
        animations
    }
}

fn channel(sampler: usize, target: Target) -> Value {
    let target = match target {
        Target::Node(node, path) => json!({"node": node, "path": path}),
        Target::Pointer(pointer) => {
            json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}})
        }
    };
    json!({"sampler": sampler, "target": target})
}

/// The accessors so far, by the bits of their numbers. Copies of a model have the same keys.
#[derive(Default)]
struct Accessors {
    times: FxHashMap<Vec<u32>, usize>,
    values: FxHashMap<(usize, Vec<u32>), usize>,
}

impl Accessors {
    fn sampler(&mut self, target: &Target, keys: Keys, buffer: &mut Buffer) -> Value {
        let Keys { times, mut values, width, interpolation } = keys;
        let bits = |numbers: &[f32]| bytemuck::cast_slice(numbers).to_vec();
        for number in values.iter_mut().filter(|number| !number.is_finite()) {
            *number = if number.is_nan() { 0.0 } else { f32::MAX.copysign(*number) };
        }
        let input = *self.times.entry(bits(&times)).or_insert_with(|| buffer.add_times(&times));
        let output = match target {
            Target::Pointer(pointer) if pointer.ends_with(VISIBLE) => {
                let flags: Vec<_> = values.iter().map(|&value| u8::from(value != 0.0)).collect();
                buffer.add(&flags, 1, Usage::Other)
            }
            _ => {
                // The weights of a key are scalars, one after the other.
                let width = if matches!(target, Target::Node(_, "weights")) { 1 } else { width };
                let known = self.values.entry((width, bits(&values)));
                *known.or_insert_with(|| buffer.add(&values, width, Usage::Other))
            }
        };
        let interpolation = match interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Linear => "LINEAR",
            Interpolation::CubicSpline => "CUBICSPLINE",
        };
        json!({"input": input, "output": output, "interpolation": interpolation})
    }
}
