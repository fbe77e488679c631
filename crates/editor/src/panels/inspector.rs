//! The properties of the selection.

use egui::Ui;
use pyrolith::app::Context;
use pyrolith::assets::{Lens, Primitive};
use pyrolith::glam::{EulerRot, Quat, Vec3};
use pyrolith::scene::{
    Billboard, Class, MaterialOverride, ModelInstance, MorphWeights, Name, Property, Text, Tint,
};
use pyrolith::{Entity, Light, Material, Mesh, Scene, Transform};

use super::fields::{self, edited, row, section};
use super::{joints, light_and_lens, material};
use crate::workspace::{Workspace, label};

pub(super) fn show(ui: &mut Ui, workspace: &mut Workspace, context: &mut Context) {
    let Some(entity) = workspace.selection.filter(|&entity| context.scene.contains(entity)) else {
        ui.weak("Click something to select it.");
        return;
    };
    let scene = &context.scene;
    let mut changes = Vec::new();
    let mut moved_links = Vec::new();
    // Text that is being typed for one entity must not go to the next selection.
    ui.push_id(entity, |ui| {
        general(ui, scene, entity, &mut changes);
        section(ui, "Transform", |ui| {
            changes.extend(
                edited(&scene.transform(entity).unwrap_or_default(), |t| transform(ui, t))
                    .map(Property::Transform),
            );
        });
        moved_links = joints::show(ui, scene, entity);
        if let Some(light) = scene.cloned::<Light>(entity) {
            section(ui, "Light", |ui| {
                changes.extend(
                    edited(&light, |l| light_and_lens::light(ui, l))
                        .map(|l| Property::Light(Some(l))),
                )
            });
        }
        if let Some(lens) = scene.cloned::<Lens>(entity) {
            section(ui, "Camera", |ui| {
                changes.extend(
                    edited(&lens, |lens| light_and_lens::lens(ui, lens))
                        .map(|lens| Property::Lens(Some(lens))),
                );
                if let Some(camera) = scene.camera(entity)
                    && camera.lens.is_valid()
                    && ui.button("Look through it").clicked()
                {
                    context.camera = camera;
                    workspace.orbit.distance = None;
                }
            });
        }
        if let Some(shown_text) = scene.cloned::<Text>(entity) {
            section(ui, "Text", |ui| {
                changes.extend(
                    edited(&shown_text, |copy| text(ui, copy)).map(|new| Property::Text(Some(new))),
                )
            });
        }
        if let Some(weights) = scene.cloned::<MorphWeights>(entity) {
            section(ui, "Morph targets", |ui| {
                let form = |all: &mut MorphWeights| {
                    for (i, weight) in all.0.iter_mut().enumerate() {
                        fields::slider(ui, &i.to_string(), weight, 0.0..=1.0);
                    }
                };
                changes.extend(edited(&weights, form).map(|new| Property::MorphWeights(Some(new))));
            });
        }
        if let Some(mesh) = scene.shown_mesh(entity)
            && !mesh.primitives().iter().all(is_cloud)
        {
            section(ui, "Material", |ui| {
                changes.extend(materials(ui, scene, entity, &mesh, &mut workspace.primitive))
            });
        }
        splats(ui, scene, entity);
    });
    if !moved_links.is_empty() {
        workspace.edit(context, moved_links);
    }
    for property in changes {
        workspace.set(context, entity, property);
    }
}

fn general(ui: &mut Ui, scene: &Scene, entity: Entity, changes: &mut Vec<Property>) {
    let name = edited(&scene.cloned::<Name>(entity).map_or(String::new(), |name| name.0), |name| {
        row(ui, "Name", |ui| {
            ui.add(egui::TextEdit::singleline(name).hint_text(label(scene, entity)))
        });
    });
    changes.extend(name.map(|name| Property::Name((!name.is_empty()).then_some(Name(name)))));
    changes.extend(
        edited(&scene.is_visible(entity), |is| fields::switch(ui, "Visible", is))
            .map(Property::Visible),
    );
    let tint = edited(&scene.cloned::<Tint>(entity).map_or(Vec3::ONE, |tint| tint.0), |tint| {
        fields::color(ui, "Tint", tint)
    });
    changes.extend(tint.map(|tint| Property::Tint((tint != Vec3::ONE).then_some(Tint(tint)))));
    let class = edited(&scene.cloned::<Class>(entity).unwrap_or_default().0, |class| {
        fields::row(ui, "Class", |ui| _ = ui.add(pyrolith::egui::DragValue::new(class)))
    });
    changes.extend(class.map(|class| Property::Class((class != 0).then_some(Class(class)))));
    if scene.get::<Mesh>(entity).is_some() {
        let faces = edited(&scene.get::<Billboard>(entity).is_some(), |is| {
            fields::switch(ui, "Billboard", is)
        });
        changes.extend(faces.map(|faces| Property::Billboard(faces.then(Billboard::default))));
    }
    let model = scene.get::<ModelInstance>(entity).map(|instance| instance.model().get());
    if let Some(path) = model.as_ref().and_then(|model| model.source()).map(|source| source.path())
    {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        row(ui, "Model", |ui| ui.add(egui::Label::new(name).truncate()))
            .on_hover_text(path.display().to_string());
    }
    for name in scene.component_names(entity) {
        row(ui, "Component", |ui| ui.label(name));
    }
}

fn transform(ui: &mut Ui, transform: &mut Transform) {
    fields::numbers(ui, "Position", transform.translation.as_mut() as &mut [f32; 3], 0.01);
    // Several Euler angles give one rotation. Keeping the typed ones stops them jumping during a
    // drag.
    let key = ui.scope_id().with("angles");
    let from_angles = |[x, y, z]: [f32; 3]| {
        Quat::from_euler(EulerRot::YXZ, y.to_radians(), x.to_radians(), z.to_radians())
    };
    let typed = ui
        .data(|data| data.get_temp(key))
        .filter(|&typed| from_angles(typed) == transform.rotation);
    let (y, x, z) = transform.rotation.to_euler(EulerRot::YXZ);
    let angles = typed.unwrap_or([x, y, z].map(|angle| angle.to_degrees() + 0.0));
    if let Some(angles) = edited(&angles, |angles| fields::numbers(ui, "Rotation", angles, 0.5)) {
        transform.rotation = from_angles(angles);
        ui.data_mut(|data| data.insert_temp(key, angles));
    }
    fields::numbers(ui, "Scale", transform.scale.as_mut() as &mut [f32; 3], 0.01);
    if transform.shear != Vec3::ZERO {
        fields::numbers(ui, "Shear", transform.shear.as_mut() as &mut [f32; 3], 0.01);
    }
}

fn text(ui: &mut Ui, text: &mut Text) {
    ui.add(
        egui::TextEdit::multiline(&mut text.content).desired_rows(2).desired_width(f32::INFINITY),
    );
    fields::slider(ui, "Size", &mut text.size, 6.0..=200.0);
    let mut color = text.color;
    if row(ui, "Color", |ui| ui.color_edit_button_srgba_unmultiplied(&mut color)).changed() {
        text.color = color;
    }
    fields::numbers(ui, "Anchor", text.anchor.as_mut() as &mut [f32; 2], 0.01);
    fields::numbers(ui, "Offset", text.offset.as_mut() as &mut [f32; 2], 1.0);
}

fn is_cloud(primitive: &Primitive) -> bool {
    primitive.geometry.get().splat_cloud().is_some()
}

/// Describes the clouds at and below an entity, since a click selects the root of a model.
fn splats(ui: &mut Ui, scene: &Scene, entity: Entity) {
    let (mut count, mut degree) = (0, None);
    for below in scene.subtree(entity) {
        let Some(mesh) = scene.get::<Mesh>(below) else { continue };
        for primitive in mesh.primitives() {
            if let Some(cloud) = primitive.geometry.get().splat_cloud() {
                count += cloud.len();
                degree = degree.max(Some(cloud.degree()));
            }
        }
    }
    if let Some(degree) = degree {
        section(ui, "Splats", |ui| {
            row(ui, "Count", |ui| ui.label(count.to_string()));
            row(ui, "Harmonics", |ui| ui.label(format!("Degree {degree}")));
        });
    }
}

/// An edit makes an override, so the other users of the material keep theirs.
fn materials(
    ui: &mut Ui,
    scene: &Scene,
    entity: Entity,
    mesh: &Mesh,
    index: &mut usize,
) -> Option<Property> {
    let last = mesh.primitives().len() - 1;
    let overrides = scene.cloned::<MaterialOverride>(entity);
    *index = last.min(*index);
    if last > 0 {
        row(ui, "Primitive", |ui| ui.add(egui::Slider::new(index, 0..=last)));
    }
    if is_cloud(&mesh.primitives()[*index]) {
        return None;
    }
    let new = edited(&Material::clone(&mesh.primitives()[*index].material.get()), |copy| {
        material::show(ui, copy)
    });
    if overrides.is_some() && ui.button("Back to the mesh's own materials").clicked() {
        return Some(Property::MaterialOverride(None));
    }
    Some(Property::MaterialOverride(Some(
        overrides.unwrap_or_default().with_primitive(*index, new?),
    )))
}
