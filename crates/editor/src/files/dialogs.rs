//! The editor's modal dialogs.

use std::path::PathBuf;

use egui::{Key, Ui};
use pyrolith::app::Context;

use super::{Browser, FileAction, Files, NextDocument, Opened, Recovery};
use crate::workspace::Workspace;

pub(super) enum Dialog {
    /// A file browser, and what to open once the scene is saved.
    Browser(Browser, Option<NextDocument>),
    Unsaved(NextDocument),
    ChangedOnDisk(PathBuf, Option<NextDocument>),
    /// The offer of a recovery file, with whether the scene's file has changed since.
    Recovery(Recovery, bool),
    Failure(String),
}

impl Files {
    pub(super) fn show_dialog(
        &mut self,
        ui: &Ui,
        workspace: &mut Workspace,
        context: &mut Context,
    ) {
        if self.opening.is_some() {
            modal(ui, "Opening…", |ui| ui.spinner());
            return;
        }
        let (name, Some(mut dialog)) = (self.name(), self.dialog.take()) else { return };
        let is_cancelled = ui.input(|input| input.key_pressed(Key::Escape));
        match &mut dialog {
            Dialog::Browser(browser, then) => {
                match modal(ui, browser.action.title(), |ui| browser.show(ui)) {
                    Some(Some(path)) => match browser.action {
                        FileAction::Open => {
                            self.leave(NextDocument::File(path), workspace, context)
                        }
                        FileAction::Import => self.import(&path, workspace, context),
                        FileAction::SaveAs => self.save_as(path, then.take(), workspace, context),
                        FileAction::Export => self.export(&path, context),
                        FileAction::Screenshot => self.screenshot(&path, workspace, context),
                    },
                    None if !is_cancelled => return self.dialog = Some(dialog),
                    _ => {}
                }
            }
            Dialog::Unsaved(next) => {
                let text = format!("{name} has changes that are not saved.");
                match ask(ui, "Save the changes?", &text, &["Save", "Discard", "Cancel"]) {
                    Some("Save") => self.save(Some(next.clone()), workspace, context),
                    Some("Discard") => self.switch_to(next.clone(), workspace, context),
                    None if !is_cancelled => return self.dialog = Some(dialog),
                    _ => {}
                }
            }
            Dialog::ChangedOnDisk(path, then) => {
                let text = format!("{name} has changed on disk. Overwriting it loses that change.");
                match ask(ui, "Keep both versions?", &text, &["Save as…", "Overwrite", "Cancel"])
                {
                    Some("Save as…") => {
                        self.dialog = Some(Dialog::Browser(
                            Browser::new(FileAction::SaveAs, Some(path)),
                            then.take(),
                        ));
                    }
                    Some("Overwrite") => {
                        self.save_as(path.clone(), then.take(), workspace, context)
                    }
                    None if !is_cancelled => return self.dialog = Some(dialog),
                    _ => {}
                }
            }
            Dialog::Recovery(copy, is_outdated) => {
                let mut text = format!(
                    "The editor did not close in order, and left unsaved changes to {name}."
                );
                if *is_outdated {
                    text += " The file has changed since, and the recovered scene lacks that change. Saving it will ask before it overwrites the file.";
                }
                match ask(ui, "Recover the changes?", &text, &["Recover", "Discard"]) {
                    Some("Recover") => {
                        if let Dialog::Recovery(copy, _) = dialog {
                            self.open(Opened::Recovery(copy), context);
                        }
                    }
                    Some(_) => {
                        copy.discard();
                        // Another editor may have left one too.
                        self.has_offered = false;
                    }
                    None => return self.dialog = Some(dialog),
                }
            }
            Dialog::Failure(message) => {
                if ask(ui, "That did not work", message, &["Close"]).is_none() && !is_cancelled {
                    return self.dialog = Some(dialog);
                }
            }
        }
        ui.request_repaint();
    }
}

fn modal<T>(ui: &Ui, title: &str, contents: impl FnOnce(&mut Ui) -> T) -> T {
    let shown = egui::Modal::new(egui::Id::unique(title)).show(ui, |ui| {
        ui.set_max_width(560.0);
        ui.heading(title);
        ui.add_space(6.0);
        contents(ui)
    });
    shown.inner
}

/// Asks a question. Enter gives the first answer, unless another has the focus.
fn ask(ui: &Ui, title: &str, text: &str, answers: &[&'static str]) -> Option<&'static str> {
    modal(ui, title, |ui| {
        ui.label(text);
        ui.add_space(6.0);
        let clicked = ui.horizontal(|ui| {
            answers.iter().filter(|&&answer| ui.button(answer).clicked()).last().copied()
        });
        clicked.inner.or(ui.input(|input| input.key_pressed(Key::Enter)).then_some(answers[0]))
    })
}
