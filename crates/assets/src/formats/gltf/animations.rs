//! Animations. A channel that names a node and a path is read as the pointer to that property.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::nodes::NodeHierarchy;
use super::pointers::{Target, Targets};
use super::{GltfFile, Result, container, in_item, lookup, schema};
use crate::animation::{Curve, Interpolation, MaterialField, MaterialTrack, Property};
use crate::loading::{LoadError, broken};
use crate::{Animation, Handle, Material, NodeTrack};

pub(super) fn read(
    source: &GltfFile,
    hierarchy: &NodeHierarchy,
    materials: &[Handle<Material>],
) -> Result<Vec<Animation>> {
    let document = source.document;
    if document.animations.is_empty() {
        return Ok(Vec::new());
    }
    let targets = Targets::new(document, hierarchy, materials);
    let mut reader = Reader { source, targets, accessors: BTreeMap::new() };
    let read = |(index, text): (usize, &RawValue)| {
        let into_warning = |error: LoadError| {
            let cause = error.into_warning()?;
            source.warn(format!("animations[{index}]: {cause}; what that animates stays as it is"));
            Ok::<_, LoadError>(())
        };
        // A broken clip becomes an empty one, so that the later clips keep their indices.
        let json = container::parse::<schema::Animation>(text.get())
            .or_else(|error| into_warning(error).map(|()| Default::default()))?;
        let mut clip = Clip { index, ..Clip::default() };
        let mut first_error = None;
        for (number, channel) in json.channels.iter().enumerate() {
            match in_item("channels", number, reader.add_channel(&json, channel, &mut clip)) {
                Err(error) if error.is_broken() => _ = first_error.get_or_insert(error),
                added => in_item("animations", index, added)?,
            }
        }
        first_error.map(into_warning).transpose()?;
        Ok(clip.finish(json.name, materials))
    };
    document.animations.iter().map(Box::as_ref).enumerate().map(read).collect()
}

/// An animation's curves, by the node or material that they drive.
#[derive(Default)]
struct Clip {
    index: usize,
    duration: f32,
    nodes: BTreeMap<usize, Vec<(Property, Curve)>>,
    materials: BTreeMap<usize, Vec<(MaterialField, Curve)>>,
}

impl Clip {
    fn finish(self, name: Option<String>, materials: &[Handle<Material>]) -> Animation {
        let nodes = self.nodes.into_iter().map(|(node, curves)| NodeTrack { node, curves });
        let materials = self.materials.into_iter().map(|(index, curves)| {
            let material = materials[index].clone();
            (material.id(), MaterialTrack { material, curves })
        });
        Animation {
            name,
            duration: self.duration,
            nodes: nodes.collect(),
            materials: materials.collect(),
        }
    }
}

struct Reader<'a> {
    source: &'a GltfFile<'a>,
    targets: Targets<'a>,
    /// The accessors read so far. Most channels share their times with others.
    accessors: BTreeMap<usize, Result<Arc<[f32]>>>,
}

impl Reader<'_> {
    fn add_channel(
        &mut self,
        animation: &schema::Animation,
        channel: &schema::Channel,
        clip: &mut Clip,
    ) -> Result<()> {
        let sampler = lookup(&animation.samplers, channel.sampler, "samplers")?;
        let times = self.times(sampler.input)?;
        clip.duration = times.last().map_or(clip.duration, |last| last.max(clip.duration));
        let schema::ChannelTarget { node, path, extensions } = &channel.target;
        let pointer = match (&extensions.pointer, node) {
            (Some(json), _) => json.pointer.clone(),
            (None, Some(node)) => format!("/nodes/{node}/{path}"),
            (None, None) => path.clone(),
        };
        let interpolation = interpolation(sampler)?;
        match self.targets.find(&pointer)? {
            Target::Nodes(nodes, property) => {
                let interpolation = match (property, interpolation) {
                    (Property::Visible, Interpolation::CubicSpline) => {
                        return Err("visibility cannot follow a spline".into());
                    }
                    (Property::Visible, _) => Interpolation::Step,
                    _ => interpolation,
                };
                let curve = Curve::new(
                    times,
                    self.numbers(sampler.output)?,
                    property.width(),
                    interpolation,
                )?;
                let curve_bytes = size_of::<(Property, Curve)>();
                self.source.loading.reserve(nodes.len(), curve_bytes, "animated nodes")?;
                for node in nodes {
                    clip.nodes.entry(node).or_default().push((property, curve.clone()));
                }
            }
            Target::Material { index, field, width } => {
                let curve = Curve::new(times, self.numbers(sampler.output)?, width, interpolation)?;
                clip.materials.entry(index).or_default().push((field, curve));
            }
            Target::OutsideScene => {}
            Target::Unsupported => self.source.warn(format!(
                "animations[{}]: {pointer:?} cannot be animated, and stays as it is",
                clip.index
            )),
        }
        Ok(())
    }

    fn times(&mut self, accessor: usize) -> Result<Arc<[f32]>> {
        let times = self.numbers(accessor)?;
        if self.source.width(accessor)? != 1 || !times.is_sorted() {
            return in_item("accessors", accessor, Err("it is not a list of rising times".into()));
        }
        Ok(times)
    }

    fn numbers(&mut self, accessor: usize) -> Result<Arc<[f32]>> {
        let read = || {
            let numbers = self.source.components(accessor)?;
            if !numbers.iter().all(|number| number.is_finite()) {
                return in_item(
                    "accessors",
                    accessor,
                    Err("it holds a number that is not finite".into()),
                );
            }
            Ok(numbers.into())
        };
        self.accessors.entry(accessor).or_insert_with(read).clone()
    }
}

fn interpolation(sampler: &schema::AnimationSampler) -> Result<Interpolation> {
    let given = &sampler.interpolation;
    match given.as_str().map(str::to_ascii_uppercase).as_deref() {
        Some("STEP") => Ok(Interpolation::Step),
        Some("LINEAR") => Ok(Interpolation::Linear),
        Some("CUBICSPLINE") => Ok(Interpolation::CubicSpline),
        None if given.is_null() => Ok(Interpolation::Linear),
        _ => Err(broken!("{:.40} is not a kind of interpolation", given.to_string())),
    }
}
