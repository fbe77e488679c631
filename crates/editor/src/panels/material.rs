//! The form for a material.

use egui::Ui;
use pyrolith::Material;
use pyrolith::assets::AlphaMode;

use super::fields::{self, color, row, slider, switch, variant_label};

pub(super) fn show(ui: &mut Ui, material: &mut Material) {
    let mut base = material.base_color.truncate();
    color(ui, "Base color", &mut base);
    material.base_color = base.extend(material.base_color.w);
    if material.specular_glossiness {
        slider(ui, "Glossiness", &mut material.glossiness, 0.0..=1.0);
    } else {
        slider(ui, "Metallic", &mut material.metallic, 0.0..=1.0);
        slider(ui, "Roughness", &mut material.roughness, 0.0..=1.0);
    }
    color(ui, "Emission", &mut material.emissive);
    row(ui, "Its strength", |ui| fields::amount(ui, &mut material.emissive_strength, ""));
    fields::choice(
        ui,
        "Alpha mode",
        &mut material.alpha_mode,
        &[AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend],
    );
    if material.alpha_mode != AlphaMode::Opaque {
        slider(ui, "Alpha", &mut material.base_color.w, 0.0..=1.0);
    }
    if let AlphaMode::Mask(cutoff) = &mut material.alpha_mode {
        slider(ui, "Cut-off", cutoff, 0.0..=1.0);
    }
    switch(ui, "Both sides", &mut material.double_sided);
    switch(ui, "Unlit", &mut material.unlit);
    ui.collapsing("Glass", |ui| {
        slider(ui, "Transmission", &mut material.transmission, 0.0..=1.0);
        slider(ui, "Refraction", &mut material.ior, 1.0..=3.0);
        slider(ui, "Thickness", &mut material.thickness, 0.0..=10.0);
        slider(ui, "Dispersion", &mut material.dispersion, 0.0..=5.0);
        slider(ui, "Translucency", &mut material.diffuse_transmission, 0.0..=1.0);
    });
    ui.collapsing("Finish", |ui| {
        slider(ui, "Specular", &mut material.specular, 0.0..=1.0);
        color(ui, "Its color", &mut material.specular_color);
        slider(ui, "Clear coat", &mut material.clearcoat, 0.0..=1.0);
        slider(ui, "Its roughness", &mut material.clearcoat_roughness, 0.0..=1.0);
        color(ui, "Sheen", &mut material.sheen_color);
        slider(ui, "Its roughness", &mut material.sheen_roughness, 0.0..=1.0);
        slider(ui, "Iridescence", &mut material.iridescence, 0.0..=1.0);
        slider(ui, "Anisotropy", &mut material.anisotropy, 0.0..=1.0);
    });
    if !material.textures.is_empty() {
        ui.collapsing("Textures", |ui| {
            slider(ui, "Normal scale", &mut material.normal_scale, 0.0..=4.0);
            material.textures.retain(|slot, texture| {
                let [width, height] = texture.image.get().size();
                let text = format!("{}, {width}×{height}", variant_label(slot));
                !ui.horizontal(|ui| (ui.small_button("Remove").clicked(), ui.label(text))).inner.0
            });
        });
    }
}
