//! The forms for lights and lenses.

use egui::Ui;
use pyrolith::Light;
use pyrolith::assets::{Lens, LightKind, Projection};

use super::fields::{self, row};

pub(super) fn light(ui: &mut Ui, light: &mut Light) {
    let kinds = [LightKind::Point, Light::spot(0.0, 0.4, 0.6).kind, LightKind::Directional];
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
    if let LightKind::Spot { inner_angle, outer_angle, .. } = &mut light.kind {
        fields::angle(ui, "Inner angle", inner_angle, 0.0..=outer_angle.to_degrees());
        fields::angle(ui, "Outer angle", outer_angle, 1.0..=90.0);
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
