//! Finds what each curve of a model drives in the file.

use std::collections::BTreeMap;

use serde_json::json;

use super::keys::Keys;
use super::nodes::VISIBLE;
use super::{Export, ExportCopy, Writer, lights, values};
use crate::animation::{Curve, Interpolation, MaterialTrack, Property};
use crate::formats::gltf::material_fields;
use crate::{Animation, LightKind, NodeTrack, Projection};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    /// A node, and the path of a core channel.
    Node(usize, &'static str),
    /// Any other property, by its JSON pointer.
    Pointer(String),
}

/// A target may have one channel in an animation, and the last curve for it wins.
pub(super) type Channels = BTreeMap<Target, Keys>;

impl Writer {
    pub(super) fn add_channels(
        &mut self,
        export: &Export,
        copy: &ExportCopy,
        clip: &Animation,
        channels: &mut Channels,
    ) {
        for track in &clip.nodes {
            let Some(node) = copy.nodes[track.node] else { continue };
            self.add_weight_channels(copy, track, node, channels);
            for (property, curve) in &track.curves {
                let is_root = copy.model.nodes[track.node].parent.is_none();
                let placement = &self.placements[node];
                channels.extend(match property {
                    Property::Translation => {
                        let shift = if is_root { copy.shift } else { glam::Vec3::ZERO };
                        let keys = Keys::of(curve).shifted(shift);
                        Some((Target::Node(placement.outer, "translation"), keys))
                    }
                    Property::Rotation => {
                        Some((Target::Node(placement.outer, "rotation"), Keys::of_rotation(curve)))
                    }
                    Property::Scale => {
                        Some((Target::Node(placement.inner, "scale"), Keys::of(curve)))
                    }
                    Property::Visible => Some(self.visibility_channel(placement.inner, curve)),
                    _ => self
                        .light_pointer(copy, node, *property)
                        .or_else(|| camera_pointer(export, copy, node, *property))
                        .map(|(to, gain)| (Target::Pointer(to), Keys::of(curve).scaled(&[gain]))),
                });
            }
        }
        for track in clip.materials.values() {
            self.add_material_channels(copy, track, channels);
        }
    }

    fn add_weight_channels(
        &self,
        copy: &ExportCopy,
        track: &NodeTrack,
        node: usize,
        channels: &mut Channels,
    ) {
        let curves = track.curves.iter().filter_map(|(property, curve)| match *property {
            Property::MorphWeights { first, .. } => Some((first, curve)),
            _ => None,
        });
        let curves: Vec<_> = curves.collect();
        if curves.is_empty() {
            return;
        }
        let rest = &copy.model.nodes[track.node].morph_weights;
        for &(holder, count) in &self.placements[node].morphing {
            channels
                .insert(Target::Node(holder, "weights"), Keys::of_weights(&curves, rest, count));
        }
    }

    fn visibility_channel(&mut self, node: usize, curve: &Curve) -> (Target, Keys) {
        // A pointer must lead to something that the file defines.
        let at_rest = values::entry(&mut self.nodes[node], VISIBLE);
        *at_rest = json!(at_rest.as_bool().unwrap_or(true));
        let keys = Keys { interpolation: Interpolation::Step, ..Keys::of(curve) };
        (Target::Pointer(format!("/nodes/{node}{VISIBLE}")), keys)
    }

    /// The pointer to a property of a node's light, and the gain for its curve.
    fn light_pointer(
        &self,
        copy: &ExportCopy,
        node: usize,
        property: Property,
    ) -> Option<(String, f32)> {
        let light = self.placements[node].light.as_ref()?;
        let (member, gain) = match (property, light.kind) {
            (Property::LightColor, _) => ("color", light.gain.recip()),
            (Property::LightIntensity, LightKind::Directional) => ("intensity", light.gain),
            (Property::LightIntensity, _) => ("intensity", light.gain * copy.unit * copy.unit),
            (Property::LightRange, LightKind::Directional) => return None,
            (Property::LightRange, _) => ("range", copy.unit),
            (Property::InnerAngle, LightKind::Spot { .. }) => ("spot/innerConeAngle", 1.0),
            (Property::OuterAngle, LightKind::Spot { .. }) => ("spot/outerConeAngle", 1.0),
            _ => return None,
        };
        Some((format!("{}/{}/{member}", lights::LIST, light.index), gain))
    }

    fn add_material_channels(
        &mut self,
        copy: &ExportCopy,
        track: &MaterialTrack,
        channels: &mut Channels,
    ) {
        let shared = track.material.id();
        let shown = copy.materials.get(&shared).unwrap_or(&shared);
        for index in self.materials.by_source.get(shown).cloned().unwrap_or_default() {
            let written = self.materials.get_mut(index);
            for &(field, ref curve) in &track.curves {
                let Some(member) = material_fields::pointer_to(&mut written.value, field) else {
                    continue;
                };
                let (parent, name) = member.rsplit_once('/').expect("a pointer has a slash");
                if parent.ends_with("Texture") && written.json.pointer(parent).is_none() {
                    continue;
                }
                // A pointer may lead to a default, but not into an object that is not there.
                let object = values::entry(&mut written.json, parent);
                if object.is_null() {
                    *object = json!({});
                }
                let gains = match name {
                    "baseColorFactor" | "diffuseFactor" => written.tint.extend(1.0).to_array(),
                    "emissiveFactor" => [written.emissive_gain.recip(); 4],
                    "emissiveStrength" => [written.emissive_gain; 4],
                    "attenuationDistance" => [copy.unit; 4],
                    _ => [1.0; 4],
                };
                let target = Target::Pointer(format!("/materials/{index}{member}"));
                channels.insert(target, Keys::of(curve).scaled(&gains));
            }
        }
    }
}

/// The pointer to a property of a node's camera, and the gain for its curve.
fn camera_pointer(
    export: &Export,
    copy: &ExportCopy,
    node: usize,
    property: Property,
) -> Option<(String, f32)> {
    let camera = export.nodes[node].camera?;
    let member = match (property, export.cameras[camera].lens.projection) {
        (Property::FovY, Projection::Perspective { .. }) => "perspective/yfov",
        (Property::HalfHeight, Projection::Orthographic { .. }) => "orthographic/ymag",
        (Property::Far, Projection::Orthographic { .. }) => "orthographic/zfar",
        (Property::Near, Projection::Orthographic { .. }) => "orthographic/znear",
        (Property::Near, _) => "perspective/znear",
        _ => return None,
    };
    let gain = if property == Property::FovY { 1.0 } else { copy.lens_scale };
    Some((format!("/cameras/{camera}/{member}"), gain))
}
