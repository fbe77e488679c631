//! Bakes channels into the translations, rotations, scales and morph weights of clips.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::channels::{Address, Sampler, Segment};
use super::document::{Collada, Element, kind_of, name_of};
use super::graph::{Graph, GraphNode};
use super::scene::Placements;
use super::transforms;
use crate::Transform;
use crate::animation::{Interpolation, Property};
use crate::formats::builder::{Clip, ModelBuilder};
use crate::loading::Result;
use crate::text::xml::ElementExt;

/// A curved segment is sampled this often a second, within [`CURVE_PIECES`].
const CURVE_RATE: f32 = 60.0;
const CURVE_PIECES: (f32, f32) = (8.0, 256.0);
/// The most that an angle turns between baked keys, since quaternions take the shortest way.
const MAX_DEGREES: f64 = 5.0;
const MAX_TURN_PIECES: f64 = 4096.0;

/// What a channel drives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner<'a> {
    /// A node of the graph.
    Node(usize),
    /// The source of a morph's weights.
    Morph(Element<'a>),
}

struct Channel<'s, 'a> {
    owner: Owner<'a>,
    /// The place of the transform in its node's stack.
    step: usize,
    /// The place of the first number that it drives.
    first: usize,
    /// Which of the sampler's numbers is an angle, if any is.
    angle: Option<usize>,
    sampler: Sampler<'s>,
}

/// The times that a clip spans. With no end, it runs to its last key.
#[derive(Clone, Copy, Default)]
struct Span {
    start: f32,
    end: Option<f32>,
}

struct Baker<'s, 'a> {
    collada: &'s Collada<'a>,
    graph: &'s Graph<'a>,
    placements: &'s Placements<'a>,
}

/// Adds each `<animation_clip>`, and one more clip for the channels that belong to none.
pub(super) fn add_all<'a>(
    collada: &Collada<'a>,
    graph: &Graph<'a>,
    placements: &Placements<'a>,
    builder: &mut ModelBuilder,
) -> Result<()> {
    let baker = Baker { collada, graph, placements };
    let channels = baker.read_channels()?;
    let all = collada.all("channel");
    let mut used = HashSet::new();
    for &clip in collada.all("animation_clip") {
        let mut members = Vec::<Element>::new();
        for instance in clip.children_named("instance_animation") {
            let Some(animation) = collada.instanced(instance, "animation") else { continue };
            let [start, end] = [animation.range().start, animation.range().end]
                .map(|place| all.partition_point(|channel| channel.range().start < place));
            collada.loading.reserve(end - start, size_of::<Channel>(), "channels")?;
            members.extend(&all[start..end]);
        }
        let time = |name| collada.number_in(clip, name).map(|time| time.map(|time| time as f32));
        let start = time("start")?.filter(|start| start.is_finite()).unwrap_or(0.0);
        let span = Span { start, end: time("end")?.filter(|&end| end > start && end.is_finite()) };
        let baked =
            baker.bake(members.iter().filter_map(|one| channels.get(one)), span, builder)?;
        builder.add_clip(Some(name_of(clip).into()), baked);
        used.extend(members);
    }
    let rest = all.iter().filter(|one| !used.contains(one)).filter_map(|one| channels.get(one));
    let baked = baker.bake(rest, Span::default(), builder)?;
    builder.add_clip(None, baked);
    Ok(())
}

impl<'s, 'a> Baker<'s, 'a> {
    fn read_channels(&self) -> Result<HashMap<Element<'a>, Channel<'s, 'a>>> {
        let collada = self.collada;
        let mut steps = HashMap::new();
        for (index, node) in self.graph.nodes.iter().enumerate() {
            let sids = node.stack.iter().enumerate().rev();
            steps.extend(sids.filter_map(|(place, step)| Some(((index, step.sid?), place))));
        }
        let mut channels = HashMap::new();
        for &element in collada.all("channel") {
            let target = element.attribute("target").unwrap_or_default();
            let sampler = collada.follow(element, "source", "sampler");
            let sampler = sampler.map(|sampler| Sampler::read(sampler, collada)).transpose()?;
            let Some(sampler) = sampler.flatten() else {
                collada.warn(format!(
                    "the animation of {target:?} has no sound keys, and was left out"
                ));
                continue;
            };
            let address = Address::parse(target);
            let Some((owner, step)) = self.resolve(&address, element, &steps) else {
                if !sampler.is_constant() {
                    collada.warn(format!(
                        "the animation of {target:?} moves no node or morph of the scene, and was left out"
                    ));
                }
                continue;
            };
            let first = address.member.unwrap_or(0);
            let turns =
                matches!(owner, Owner::Node(i) if self.graph.nodes[i].stack[step].kind == "rotate");
            // Some exporters drive a rotation's angle without naming that member.
            let first =
                if turns && address.member.is_none() && sampler.width == 1 { 3 } else { first };
            let angle = 3_usize.checked_sub(first).filter(|&angle| turns && angle < sampler.width);
            channels.insert(element, Channel { owner, step, first, angle, sampler });
        }
        Ok(channels)
    }

    fn resolve(
        &self,
        address: &Address<'a>,
        channel: Element<'a>,
        steps: &HashMap<(usize, &'a str), usize>,
    ) -> Option<(Owner<'a>, usize)> {
        let find = |kind, id| self.collada.find(kind, id, channel);
        if let Some(sid) = address.sid
            && let Some(node) = find("node", address.id)
        {
            let node = self.graph.index_of(node)?;
            return Some((Owner::Node(node), *steps.get(&(node, sid))?));
        }
        let id = address.sid.unwrap_or(address.id);
        let source = find("source", id).or_else(|| find("array", id)?.parent())?;
        let is_weights =
            kind_of(source) == "source" && self.placements.morphed.contains_key(&source);
        is_weights.then_some((Owner::Morph(source), 0))
    }

    fn bake<'c>(
        &self,
        channels: impl Iterator<Item = &'c Channel<'c, 'a>>,
        span: Span,
        builder: &ModelBuilder,
    ) -> Result<Clip>
    where
        'a: 'c,
    {
        let mut by_owner = BTreeMap::<_, Vec<_>>::new();
        for channel in channels {
            by_owner.entry(channel.owner).or_default().push(channel);
        }
        let mut clip = Clip::default();
        for (owner, channels) in by_owner {
            let times = self.times(&channels, span)?;
            let (nodes, curves) = match owner {
                Owner::Node(node) => (
                    self.placements.copies[node].iter().map(|copy| copy.start).collect(),
                    self.motion(&self.graph.nodes[node], &channels, &times)?,
                ),
                Owner::Morph(source) => {
                    let nodes = self.placements.morphed[&source].clone();
                    let rest = &builder.model.nodes[nodes[0]].morph_weights;
                    (nodes, self.weights(rest, &channels, &times)?)
                }
            };
            let times: Arc<[f32]> = times.iter().map(|time| time - span.start).collect();
            for node in nodes {
                for (property, values) in &curves {
                    let (times, values) = (times.clone(), Arc::clone(values));
                    builder.add_curve(
                        &mut clip,
                        (node, *property),
                        times,
                        values,
                        Interpolation::Linear,
                    )?;
                }
            }
        }
        Ok(clip)
    }

    /// The times between which straight lines follow all of these channels.
    fn times(&self, channels: &[&Channel], span: Span) -> Result<Vec<f32>> {
        let mut times = vec![span.start];
        times.extend(span.end);
        for Channel { sampler, angle, .. } in channels {
            for (key, &from) in sampler.times.iter().enumerate() {
                let to = *sampler.times.get(key + 1).unwrap_or(&from);
                let pieces = if to > from { pieces(sampler, key, *angle) } else { 1 };
                self.collada.loading.reserve(pieces + 1, 16, "keys")?;
                times.extend((0..pieces).map(|i| from + (to - from) * (i as f32 / pieces as f32)));
                let jumps = key > 0
                    && (sampler.segment(key - 1) == Segment::Step
                        || sampler.times[key - 1] == from);
                times.extend(jumps.then_some(from.next_down()));
            }
        }
        times.retain(|&time| time >= span.start && span.end.is_none_or(|end| time <= end));
        times.sort_by(f32::total_cmp);
        times.dedup();
        Ok(times)
    }

    fn motion(&self, node: &GraphNode, channels: &[&Channel], times: &[f32]) -> Result<Curves> {
        let work = 32 * (node.stack.len() + channels.len());
        self.collada.loading.reserve(times.len(), work, "baked keys")?;
        let decomposed =
            |stack: &[_]| Transform::from_matrix(&transforms::product(stack).as_affine3a());
        let rest = decomposed(&node.stack);
        let mut stack = node.stack.clone();
        let mut poses = Vec::new();
        for &time in times {
            for Channel { step, first, sampler, .. } in channels {
                sampler
                    .sample_into(time, stack[*step].numbers.get_mut(*first..).unwrap_or_default());
            }
            poses.push(decomposed(&stack));
        }
        if poses.iter().any(|pose| !pose.shear.abs_diff_eq(rest.shear, 0.05)) {
            self.collada
                .warn(format!("the animation of {:?} shears it, which was left out", node.name));
        }
        Ok(vec![
            (
                Property::Translation,
                poses.iter().flat_map(|pose| pose.translation.to_array()).collect(),
            ),
            (Property::Rotation, poses.iter().flat_map(|pose| pose.rotation.to_array()).collect()),
            (Property::Scale, poses.iter().flat_map(|pose| pose.scale.to_array()).collect()),
        ])
    }

    fn weights(&self, rest: &[f32], channels: &[&Channel], times: &[f32]) -> Result<Curves> {
        let driven: usize = channels.iter().map(|channel| channel.sampler.width).sum();
        self.collada.loading.reserve(times.len(), 8 * (rest.len() + driven), "baked keys")?;
        let mut weights: Vec<f64> = rest.iter().map(|&weight| weight.into()).collect();
        let mut values = Vec::new();
        for &time in times {
            for Channel { first, sampler, .. } in channels {
                sampler.sample_into(time, weights.get_mut(*first..).unwrap_or_default());
            }
            values.extend(weights.iter().map(|&weight| weight as f32));
        }
        Ok(vec![(Property::MorphWeights { first: 0, count: rest.len() }, values.into())])
    }
}

/// The values of some properties, at the same times.
type Curves = Vec<(Property, Arc<[f32]>)>;

/// How many straight pieces stand for the segment after a key.
fn pieces(sampler: &Sampler, key: usize, angle: Option<usize>) -> usize {
    let turn = angle.map_or(0.0, |i| (sampler.key(key + 1)[i] - sampler.key(key)[i]).abs());
    let for_turn = (turn / MAX_DEGREES).ceil().clamp(1.0, MAX_TURN_PIECES) as usize;
    let frames = (sampler.times[key + 1] - sampler.times[key]) * CURVE_RATE;
    match sampler.segment(key) {
        Segment::Step => 1,
        Segment::Linear => for_turn,
        // Keys that were baked frame by frame need no more.
        _ if frames < 3.0 => for_turn,
        _ => for_turn.max(frames.clamp(CURVE_PIECES.0, CURVE_PIECES.1) as usize),
    }
}
