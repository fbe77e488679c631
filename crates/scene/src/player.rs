//! Plays a model's animations, and fades between them.

use std::collections::BTreeMap;

use glam::FloatExt;
use pyrolith_assets::{Animation, NodePose};
use serde::{Deserialize, Serialize};

use crate::model_instance::ModelBinding;
use crate::normalize::{UnitScale, rescaled_light};
use crate::{Entity, Scene};

/// The component that plays an animation on the root of a copy of a model.
///
/// [`Scene::update`] advances it and poses the copy. What no clip drives any more returns to rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AnimationPlayer {
    /// The index of the clip among the model's [animations](pyrolith_assets::Model::animations).
    pub clip: usize,
    /// The time in the clip.
    pub seconds: f32,
    /// The playback rate. 1 is the clip's own speed, and below 0 it runs backwards.
    pub speed: f32,
    /// Whether the clip starts again at its end, or holds the last pose.
    #[serde(rename = "looping")]
    pub is_looping: bool,
    /// Whether playback is paused.
    #[serde(rename = "paused")]
    pub is_paused: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fading: Vec<FadingClip>,
}

/// An earlier clip that is fading out, and still has a weight in the pose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FadingClip {
    clip: usize,
    seconds: f32,
    weight: f32,
    seconds_left: f32,
}

impl Default for AnimationPlayer {
    fn default() -> Self {
        Self::new(0)
    }
}

impl AnimationPlayer {
    /// Loops a clip from its start.
    pub fn new(clip: usize) -> Self {
        Self {
            clip,
            seconds: 0.0,
            speed: 1.0,
            is_looping: true,
            is_paused: false,
            fading: Vec::new(),
        }
    }

    /// Holds a clip at a time.
    pub fn paused_at(clip: usize, seconds: f32) -> Self {
        Self { seconds, is_paused: true, ..Self::new(clip) }
    }

    /// Starts another clip, and blends to it over `seconds`. It does nothing if that clip is playing.
    pub fn cross_fade(&mut self, clip: usize, seconds: f32) {
        if clip != self.clip {
            let weight = self.weight();
            self.fading.push(FadingClip {
                clip: self.clip,
                seconds: self.seconds,
                weight,
                seconds_left: 0.0,
            });
            for earlier in self.fading.iter_mut() {
                earlier.seconds_left = seconds;
            }
            self.fading.retain(|earlier| earlier.weight > 0.0 && seconds > 0.0);
            self.clip = clip;
            self.seconds = 0.0;
        }
    }

    /// The index of the present clip, and of each clip that is fading out.
    pub(crate) fn clips_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.fading.iter_mut().map(|earlier| &mut earlier.clip).chain([&mut self.clip])
    }

    /// The blend weight of the present clip.
    fn weight(&self) -> f32 {
        (1.0 - self.fading.iter().map(|earlier| earlier.weight).sum::<f32>()).max(0.0)
    }

    fn advance(&mut self, step: f32, clips: &[Animation]) {
        let distance = step * self.speed;
        let is_looping = self.is_looping;
        let later = |clip: usize, seconds: f32| match clips.get(clip).map(Animation::duration) {
            Some(length) if length > 0.0 && is_looping => (seconds + distance).rem_euclid(length),
            Some(length) if length > 0.0 => (seconds + distance).clamp(0.0, length),
            _ => seconds,
        };
        self.seconds = later(self.clip, self.seconds);
        self.fading.retain(|earlier| earlier.seconds_left > step);
        for earlier in &mut self.fading {
            earlier.seconds = later(earlier.clip, earlier.seconds);
            earlier.weight *= 1.0 - step / earlier.seconds_left;
            earlier.seconds_left -= step;
        }
    }

    /// Each clip that contributes to the pose, with its time and weight.
    fn layers<'a>(&self, clips: &'a [Animation]) -> Vec<(&'a Animation, f32, f32)> {
        let fading =
            self.fading.iter().map(|earlier| (earlier.clip, earlier.seconds, earlier.weight));
        let all =
            fading.chain([(self.clip, self.seconds, self.weight())]).filter(|layer| layer.2 > 0.0);
        all.filter_map(|(clip, seconds, weight)| Some((clips.get(clip)?, seconds, weight)))
            .collect()
    }
}

/// The component of a root that holds the pose which its player last applied.
#[derive(Clone, Default)]
pub(crate) struct AppliedPose {
    player: Option<AnimationPlayer>,
    /// The pose of each animated node, by the node's index.
    pub poses: BTreeMap<usize, NodePose>,
}

impl AppliedPose {
    /// The clip with the largest weight, and its time. Materials follow it alone, and do not blend.
    pub fn dominant_clip<'a>(&self, clips: &'a [Animation]) -> Option<(&'a Animation, f32)> {
        let layers = self.player.as_ref()?.layers(clips);
        let (clip, seconds, _) = layers.into_iter().max_by(|a, b| a.2.total_cmp(&b.2))?;
        Some((clip, seconds))
    }
}

impl Scene {
    /// Whether an [`AnimationPlayer`] is running, so that [`update`](Self::update) may change the scene.
    pub fn is_playing(&self) -> bool {
        self.world.query::<(&AnimationPlayer, &ModelBinding)>().iter().any(|(player, binding)| {
            let length =
                binding.model.animations().get(player.clip).map_or(0.0, Animation::duration);
            let end = if player.speed < 0.0 { 0.0 } else { length };
            let runs =
                length > 0.0 && player.speed != 0.0 && (player.is_looping || player.seconds != end);
            !player.is_paused && (runs || !player.fading.is_empty())
        })
    }

    pub(crate) fn play(&mut self, step: f32) {
        let mut changed = Vec::new();
        type Playing<'a> =
            (hecs::Entity, &'a mut AnimationPlayer, &'a ModelBinding, Option<&'a AppliedPose>);
        for (root, player, binding, applied) in self.world.query_mut::<Playing>() {
            if !player.is_paused && step > 0.0 {
                player.advance(step, binding.model.animations());
            }
            if applied.and_then(|applied| applied.player.as_ref()) != Some(player) {
                changed.push(Entity(root));
            }
        }
        let stopped = self
            .world
            .query_mut::<hecs::Entity>()
            .with::<&AppliedPose>()
            .without::<&AnimationPlayer>();
        changed.extend(stopped.into_iter().map(Entity));
        for root in changed {
            self.apply_player(root);
        }
    }

    pub(crate) fn apply_player(&mut self, root: Entity) {
        let Some(binding) = self.cloned::<ModelBinding>(root) else { return };
        let player = self.cloned::<AnimationPlayer>(root);
        let layers =
            player.as_ref().map(|p| p.layers(binding.model.animations())).unwrap_or_default();
        let rest = |node| binding.rest_state(self, node).into_pose();

        let mut poses = BTreeMap::new();
        for track in layers.iter().flat_map(|(clip, ..)| clip.node_tracks()) {
            let node = track.node();
            poses.entry(node).or_insert_with(|| {
                // Curves count from the model's origin, and not from the scene's.
                let mut base = rest(node);
                base.transform = binding.model.nodes()[node].transform;
                let mut pose = blended(node, base, &layers);
                pose.transform.translation += binding.shift(self, node);
                pose
            });
        }
        let earlier = self.get::<AppliedPose>(root);
        let before = |node| {
            earlier.as_ref().and_then(|e| e.poses.get(&node).cloned()).unwrap_or_else(|| rest(node))
        };
        let released =
            earlier.iter().flat_map(|e| e.poses.keys()).filter(|node| !poses.contains_key(*node));
        let after = poses
            .iter()
            .map(|(&node, pose)| (node, pose.clone()))
            .chain(released.map(|&n| (n, rest(n))));
        let unit = self.cloned::<UnitScale>(root).map_or(1.0, |unit| unit.0);
        let in_scene = |mut pose: NodePose| {
            pose.light = pose.light.map(|light| rescaled_light(light, unit));
            pose
        };
        let change =
            |(node, pose)| (binding.instance.nodes[node], in_scene(before(node)), in_scene(pose));
        let changes = after.map(change).collect();
        let keeps_playing = earlier.is_some() && player.is_some();
        drop(earlier);
        self.change_poses(changes);
        match player {
            Some(_) => _ = self.world.insert_one(root.0, AppliedPose { player, poses }),
            None => _ = self.world.remove_one::<AppliedPose>(root.0),
        }
        if keeps_playing {
            self.update_instance_materials(root);
        } else {
            self.create_instance_materials(root);
        }
    }
}

/// Blends a node's pose over all layers. A clip that does not drive the node contributes the rest
/// pose.
fn blended(node: usize, rest: NodePose, layers: &[(&Animation, f32, f32)]) -> NodePose {
    let sample = |&(clip, seconds, weight): &(&Animation, f32, f32)| {
        let mut pose = rest.clone();
        let tracks = clip.node_tracks();
        if let Ok(index) = tracks.binary_search_by_key(&node, |track| track.node()) {
            tracks[index].apply(seconds, &mut pose);
        }
        (pose, weight)
    };
    let mix = |(a, so_far): (NodePose, f32), (b, weight): (NodePose, f32)| {
        (blend_poses(a, b, weight / (so_far + weight)), so_far + weight)
    };
    layers.iter().map(sample).reduce(mix).map_or(rest.clone(), |(pose, _)| pose)
}

/// Interpolates two poses. Properties that cannot be blended come from the nearer pose.
fn blend_poses(a: NodePose, b: NodePose, factor: f32) -> NodePose {
    let mut pose = if factor < 0.5 { a.clone() } else { b.clone() };
    pose.transform.translation = a.transform.translation.lerp(b.transform.translation, factor);
    pose.transform.rotation = a.transform.rotation.slerp(b.transform.rotation, factor);
    pose.transform.scale = a.transform.scale.lerp(b.transform.scale, factor);
    let weight = |pose: &NodePose, index| pose.morph_weights.get(index).copied().unwrap_or(0.0f32);
    let targets = 0..a.morph_weights.len().max(b.morph_weights.len());
    pose.morph_weights =
        targets.map(|index| weight(&a, index).lerp(weight(&b, index), factor)).collect();
    if let (Some(light), Some(a), Some(b)) = (&mut pose.light, a.light, b.light) {
        light.color = a.color.lerp(b.color, factor);
        light.intensity = a.intensity.lerp(b.intensity, factor);
    }
    pose
}
