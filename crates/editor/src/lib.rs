//! The scene editor: docked panels around a viewport, with gizmos and undo.

mod commands;
mod creation;
mod files;
mod gizmo;
mod history;
mod log;
mod menus;
mod overridden;
mod panels;
mod viewport;
mod workspace;

use std::path::PathBuf;

use egui_dock::{DockArea, DockState};
use pyrolith::app::{Context, Game, Outcome};
use pyrolith::glam::Vec3;

use crate::commands::Command;
use crate::files::Files;
pub use crate::log::Log;
pub use crate::overridden::Overridden;
use crate::panels::{Panels, Tab, Tabs};
use crate::workspace::Workspace;

/// The editor, as a [`Game`] for an [`App`](pyrolith::App) that runs on demand.
///
/// ```no_run
/// # use pyrolith::{App, Scene};
/// App::new(Scene::new()).on_demand().run(pyrolith_editor::Editor::new())?;
/// # Ok::<_, pyrolith::app::Error>(())
/// ```
pub struct Editor {
    workspace: Workspace,
    files: Files,
    panels: Panels,
    dock: DockState<Tab>,
    shows_panels: bool,
}

impl std::fmt::Debug for Editor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Editor")
            .field("selection", &self.workspace.selection)
            .finish_non_exhaustive()
    }
}

impl Default for Editor {
    fn default() -> Self {
        Self {
            workspace: Workspace::default(),
            files: Files::default(),
            panels: Panels::default(),
            dock: panels::default_layout(),
            shows_panels: true,
        }
    }
}

impl Editor {
    /// An editor of a scene that has no file yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The scene file or the model that the application's scene came from.
    #[must_use]
    pub fn file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.set_path(Some(path.into()));
        self
    }

    /// Gives the file's own values, where the application's scene and settings differ from them.
    #[must_use]
    pub fn overridden(mut self, overridden: Overridden) -> Self {
        self.workspace.overridden = Some(overridden);
        self
    }

    /// Gives the lines that the log panel shows.
    #[must_use]
    pub fn log(mut self, log: Log) -> Self {
        self.panels.log = log;
        self
    }

    /// The axis that the camera turns about. The default is +Y.
    #[must_use]
    pub fn up(mut self, axis: impl Into<Vec3>) -> Self {
        let up = axis.into().normalize_or(Vec3::Y);
        self.workspace.orbit.up = up;
        self.workspace.fly.up = up;
        self
    }

    /// Whether the editor starts with its panels and grid, or with the scene alone.
    #[must_use]
    pub fn panels(self, shows_panels: bool) -> Self {
        Self { shows_panels, ..self }
    }

    /// Whether unsaved work is copied to a recovery file, and offered again after a crash. This is
    /// on by default.
    #[must_use]
    pub fn recovery(mut self, recovers: bool) -> Self {
        self.files.recovers = recovers;
        self
    }
}

impl Game for Editor {
    fn update(&mut self, context: &mut Context) -> Outcome {
        self.workspace.record_initial_settings(context);
        self.workspace.steer(context);
        self.panels.stats.record(context);
        Ok(())
    }

    fn ui(&mut self, context: &mut Context, ui: &mut egui::Ui) -> Outcome {
        ignore_repeated_keys(ui, self.files.has_dialog());
        let mut commands = Command::from_keys(ui);
        if self.shows_panels {
            egui::Panel::top("menus")
                .show(ui, |ui| menus::show(ui, &self.workspace, context, &mut commands));
            egui::Panel::bottom("status")
                .show(ui, |ui| self.files.show_status(ui, &self.panels.log));
            let mut tabs = Tabs {
                context,
                workspace: &mut self.workspace,
                panels: &mut self.panels,
                commands: &mut commands,
            };
            DockArea::new(&mut self.dock)
                .show_close_buttons(false)
                .show_leaf_close_all_buttons(false)
                .show_leaf_collapse_buttons(false)
                .show_inside(ui, &mut tabs);
        }
        for command in commands {
            self.run(command, context, ui);
        }
        self.files.show(ui, &mut self.workspace, context);
        self.workspace.end_pass(context, ui, self.shows_panels);
        context.set_title(&self.files.title(&self.workspace));
        Ok(())
    }

    fn may_close(&mut self, context: &mut Context) -> bool {
        self.panels.hierarchy.finish_renaming(&mut self.workspace, context);
        self.files.leave(files::NextDocument::Exit, &mut self.workspace, context);
        false
    }
}

/// A key that is held must not answer a question which its first press has raised.
fn ignore_repeated_keys(ui: &egui::Ui, has_dialog: bool) {
    use egui::{Event, Key};
    if has_dialog || !ui.text_edit_focused() {
        let is_repeat = |event: &Event| {
            matches!(event, Event::Key { key: Key::Enter | Key::Space, repeat: true, .. })
        };
        ui.input_mut(|input| input.events.retain(|event| !is_repeat(event)));
    }
}
