//! Keeps the ids of ground truth through saving and loading.

use std::collections::{BTreeMap, HashMap, HashSet};

use pyrolith_assets::Mesh;

use super::schema::File;
use crate::hierarchy::Placement;
use crate::labels::ReservedLabels;
use crate::model_instance::ModelBinding;
use crate::{Entity, EntityId, Scene};

/// Writes each entity's label to its record, and the labels of a model's nodes to its root's, by
/// key.
pub(super) fn write(scene: &Scene, file: &mut File) {
    if scene.are_labels_provisional {
        return;
    }
    let mut labels = BTreeMap::new();
    scene.for_each::<Placement>(|_, placement| _ = labels.insert(placement.id, placement.label));
    scene.for_each::<ReservedLabels>(|root, reserved| {
        let Some(id) = scene.id(root) else { return };
        labels.extend(reserved.0.iter().map(|(&key, &label)| (id.of_node(key), label)));
    });
    labels.retain(|_, label| *label != 0);
    if labels.values().all(|&label| label < scene.last_label) {
        file.last_label = scene.last_label;
    }
    for record in &mut file.entities {
        record.label = labels.remove(&record.id);
        if record.model.is_some() {
            let mut by_key = Vec::new();
            let nodes = record.id.of_node(0)..=record.id.of_node(u32::MAX as usize);
            for (id, label) in labels.extract_if(nodes, |id, _| id.node() < Some(MAX_KEYS)) {
                by_key.resize(id.node().unwrap_or(0), 0);
                by_key.push(label);
            }
            record.node_labels = Some(by_key).filter(|all| !all.is_empty());
        }
    }
}

/// A hand-written stand-in can have any key. Past this one, its label goes in its own record.
const MAX_KEYS: usize = 1 << 24;

/// Gives each entity the label that the file has for it. Meshes with no stored label are numbered
/// in the order of their ids.
pub(super) fn read(scene: &mut Scene, file: &File) {
    let mut stored = BTreeMap::<EntityId, u32>::new();
    let mut taken = HashSet::new();
    for record in &file.entities {
        let nodes = record.node_labels.iter().flatten().enumerate();
        let nodes = nodes.map(|(key, &label)| (record.id.of_node(key), label));
        // A record that was copied by hand brings the labels of its original along.
        let all = record.label.map(|label| (record.id, label)).into_iter().chain(nodes);
        stored.extend(all.filter(|&(_, label)| label != 0 && taken.insert(label)));
    }
    scene.last_label = taken.iter().copied().fold(file.last_label, u32::max);

    let mut roots = HashMap::<EntityId, Entity>::new();
    for entity in scene.entities() {
        let id = scene.id(entity).expect("it was just listed");
        let is_placeholder =
            scene.get::<ModelBinding>(entity).map(|binding| binding.model.is_placeholder());
        if is_placeholder.is_some() {
            roots.insert(id, entity);
        }
        scene.are_labels_provisional |= is_placeholder == Some(true) && taken.is_empty();
        let needs_one = scene
            .get::<Mesh>(entity)
            .is_some_and(|mesh| is_placeholder != Some(true) || *mesh != Mesh::placeholder());
        let label =
            stored.remove(&id).unwrap_or_else(|| if needs_one { scene.next_label() } else { 0 });
        scene.placement(entity).expect("it was just listed").label = label;
    }
    let mut reserved = HashMap::<Entity, ReservedLabels>::new();
    for (id, label) in stored {
        if let (Some(key), Some(&root)) = (id.node(), roots.get(&EntityId { node: None, ..id })) {
            reserved.entry(root).or_default().0.insert(key, label);
        }
    }
    for (root, labels) in reserved {
        _ = scene.insert(root, labels);
    }
}
