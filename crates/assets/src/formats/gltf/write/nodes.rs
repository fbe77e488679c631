//! The hierarchy. One node of an export becomes several where glTF's rules demand it.

use glam::{DVec3, Quat, Vec3};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::lights::{self, WrittenLight};
use super::{Export, ExportNode, ExportPrimitive, Writer, shear, values};
use crate::Transform;
use crate::animation::Property;

pub(super) const VISIBLE: &str = "/extensions/KHR_node_visibility/visible";

/// The file's nodes that stand for one node of the export.
#[derive(Default)]
pub(super) struct Placement {
    /// The node that has the translation and the rotation.
    pub outer: usize,
    /// The node that has the scale, the name, the contents and the children. It differs from the
    /// outer one where there is shear.
    pub inner: usize,
    /// Each node with a mesh that morphs, and the number of its targets.
    pub morphing: Vec<(usize, usize)>,
    pub is_skinned: bool,
    pub light: Option<WrittenLight>,
}

impl Writer {
    /// Adds all nodes, and returns the roots.
    pub(super) fn add_nodes(&mut self, export: &Export) -> Vec<usize> {
        let top = (export.origin != DVec3::ZERO || has_skin_across_roots(export)).then(|| {
            // JSON keeps double precision, which keys and vertices do not.
            self.add_node(json!({"translation": export.origin}), None)
        });
        let mut roots = Vec::from_iter(top);
        let turning = turning_or_scaling_nodes(export);
        for (index, node) in export.nodes.iter().enumerate() {
            let parent = node.parent.map(|parent| self.placements[parent].inner).or(top);
            let mut placement = self.add_transforms(node, parent, turning.contains(&index));
            self.add_contents(export, node, &mut placement);
            roots.extend(parent.is_none().then_some(placement.outer));
            self.placements.push(placement);
        }
        roots
    }

    pub(super) fn add_node(&mut self, json: Value, parent: Option<usize>) -> usize {
        let index = self.nodes.len();
        self.nodes.push(json);
        if let Some(parent) = parent {
            values::push(&mut self.nodes[parent]["children"], index);
        }
        index
    }

    fn add_transforms(
        &mut self,
        node: &ExportNode,
        mut parent: Option<usize>,
        is_animated: bool,
    ) -> Placement {
        let mut transform = node.transform;
        if !transform.matrix().is_finite() {
            self.warnings.add("a node whose transform is not finite was scaled to nothing");
            transform = Transform::IDENTITY.with_scale(Vec3::ZERO);
        }
        transform.rotation =
            Quat::from_vec4(super::keys::unit_quaternion(transform.rotation.into()));
        let outer = self.nodes.len();
        for link in shear::split(transform, is_animated) {
            parent = Some(self.add_node(transform_json(link), parent));
        }
        Placement { outer, inner: self.nodes.len() - 1, ..Placement::default() }
    }

    fn add_contents(&mut self, export: &Export, node: &ExportNode, placement: &mut Placement) {
        let json = &mut self.nodes[placement.inner];
        if let Some(name) = &node.name {
            json["name"] = name.as_str().into();
        }
        if node.is_hidden {
            *values::entry(json, VISIBLE) = false.into();
        }
        if let Some(camera) = node.camera {
            json["camera"] = camera.into();
        }
        if let Some(light) = node.light {
            let (light_json, gain) = lights::write(light, &mut self.warnings);
            let index = self.lights.len();
            self.lights.push(light_json);
            json["extensions"]["KHR_lights_punctual"]["light"] = index.into();
            placement.light = Some(WrittenLight { index, gain, kind: light.kind });
        }

        let joints = node.skin.map_or(0, |skin| export.skins[skin].0.len());
        let drawn = node.primitives.iter().filter(|each| !each.primitive.geometry.get().is_empty());
        let (skinned, rigid): (Vec<_>, Vec<_>) = drawn
            .partition(|each| (1..=joints).contains(&each.primitive.geometry.get().joint_count()));
        placement.is_skinned = !skinned.is_empty();
        if placement.is_skinned {
            self.attach_mesh(placement.inner, &skinned, node, placement);
        }
        if !rigid.is_empty() {
            // A skin must move every primitive of its mesh, so the others go to a child.
            let holder = if placement.is_skinned {
                self.add_node(values::named(node.name.as_deref()), Some(placement.inner))
            } else {
                placement.inner
            };
            self.attach_mesh(holder, &rigid, node, placement);
        }
    }

    fn attach_mesh(
        &mut self,
        holder: usize,
        primitives: &[&ExportPrimitive],
        node: &ExportNode,
        placement: &mut Placement,
    ) {
        self.nodes[holder]["mesh"] =
            self.add_mesh(primitives, node.tint.unwrap_or(Vec3::ONE)).into();
        let targets =
            |each: &&ExportPrimitive| each.primitive.geometry.get().vertices().morph_targets.len();
        let count = primitives.iter().map(targets).max().unwrap_or(0);
        if count > 0 {
            let weight =
                |target| node.morph_weights.get(target).copied().filter(|w: &f32| w.is_finite());
            let weights = (0..count).map(|target| weight(target).unwrap_or(0.0));
            self.nodes[holder]["weights"] = weights.collect();
            placement.morphing.push((holder, count));
        }
    }
}

fn transform_json(Transform { translation, rotation, scale, .. }: Transform) -> Value {
    let mut json = json!({});
    if translation != Vec3::ZERO {
        json["translation"] = json!(translation);
    }
    if rotation != Quat::IDENTITY {
        json["rotation"] = json!(rotation);
    }
    if scale != Vec3::ONE {
        json["scale"] = json!(scale);
    }
    json
}

/// Whether some skin's joints lack the common root that glTF demands.
fn has_skin_across_roots(export: &Export) -> bool {
    let mut roots = Vec::<usize>::with_capacity(export.nodes.len());
    for (index, node) in export.nodes.iter().enumerate() {
        roots.push(node.parent.map_or(index, |parent| roots[parent]));
    }
    let mut pairs = export.skins.iter().flat_map(|skin| skin.0.windows(2));
    pairs.any(|pair| roots[pair[0].0] != roots[pair[1].0])
}

fn turning_or_scaling_nodes(export: &Export) -> FxHashSet<usize> {
    let mut nodes = FxHashSet::default();
    for copy in &export.copies {
        for track in copy.model.animations.iter().flat_map(|clip| &clip.nodes) {
            let mut properties = track.curves.iter().map(|(property, _)| property);
            if properties.any(|property| matches!(property, Property::Rotation | Property::Scale)) {
                nodes.extend(copy.nodes[track.node]);
            }
        }
    }
    nodes
}
