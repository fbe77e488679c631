//! Sliders for the joints of a robot.

use std::f32::consts::PI;

use egui::Ui;
use pyrolith::assets::JointKind;
use pyrolith::scene::{ModelInstance, Property};
use pyrolith::{Entity, Scene, Transform};

use super::fields::{self, edited, section};
use crate::history::Edit;

/// Shows the joints of the robot that `entity` is part of, and returns the edits of their links.
pub(super) fn show(ui: &mut Ui, scene: &Scene, entity: Entity) -> Vec<Edit> {
    let Some(copy) = scene.model_root(entity).and_then(|root| scene.cloned::<ModelInstance>(root))
    else {
        return Vec::new();
    };
    let joints = scene.joints(copy.root());
    if joints.is_empty() {
        return Vec::new();
    }
    let mut moved = None;
    section(ui, "Joints", |ui| {
        // A joint of several numbers is moved by its link's gizmo.
        for (joint, value) in joints.iter().filter(|(joint, _)| joint.mimic.is_none()) {
            let &[value] = &value[..] else { continue };
            let range = joint.range.map(|range| range.map(|end| end as f32));
            let form = |value: &mut f32| {
                if joint.kind == JointKind::Revolute {
                    let [least, most] = range.unwrap_or([-PI, PI]).map(f32::to_degrees);
                    fields::angle(ui, &joint.name, value, least..=most);
                } else {
                    let [least, most] = range.unwrap_or([-1.0, 1.0]);
                    fields::slider(ui, &joint.name, value, least..=most);
                }
            };
            if let Some(new) = edited(&(value as f32), form) {
                moved = Some((joint.node, f64::from(new)));
            }
        }
    });
    let Some((node, value)) = moved else { return Vec::new() };
    let model = copy.model().get();
    let mut edits = Vec::new();
    for joint in model.joints() {
        let value = match joint.mimic {
            _ if joint.node == node => value,
            Some(mimic) if model.joints()[mimic.joint].node == node => mimic.follow(value),
            _ => continue,
        };
        let link = copy.nodes()[joint.node];
        if let (Some(before), Some(after)) = (scene.transform(link), joint.transform(&[value])) {
            let transform = Transform { scale: before.scale, shear: before.shear, ..after };
            edits.push(Edit::Set(link, Property::Transform(transform)));
        }
    }
    edits
}
