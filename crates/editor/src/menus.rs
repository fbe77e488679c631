//! The menu bar.

use egui::{Button, Ui};
use pyrolith::app::Context;

use crate::commands::Command;
use crate::creation::EntityKind;
use crate::files::FileAction;
use crate::workspace::Workspace;

pub(crate) fn show(
    ui: &mut Ui,
    workspace: &Workspace,
    context: &Context,
    commands: &mut Vec<Command>,
) {
    let mut menu = |ui: &mut Ui, title, items: &[(&str, Command, bool)]| {
        ui.menu_button(title, |ui| {
            for &(text, command, is_enabled) in items.iter() {
                item(ui, text, command, is_enabled, commands);
            }
        });
    };
    let has_selection = workspace.selection.is_some();
    egui::MenuBar::new().ui(ui, |ui| {
        menu(
            ui,
            "File",
            &[
                ("New", Command::New, true),
                ("Open…", Command::Choose(FileAction::Open), true),
                ("Import…", Command::Choose(FileAction::Import), true),
                ("Save", Command::Save, true),
                ("Save as…", Command::Choose(FileAction::SaveAs), true),
                ("Export…", Command::Choose(FileAction::Export), true),
                ("Screenshot…", Command::Choose(FileAction::Screenshot), true),
                ("Quit", Command::Quit, true),
            ],
        );
        menu(
            ui,
            "Edit",
            &[
                ("Undo", Command::Undo, workspace.history.can_undo()),
                ("Redo", Command::Redo, workspace.history.can_redo()),
                ("Rename", Command::Rename, has_selection),
                ("Duplicate", Command::Duplicate, has_selection),
                ("Delete", Command::Delete, has_selection),
            ],
        );
        let names = EntityKind::ALL.map(EntityKind::name);
        let kinds = names
            .iter()
            .zip(EntityKind::ALL)
            .map(|(name, kind)| (name.as_str(), Command::Add(kind), true));
        menu(ui, "Add", &Vec::from_iter(kinds));
        menu(
            ui,
            "View",
            &[
                ("Frame", Command::Frame, true),
                (
                    if workspace.shows_grid { "Hide the grid" } else { "Show the grid" },
                    Command::ToggleGrid,
                    true,
                ),
                ("Hide the panels", Command::TogglePanels, true),
                (
                    if context.is_full_screen() { "Leave full screen" } else { "Full screen" },
                    Command::ToggleFullScreen,
                    true,
                ),
                ("Reset the layout", Command::ResetLayout, true),
            ],
        );
    });
}

pub(crate) fn item(
    ui: &mut Ui,
    text: &str,
    command: Command,
    is_enabled: bool,
    commands: &mut Vec<Command>,
) {
    let keys = command.shortcut().map(|shortcut| ui.format_shortcut(&shortcut)).unwrap_or_default();
    if ui.add_enabled(is_enabled, Button::new(text).shortcut_text(keys)).clicked() {
        commands.push(command);
    }
}
