//! The Rendering panel, which edits the settings that a scene file keeps.

use egui::Ui;
use pyrolith::Settings;
use pyrolith::app::Context;
use pyrolith::render::{Background, Environment, Integrator, PathSettings, PointSize, ToneMap};

use super::fields::{self, choice, edited, row, switch};
use crate::commands::Command;
use crate::files::FileAction;
use crate::history::Edit;
use crate::workspace::Workspace;

pub(super) fn show(
    ui: &mut Ui,
    workspace: &mut Workspace,
    context: &mut Context,
    commands: &mut Vec<Command>,
) {
    if let Some(new) = edited(&context.settings, |settings| form(ui, settings, commands)) {
        workspace.edit(context, vec![Edit::Settings(new)]);
    }
}

fn form(ui: &mut Ui, settings: &mut Settings, commands: &mut Vec<Command>) {
    environment_form(ui, settings, commands);
    let backgrounds = [
        Background::Backdrop,
        Background::Environment,
        Background::Transparent,
        Background::Color([255; 3]),
    ];
    choice(ui, "Background", &mut settings.background, &backgrounds);
    if let Background::Color(color) = &mut settings.background {
        row(ui, "", |ui| ui.color_edit_button_srgb(color));
    }
    fields::slider(ui, "Exposure", &mut settings.exposure, -10.0..=10.0);
    choice(
        ui,
        "Tone map",
        &mut settings.tone_map,
        &[ToneMap::Neutral, ToneMap::Aces, ToneMap::Agx, ToneMap::Linear],
    );
    choice(ui, "Integrator", &mut settings.integrator, &[Integrator::Raster, Integrator::Path]);
    if settings.integrator == Integrator::Path {
        path_form(ui, &mut settings.path)
    } else {
        raster_form(ui, settings)
    }
    point_size_form(ui, &mut settings.point_size);
    fields::optional(ui, "Ground", &mut settings.ground, 0.0, |ui, height| {
        _ = ui.add(egui::DragValue::new(height).speed(0.01))
    });
    fog_form(ui, settings);
    switch(ui, "Bloom", &mut settings.bloom);
    switch(ui, "Dither", &mut settings.dither);
}

fn environment_form(ui: &mut Ui, settings: &mut Settings, commands: &mut Vec<Command>) {
    let environments = [Environment::Studio, Environment::Sky, Environment::None];
    choice(ui, "Environment", &mut settings.environment, &environments);
    if row(ui, "", |ui| ui.button("Import panorama…")).clicked() {
        commands.push(Command::Choose(FileAction::Import));
    }
    if settings.environment == Environment::Sky {
        let [azimuth, elevation] = &mut settings.sun;
        fields::slider(ui, "Sun azimuth", azimuth, -180.0..=180.0);
        fields::slider(ui, "Sun elevation", elevation, -10.0..=90.0);
    }
    if settings.environment != Environment::None {
        fields::slider(ui, "Rotation", &mut settings.env_rotation, -180.0..=180.0);
        row(ui, "Intensity", |ui| fields::amount(ui, &mut settings.env_intensity, ""));
    }
}

fn fog_form(ui: &mut Ui, settings: &mut Settings) {
    row(ui, "Fog", |ui| fields::amount(ui, &mut settings.fog, ""));
    if settings.fog > 0.0 {
        row(ui, "Fog height", |ui| {
            ui.add(egui::DragValue::new(&mut settings.fog_height).speed(0.01))
        });
        row(ui, "Fog falloff", |ui| fields::amount(ui, &mut settings.fog_falloff, ""));
        row(ui, "Fog color", |ui| ui.color_edit_button_srgb(&mut settings.fog_color));
    }
}

fn point_size_form(ui: &mut Ui, size: &mut PointSize) {
    let mut fixed = if let PointSize::Pixels(pixels) = *size { Some(pixels) } else { None };
    fields::optional(ui, "Point size", &mut fixed, 2.0, |ui, pixels| {
        let field = egui::DragValue::new(pixels).range(1.0..=PointSize::MAX_PIXELS);
        ui.add(field.clamp_existing_to_range(false).speed(0.1).suffix(" px"));
    });
    *size = fixed.map_or(PointSize::Auto, PointSize::Pixels);
}

fn raster_form(ui: &mut Ui, settings: &mut Settings) {
    count(ui, "Samples", &mut settings.samples, 256);
    switch(ui, "Shadows", &mut settings.shadows);
    fields::optional(ui, "Their reach", &mut settings.shadow_distance, 50.0, |ui, reach| {
        fields::amount(ui, reach, "")
    });
    switch(ui, "Global illumination", &mut settings.gi);
    if !settings.gi {
        switch(ui, "Occlusion", &mut settings.ambient_occlusion);
    }
    fields::slider(ui, "Render scale", &mut settings.render_scale, 0.25..=1.0);
}

fn path_form(ui: &mut Ui, path: &mut PathSettings) {
    count(ui, "Samples", &mut path.samples, 16384);
    count(ui, "Bounces", &mut path.bounces, 64);
    fields::optional(ui, "Clamp", &mut path.clamp, 10.0, |ui, max| fields::amount(ui, max, ""));
    row(ui, "Aperture", |ui| fields::amount(ui, &mut path.aperture, ""));
    fields::optional(ui, "Focus", &mut path.focus_distance, 5.0, |ui, distance| {
        fields::amount(ui, distance, "")
    });
}

fn count(ui: &mut Ui, label: &str, value: &mut u32, max: u32) {
    let slider = egui::Slider::new(value, 1..=max).logarithmic(true);
    row(ui, label, |ui| ui.add(slider.clamping(egui::SliderClamping::Edits)));
}
