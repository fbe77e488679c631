//! The commands that menus and shortcuts run.

use egui::{Key, KeyboardShortcut, Modifiers};
use pyrolith::app::Context;

use crate::Editor;
use crate::creation::EntityKind;
use crate::files::{FileAction, NextDocument};
use crate::gizmo::Tool;
use crate::history::Edit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Command {
    New,
    Choose(FileAction),
    Save,
    Quit,
    Undo,
    Redo,
    Rename,
    Duplicate,
    Delete,
    Deselect,
    Add(EntityKind),
    Use(Tool),
    Frame,
    ToggleGrid,
    TogglePanels,
    ToggleFullScreen,
    ResetLayout,
}

const SHIFT_COMMAND: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Shortcuts with Shift come first, since egui lets a shortcut match with an extra Shift.
const SHORTCUTS: &[(Modifiers, Key, Command)] = &[
    (SHIFT_COMMAND, Key::S, Command::Choose(FileAction::SaveAs)),
    (SHIFT_COMMAND, Key::Z, Command::Redo),
    (Modifiers::COMMAND, Key::N, Command::New),
    (Modifiers::COMMAND, Key::O, Command::Choose(FileAction::Open)),
    (Modifiers::COMMAND, Key::I, Command::Choose(FileAction::Import)),
    (Modifiers::COMMAND, Key::S, Command::Save),
    (Modifiers::COMMAND, Key::E, Command::Choose(FileAction::Export)),
    (Modifiers::COMMAND, Key::Q, Command::Quit),
    (Modifiers::COMMAND, Key::Z, Command::Undo),
    (Modifiers::COMMAND, Key::Y, Command::Redo),
    (Modifiers::COMMAND, Key::D, Command::Duplicate),
    (Modifiers::COMMAND, Key::L, Command::Add(EntityKind::PointLight)),
    (Modifiers::NONE, Key::F12, Command::Choose(FileAction::Screenshot)),
    (Modifiers::NONE, Key::F2, Command::Rename),
    (Modifiers::NONE, Key::Delete, Command::Delete),
    (Modifiers::NONE, Key::Escape, Command::Deselect),
    (Modifiers::NONE, Key::Num1, Command::Use(Tool::Move)),
    (Modifiers::NONE, Key::Num2, Command::Use(Tool::Rotate)),
    (Modifiers::NONE, Key::Num3, Command::Use(Tool::Scale)),
    (Modifiers::NONE, Key::F, Command::Frame),
    (Modifiers::NONE, Key::G, Command::ToggleGrid),
    (Modifiers::NONE, Key::F10, Command::TogglePanels),
    (Modifiers::NONE, Key::F11, Command::ToggleFullScreen),
];

impl Command {
    pub fn shortcut(self) -> Option<KeyboardShortcut> {
        let &(modifiers, key, _) = SHORTCUTS.iter().find(|shortcut| shortcut.2 == self)?;
        Some(KeyboardShortcut::new(modifiers, key))
    }

    /// Consumes the shortcuts that were pressed. A dialog keeps all keys, and a text field all
    /// except the file commands.
    pub fn from_keys(ui: &egui::Ui) -> Vec<Self> {
        // Escape takes the focus from a field before this runs, and must do nothing else.
        let typing = egui::Id::unique("was typing");
        let is_typing =
            ui.text_edit_focused() || ui.data(|data| data.get_temp(typing)) == Some(true);
        let now = ui.text_edit_focused();
        ui.data_mut(|data| data.insert_temp(typing, now));
        if ui.memory(|memory| memory.top_modal_layer().is_some()) {
            return Vec::new();
        }
        let is_busy = is_typing || ui.dragged_id().is_some();
        let is_free = |command| match command {
            Self::Deselect => !is_busy && !egui::Popup::is_any_open(ui),
            _ => !is_busy || matches!(command, Self::Save | Self::Choose(_) | Self::Quit),
        };
        let free: Vec<_> = SHORTCUTS.iter().filter(|shortcut| is_free(shortcut.2)).collect();
        ui.input_mut(|input| {
            free.into_iter().filter(|s| input.consume_key(s.0, s.1)).map(|s| s.2).collect()
        })
    }
}

impl Editor {
    pub(crate) fn run(&mut self, command: Command, context: &mut Context, ui: &egui::Ui) {
        let Self { workspace, files, panels, .. } = self;
        panels.hierarchy.finish_renaming(workspace, context);
        match (command, workspace.selection) {
            (Command::New, _) => files.leave(NextDocument::NewScene, workspace, context),
            (Command::Choose(action), _) => files.choose(action),
            (Command::Save, _) => files.save(None, workspace, context),
            (Command::Quit, _) => files.leave(NextDocument::Exit, workspace, context),
            (Command::Undo, _) => workspace.history.undo(&mut context.scene, &mut context.settings),
            (Command::Redo, _) => workspace.history.redo(&mut context.scene, &mut context.settings),
            (Command::Rename, Some(entity)) => panels.hierarchy.rename(&context.scene, entity),
            (Command::Duplicate, Some(entity)) => {
                if let Ok(copy) = context.scene.duplicate(entity) {
                    workspace.spawned(copy);
                }
            }
            (Command::Delete, Some(entity)) => workspace.edit(context, vec![Edit::Remove(entity)]),
            (Command::Rename | Command::Duplicate | Command::Delete, None) => {}
            (Command::Deselect, _) => workspace.select(None),
            (Command::Add(kind), _) => {
                workspace.spawned(kind.spawn(
                    &mut context.scene,
                    &context.camera,
                    workspace.orbit.distance,
                ));
            }
            (Command::Use(tool), _) => panels.viewport.gizmo.tool = tool,
            (Command::Frame, _) => workspace.frame(context),
            (Command::ToggleGrid, _) => workspace.shows_grid ^= true,
            (Command::TogglePanels, _) => self.shows_panels ^= true,
            (Command::ToggleFullScreen, _) => context.set_full_screen(!context.is_full_screen()),
            (Command::ResetLayout, _) => self.dock = crate::panels::default_layout(),
        }
        ui.request_repaint();
    }
}
