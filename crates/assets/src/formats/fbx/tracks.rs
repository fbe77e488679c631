//! Bakes each take into a clip, by sampling the properties that it drives.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use ufbx::ElementType;

use super::dual_quaternions::Corrections;
use super::math::{quaternion, vector, vector4};
use super::takes::{self, Take};
use super::{FbxFile, blend_shapes, cameras};
use crate::animation::{Interpolation, Property};
use crate::formats::builder::{Clip, ModelBuilder};
use crate::loading::Result;

/// Something of the file that a take can change. Each holds an index among its kind of element.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Transform(usize),
    Visibility(usize),
    BlendChannel { channel: usize, first_target: usize },
    Light { light: usize, intensity_scale: f64 },
    Camera(usize),
}

/// What takes can drive in a model, each with its node there.
#[derive(Default)]
pub(super) struct Bindings<'a> {
    pub sources: Vec<(usize, Source)>,
    /// The corrective targets of a node, with the index of the first.
    pub corrections: Vec<(usize, usize, &'a Corrections)>,
}

/// A source that one take drives.
struct Track {
    node: usize,
    source: Source,
    times: Vec<f64>,
}

pub(super) fn add_clips(
    file: FbxFile,
    takes: &[Take],
    bindings: &Bindings,
    builder: &mut ModelBuilder,
) -> Result<()> {
    if takes.is_empty() {
        return Ok(());
    }
    let readers = readers_by_element(file, bindings)?;
    // All takes are charged before any is sampled, so that too much is refused at once.
    let plans = takes.iter().map(|take| plan(file, take, bindings, &readers));
    let plans = plans.collect::<Result<Vec<_>>>()?;
    for (index, (take, tracks)) in takes.iter().zip(plans).enumerate() {
        let mut clip = Clip::default();
        let mut add = |node, property: Property, times: &[f64], values: &[f32]| {
            let (times, values) = without_holds(times, values, property.width());
            let times = Vec::from_iter(times.into_iter().map(|time| take.clip_time(time)));
            let is_stepped = property == Property::Visible;
            let interpolation =
                if is_stepped { Interpolation::Step } else { Interpolation::Linear };
            builder.add_curve(&mut clip, (node, property), times, values, interpolation)
        };
        let sample = |track: &Track| track.sample(file.scene, take.animation(file.scene));
        let samples: Vec<_> = tracks.par_iter().map(sample).collect();
        for (track, curves) in tracks.iter().zip(samples) {
            for (property, values) in curves {
                add(track.node, property, &track.times, &values)?;
            }
        }
        for &(node, first, corrections) in &bindings.corrections {
            let count = corrections.rest_weights.len();
            let Some((times, weights)) = corrections.takes.get(index) else { continue };
            add(node, Property::MorphWeights { first, count }, times, weights)?;
        }
        builder.add_clip(Some(take.stack(file.scene).element.name.to_string()), clip);
    }
    Ok(())
}

/// For each element, the indices of the sources that depend on it.
fn readers_by_element(file: FbxFile, bindings: &Bindings) -> Result<FxHashMap<u32, Vec<usize>>> {
    let mut readers = FxHashMap::<_, Vec<_>>::default();
    for (index, (_, source)) in bindings.sources.iter().enumerate() {
        let elements = source.elements(file.scene);
        file.loading.reserve(elements.len(), size_of::<Track>(), "animated properties")?;
        for element in elements {
            readers.entry(element.element_id).or_default().push(index);
        }
    }
    Ok(readers)
}

fn plan(
    FbxFile { scene, loading, .. }: FbxFile,
    take: &Take,
    bindings: &Bindings,
    readers: &FxHashMap<u32, Vec<usize>>,
) -> Result<Vec<Track>> {
    let mut curves = BTreeMap::<usize, Vec<_>>::new();
    for property in take.stack(scene).layers.iter().flat_map(|layer| &layer.anim_props) {
        let element = &property.element;
        if matches!(element.type_, ElementType::Material | ElementType::Texture) {
            let keys = takes::curves_of(property).map(|curve| curve.keyframes.len()).sum();
            loading.reserve(keys, size_of::<f64>(), "keys")?;
            if takes::curves_of(property).any(takes::varies) {
                loading.warn("the animation of its materials and textures was left out".into());
            }
        }
        let Some(readers) = readers.get(&element.element_id) else { continue };
        loading.reserve(readers.len(), size_of::<Track>(), "animated properties")?;
        for &index in readers.iter().filter(|&&i| bindings.sources[i].1.reads(&property.prop_name))
        {
            curves.entry(index).or_default().extend(takes::curves_of(property));
        }
    }
    let tracks = curves.into_iter().map(|(index, curves)| {
        let (node, source) = bindings.sources[index];
        Ok(Track { node, source, times: take.sample_times(&curves, source.cost(scene), loading)? })
    });
    tracks.collect()
}

impl Source {
    /// The elements whose properties decide its value.
    fn elements(self, scene: &ufbx::Scene) -> Vec<&ufbx::Element> {
        match self {
            Self::Transform(node) => {
                // ufbx moves a scale that children do not inherit as usual to a helper node.
                let node = &scene.nodes[node];
                let ancestors = std::iter::successors(node.parent.as_deref(), |ancestor| {
                    ancestor.inherit_scale_node.as_deref().filter(|it| it.scale_helper.is_some())
                });
                let helpers = ancestors.filter_map(|ancestor| ancestor.scale_helper.as_deref());
                helpers.chain([node]).map(|node| &node.element).collect()
            }
            Self::Visibility(node) => vec![&scene.nodes[node].element],
            Self::BlendChannel { channel, .. } => vec![&scene.blend_channels[channel].element],
            Self::Light { light, .. } => vec![&scene.lights[light].element],
            Self::Camera(camera) => vec![&scene.cameras[camera].element],
        }
    }

    fn reads(self, property: &str) -> bool {
        match self {
            Self::Transform(_) => {
                ["Translation", "Rotation", "Scaling"].iter().any(|part| property.contains(part))
            }
            Self::Visibility(_) => property == "Visibility",
            Self::BlendChannel { .. } => property == "DeformPercent",
            Self::Light { .. } => matches!(property, "Intensity" | "Color"),
            Self::Camera(_) => property.starts_with("FieldOfView") || property == "FocalLength",
        }
    }

    fn cost(self, scene: &ufbx::Scene) -> usize {
        match self {
            Self::BlendChannel { channel, .. } => {
                1 + scene.blend_channels[channel].keyframes.len() / 8
            }
            _ => self.elements(scene).len(),
        }
    }
}

impl Track {
    /// The values at all times, for each property that the source drives.
    fn sample(&self, scene: &ufbx::Scene, animation: &ufbx::Anim) -> Vec<(Property, Vec<f32>)> {
        let times = || self.times.iter().copied();
        let evaluate = |element: &ufbx::Element, name: &str, time| {
            vector4(ufbx::evaluate_prop(animation, element, name, time).value_vec4)
        };
        match self.source {
            Source::Transform(node) => {
                let [mut translations, mut rotations, mut scales] = [const { Vec::new() }; 3];
                for time in times() {
                    let pose = ufbx::evaluate_transform(animation, &scene.nodes[node], time);
                    translations.extend(vector(pose.translation).as_vec3().to_array());
                    rotations.extend(quaternion(pose.rotation).as_quat().to_array());
                    scales.extend(vector(pose.scale).as_vec3().to_array());
                }
                vec![
                    (Property::Translation, translations),
                    (Property::Rotation, rotations),
                    (Property::Scale, scales),
                ]
            }
            Source::Visibility(node) => {
                let shows = |time| evaluate(&scene.nodes[node].element, "Visibility", time).x > 0.0;
                vec![(Property::Visible, times().map(shows).map(f32::from).collect())]
            }
            Source::BlendChannel { channel, first_target: first } => {
                let channel = &scene.blend_channels[channel];
                let weights = times()
                    .map(|time| ufbx::evaluate_blend_weight(animation, channel, time))
                    .flat_map(|weight| blend_shapes::shape_weights(channel, weight));
                let count = channel.keyframes.len();
                vec![(Property::MorphWeights { first, count }, weights.collect())]
            }
            Source::Light { light, intensity_scale } => {
                let at = |name, time| evaluate(&scene.lights[light].element, name, time);
                let intensity = |time| (at("Intensity", time).x.max(0.0) * intensity_scale) as f32;
                let color = |time| at("Color", time).truncate().as_vec3().to_array();
                vec![
                    (Property::LightIntensity, times().map(intensity).collect()),
                    (Property::LightColor, times().flat_map(color).collect()),
                ]
            }
            Source::Camera(camera) => {
                let camera = &scene.cameras[camera];
                let at =
                    |time| cameras::fov_y(camera, |name| evaluate(&camera.element, name, time).x);
                vec![(Property::FovY, times().map(at).collect())]
            }
        }
    }
}

/// Drops each key that equals both of its neighbours.
fn without_holds(times: &[f64], values: &[f32], width: usize) -> (Vec<f64>, Vec<f32>) {
    let value = |key: usize| values.get(key * width..(key + 1) * width);
    let is_needed =
        |&key: &usize| key == 0 || value(key - 1) != value(key) || value(key) != value(key + 1);
    let kept = Vec::from_iter((0..times.len()).filter(is_needed));
    let kept_values = kept.iter().filter_map(|&key| value(key)).flatten().copied().collect();
    (kept.iter().map(|&key| times[key]).collect(), kept_values)
}
