//! The forms for lights and lenses.

use egui::Ui;
use pyrolith::Light;
use pyrolith::assets::{Lens, LightKind, Projection};

use super::fields::{self, row};

pub(super) fn light(ui: &mut Ui, light: &mut Light) {
    let kinds = [
        LightKind::Point,
        Light::spot(0.0, 0.4, 0.6).kind,
        LightKind::Directional,
        Light::rectangle(0.0, 1.0, 1.0).kind,
        Light::disc(0.0, 0.5).kind,
        Light::sphere(0.0, 0.1).kind,
    ];
    fields::choice(ui, "Kind", &mut light.kind, &kinds);
    fields::color(ui, "Color", &mut light.color);
    let is_sun = light.kind == LightKind::Directional;
    row(ui, "Intensity", |ui| {
        fields::amount(ui, &mut light.intensity, if is_sun { " lux" } else { " cd" })
    });
    if !is_sun {
        fields::optional(ui, "Range", &mut light.range, 10.0, |ui, range| {
            fields::amount(ui, range, "")
        });
    }
    match &mut light.kind {
        LightKind::Directional => {
            fields::angle(ui, "Diameter", &mut light.angular_diameter, 0.0..=20.0);
        }
        LightKind::Spot { inner_angle, outer_angle, .. } => {
            fields::angle(ui, "Inner angle", inner_angle, 0.0..=outer_angle.to_degrees());
            fields::angle(ui, "Outer angle", outer_angle, 1.0..=90.0);
        }
        LightKind::Rectangle { width, height, .. } => {
            row(ui, "Width", |ui| fields::amount(ui, width, ""));
            row(ui, "Height", |ui| fields::amount(ui, height, ""));
        }
        LightKind::Disc { radius, .. } | LightKind::Sphere { radius, .. } => {
            row(ui, "Radius", |ui| fields::amount(ui, radius, ""));
        }
        _ => {}
    }
}

pub(super) fn lens(ui: &mut Ui, lens: &mut Lens) {
    let kinds = [
        Lens::perspective(45f32.to_radians(), lens.near).projection,
        Lens::orthographic(5.0, lens.near, 1000.0).projection,
    ];
    fields::choice(ui, "Projection", &mut lens.projection, &kinds);
    match &mut lens.projection {
        Projection::Perspective { fov_y, .. } => {
            fields::angle(ui, "Field of view", fov_y, 1.0..=170.0)
        }
        Projection::Orthographic { half_height, far, .. } => {
            row(ui, "Half height", |ui| fields::amount(ui, half_height, ""));
            row(ui, "Far", |ui| fields::amount(ui, far, ""));
        }
        _ => {}
    }
    row(ui, "Near", |ui| fields::amount(ui, &mut lens.near, ""));
}
