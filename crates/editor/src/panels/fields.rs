//! The labelled rows that forms are made of. Each changes its value only when the user does.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use egui::{DragValue, Slider, SliderClamping, Ui};
use pyrolith::glam::Vec3;

/// A variant's name as words: `BaseColor` is "Base color".
pub(crate) fn variant_label(variant: impl Debug) -> String {
    let mut words = String::new();
    for letter in format!("{variant:?}").chars().take_while(|letter| letter.is_alphanumeric()) {
        if letter.is_uppercase() && !words.is_empty() {
            words.extend([' ', letter.to_ascii_lowercase()]);
        } else {
            words.push(letter);
        }
    }
    words
}

/// Shows a form for a copy of `value`, and returns the copy if it was changed.
pub(super) fn edited<T: Clone + PartialEq>(value: &T, form: impl FnOnce(&mut T)) -> Option<T> {
    let mut copy = value.clone();
    form(&mut copy);
    // A value that holds a NaN would count as changed for ever.
    #[expect(clippy::eq_op)]
    (copy != *value && copy == copy).then_some(copy)
}

pub(super) fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    egui::CollapsingHeader::new(title).default_open(true).show_unindented(ui, contents);
}

pub(super) fn row<T>(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    // A narrow panel must still have room for three numbers.
    let label_width = (ui.available_width() - 130.0).clamp(50.0, 84.0);
    let shown = ui.horizontal(|ui| {
        let start = ui.cursor().left();
        ui.label(label);
        ui.add_space((start + label_width - ui.cursor().left()).max(0.0));
        ui.spacing_mut().slider_width = (ui.available_width() - 60.0).clamp(30.0, 240.0);
        contents(ui)
    });
    shown.inner
}

pub(super) fn slider(ui: &mut Ui, label: &str, value: &mut f32, range: RangeInclusive<f32>) {
    row(ui, label, |ui| ui.add(Slider::new(value, range).clamping(SliderClamping::Edits)));
}

/// A slider that shows an angle in degrees and stores it in radians.
pub(super) fn angle(ui: &mut Ui, label: &str, radians: &mut f32, degrees: RangeInclusive<f32>) {
    if let Some(new) = edited(&radians.to_degrees(), |value| slider(ui, label, value, degrees)) {
        *radians = new.to_radians();
    }
}

/// A field for a positive number of any magnitude.
pub(super) fn amount(ui: &mut Ui, value: &mut f32, unit: &str) {
    let speed = (*value * 0.01).max(1e-4);
    ui.add(
        DragValue::new(value)
            .speed(speed)
            .range(1e-9..=1e12)
            .clamp_existing_to_range(false)
            .suffix(unit),
    );
}

pub(super) fn optional(
    ui: &mut Ui,
    label: &str,
    value: &mut Option<f32>,
    first: f32,
    field: impl FnOnce(&mut Ui, &mut f32),
) {
    row(ui, label, |ui| {
        if let Some(is_on) = edited(&value.is_some(), |is_on| _ = ui.checkbox(is_on, "")) {
            *value = is_on.then_some(first);
        }
        value.as_mut().map(|value| field(ui, value))
    });
}

pub(super) fn switch(ui: &mut Ui, label: &str, value: &mut bool) {
    row(ui, label, |ui| ui.checkbox(value, ""));
}

pub(super) fn numbers(ui: &mut Ui, label: &str, values: &mut [f32], speed: f32) {
    row(ui, label, |ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 2.0;
        ui.spacing_mut().interact_size.x =
            (ui.available_width() / values.len() as f32 - 3.0).clamp(30.0, 90.0);
        for value in values {
            let field = DragValue::new(value)
                .speed(speed)
                .range(-1e12..=1e12)
                .clamp_existing_to_range(false);
            ui.add(field.max_decimals(3));
        }
    });
}

/// A picker for a linear colour.
pub(super) fn color(ui: &mut Ui, label: &str, color: &mut Vec3) {
    let mut shown = color.clamp(Vec3::ZERO, Vec3::ONE).to_array();
    if row(ui, label, |ui| ui.color_edit_button_rgb(&mut shown)).changed() {
        *color = shown.into();
    }
}

/// A drop-down list of an enum's variants. Choosing the present variant again keeps its data.
pub(super) fn choice<T: Clone + Debug>(ui: &mut Ui, label: &str, value: &mut T, options: &[T]) {
    row(ui, label, |ui| {
        egui::ComboBox::from_id_salt(label).selected_text(variant_label(&*value)).show_ui(
            ui,
            |ui| {
                for option in options {
                    let is_present = variant_label(option) == variant_label(&*value);
                    if ui.selectable_label(is_present, variant_label(option)).clicked()
                        && !is_present
                    {
                        *value = option.clone();
                    }
                }
            },
        )
    });
}
