//! How the scene is lit and shown.

use egui::Ui;
use pyrolith::Settings;
use pyrolith::app::Context;
use pyrolith::render::{Background, Environment, ToneMap};

use super::fields::{self, choice, edited, row, switch};
use crate::commands::Command;
use crate::files::Purpose;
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
    choice(ui, "Environment", &mut settings.environment, &[Environment::Studio, Environment::None]);
    if row(ui, "", |ui| ui.button("Import a panorama…")).clicked() {
        commands.push(Command::Choose(Purpose::Import));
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
    let samples = egui::Slider::new(&mut settings.samples, 1..=256).logarithmic(true);
    row(ui, "Samples", |ui| ui.add(samples.clamping(egui::SliderClamping::Edits)));
    switch(ui, "Shadows", &mut settings.shadows);
    fields::optional(ui, "Their reach", &mut settings.shadow_distance, 50.0, |ui, reach| {
        fields::amount(ui, reach, "")
    });
    fields::optional(ui, "Ground", &mut settings.ground, 0.0, |ui, height| {
        _ = ui.add(egui::DragValue::new(height).speed(0.01))
    });
    switch(ui, "Occlusion", &mut settings.ambient_occlusion);
    switch(ui, "Bloom", &mut settings.bloom);
    switch(ui, "Dither", &mut settings.dither);
}
