//! The Rendering panel, which edits the settings that a scene file keeps.

use egui::Ui;
use pyrolith::Settings;
use pyrolith::app::Context;
use pyrolith::gpu::Feature;
use pyrolith::render::{Background, Environment, Integrator, PathSettings, ToneMap};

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
    let can_trace = context.renderer().device().supports(Feature::RayPipelines);
    if let Some(new) = edited(&context.settings, |settings| form(ui, settings, can_trace, commands))
    {
        workspace.edit(context, vec![Edit::Settings(new)]);
    }
}

fn form(ui: &mut Ui, settings: &mut Settings, can_trace: bool, commands: &mut Vec<Command>) {
    choice(ui, "Environment", &mut settings.environment, &[Environment::Studio, Environment::None]);
    if row(ui, "", |ui| ui.button("Import a panorama…")).clicked() {
        commands.push(Command::Choose(FileAction::Import));
    }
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
    if can_trace {
        fields::choice(
            ui,
            "Integrator",
            &mut settings.integrator,
            &[Integrator::Raster, Integrator::Path],
        );
    }
    if settings.integrator == Integrator::Path {
        path_form(ui, &mut settings.path)
    } else {
        raster_form(ui, settings)
    }
    fields::optional(ui, "Ground", &mut settings.ground, 0.0, |ui, height| {
        _ = ui.add(egui::DragValue::new(height).speed(0.01))
    });
    switch(ui, "Bloom", &mut settings.bloom);
    switch(ui, "Dither", &mut settings.dither);
}

fn raster_form(ui: &mut Ui, settings: &mut Settings) {
    count(ui, "Samples", &mut settings.samples, 256);
    switch(ui, "Shadows", &mut settings.shadows);
    fields::optional(ui, "Their reach", &mut settings.shadow_distance, 50.0, |ui, reach| {
        fields::amount(ui, reach, "")
    });
    switch(ui, "Occlusion", &mut settings.ambient_occlusion);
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
