//! Opening, importing and saving, with the questions that keep work from being lost.

mod browser;
mod dialogs;
mod export;
mod recovery;
mod revision;

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use egui::Ui;
use pyrolith::app::Context;
use pyrolith::assets::{Source, Status};
use pyrolith::render::{Background, Environment};
use pyrolith::scene::{FileError, Name};
use pyrolith::{Camera, Document, Handle, HdrImage, Model, Orbit, Transform};

use self::browser::Browser;
pub(crate) use self::browser::FileAction;
use self::dialogs::Dialog;
use self::recovery::Recovery;
use self::revision::Revision;
use crate::Log;
use crate::history::Edit;
use crate::workspace::Workspace;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What replaces the open scene.
#[derive(Clone)]
pub(crate) enum NextDocument {
    NewScene,
    File(PathBuf),
    Exit,
}

enum Import {
    Model(Handle<Model>, Name),
    Environment(Handle<HdrImage>),
}

struct Opening {
    thread: JoinHandle<Result<Document, FileError>>,
    opened: Opened,
}

enum Opened {
    /// A file, with the revision that it had before it was read.
    File(PathBuf, Option<Revision>),
    /// A recovery file, which stands for the open file.
    Recovery(Recovery),
}

pub(crate) struct Files {
    /// The scene file, or the model, that the scene came from.
    path: Option<PathBuf>,
    /// The revision of that file which the scene came from. Saving over any other asks first.
    base: Option<Revision>,
    pub recovers: bool,
    /// This editor's recovery file for the scene.
    recovery: Option<Recovery>,
    /// Whether the recovery files that crashed editors left for `path` have been offered.
    has_offered: bool,
    dialog: Option<Dialog>,
    opening: Option<Opening>,
    imports: Vec<Import>,
}

impl Default for Files {
    fn default() -> Self {
        Self {
            path: None,
            base: None,
            recovers: true,
            recovery: None,
            has_offered: false,
            dialog: None,
            opening: None,
            imports: Vec::new(),
        }
    }
}

impl Files {
    pub fn set_path(&mut self, path: Option<PathBuf>) {
        if let Some(recovery) = self.recovery.take() {
            recovery.discard();
        }
        self.path = path.map(|path| Source::from(path).path().into());
        self.base = self.path.as_deref().and_then(Revision::of);
    }

    pub fn has_dialog(&self) -> bool {
        self.dialog.is_some()
    }

    pub fn title(&self, workspace: &Workspace) -> String {
        format!("{}{} - Pyrolith", self.name(), if workspace.history.is_saved() { "" } else { "*" })
    }

    pub fn choose(&mut self, action: FileAction) {
        self.dialog = Some(Dialog::Browser(Browser::new(action, self.path.as_deref()), None));
    }

    /// Leaves the open scene, and asks first if it has unsaved changes.
    pub fn leave(&mut self, next: NextDocument, workspace: &mut Workspace, context: &mut Context) {
        if workspace.history.is_saved() {
            self.switch_to(next, workspace, context);
        } else {
            self.dialog = Some(Dialog::Unsaved(next));
        }
    }

    /// Saves the scene, and then goes on to `then`. It asks for a name if the scene has no file,
    /// and what to do if the file has changed on disk.
    pub fn save(
        &mut self,
        then: Option<NextDocument>,
        workspace: &mut Workspace,
        context: &mut Context,
    ) {
        match self.path.clone().filter(|path| Document::is_scene_file(path)) {
            Some(path) if Revision::of(&path).is_some_and(|now| Some(now) != self.base) => {
                self.dialog = Some(Dialog::ChangedOnDisk(path, then));
            }
            Some(path) => self.save_as(path, then, workspace, context),
            None => {
                self.dialog = Some(Dialog::Browser(
                    Browser::new(FileAction::SaveAs, self.path.as_deref()),
                    then,
                ))
            }
        }
    }

    pub fn show_status(&self, ui: &mut Ui, log: &Log) {
        ui.horizontal(|ui| {
            if !self.imports.is_empty() {
                ui.spinner();
                ui.label("Loading…");
            } else {
                ui.add(
                    egui::Label::new(log.line(log.len().saturating_sub(1), ui.visuals()))
                        .truncate(),
                );
            }
        });
    }

    /// Shows any dialog, and takes in the files that were dropped on the window or have finished
    /// loading.
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, context: &mut Context) {
        for file in ui.input(|input| input.raw.dropped_files.clone()) {
            self.import(file.path(), workspace, context);
        }
        self.finish_imports(workspace, context);
        self.finish_opening(workspace, context);
        if self.opening.is_some() || !self.imports.is_empty() {
            ui.request_repaint_after(POLL_INTERVAL);
        }
        if self.recovers {
            self.keep_recovery(ui, workspace, context);
        }
        self.show_dialog(ui, workspace, context);
    }

    fn name(&self) -> String {
        self.path
            .as_deref()
            .and_then(Path::file_name)
            .map_or("Untitled".into(), |name| name.to_string_lossy().into())
    }

    fn fail(&mut self, error: impl ToString) {
        let message = error.to_string();
        tracing::error!("{message}");
        self.dialog = Some(Dialog::Failure(message));
    }

    fn switch_to(&mut self, next: NextDocument, workspace: &mut Workspace, context: &mut Context) {
        match next {
            NextDocument::NewScene => {
                self.set_path(None);
                self.has_offered = false;
                let mut document = Document::default();
                document.settings.gi = true;
                self.show_document(document, workspace, context);
            }
            NextDocument::File(path) => {
                let revision = Revision::of(&path);
                self.open(Opened::File(path, revision), context);
            }
            NextDocument::Exit => {
                self.set_path(None);
                self.recovers = false;
                context.exit();
            }
        }
    }

    fn open(&mut self, opened: Opened, context: &Context) {
        let (Opened::File(file, _) | Opened::Recovery(Recovery { file, .. })) = &opened;
        let file = file.clone();
        let assets = context.assets.clone();
        let thread = std::thread::spawn(move || Document::open(file, &assets));
        self.opening = Some(Opening { thread, opened });
    }

    fn finish_opening(&mut self, workspace: &mut Workspace, context: &mut Context) {
        let Some(Opening { thread, opened }) =
            self.opening.take_if(|opening| opening.thread.is_finished())
        else {
            return;
        };
        match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
            Ok(document) => self.show_document(document, workspace, context),
            // A recovery file that cannot be read is left for the user to mend.
            Err(error) => return self.fail(error),
        }
        match opened {
            Opened::File(path, revision) => {
                self.set_path(Some(path));
                self.base = revision;
                self.has_offered = false;
            }
            Opened::Recovery(copy) => {
                workspace.history.set_saved(false);
                if self.path.as_deref().is_some_and(|path| copy.is_outdated_by(path)) {
                    self.base = None;
                }
                if let Some(replaced) = self.recovery.replace(copy) {
                    replaced.discard();
                }
            }
        }
    }

    fn show_document(
        &mut self,
        document: Document,
        workspace: &mut Workspace,
        context: &mut Context,
    ) {
        let Document { scene, mut settings, camera, warnings, .. } = document;
        for warning in warnings.iter() {
            tracing::warn!("{warning}");
        }
        let size = context.input.view_size().as_uvec2().into();
        let empty = || Camera::looking_at([4.0, 3.0, 6.0], [0.0; 3]);
        let whole = Some(scene.framing().bounds).filter(|bounds| !bounds.is_empty());
        context.camera = camera
            .or(whole.map(|bounds| Camera::orbiting(bounds, Orbit::default(), size)))
            .unwrap_or_else(empty);
        settings.rasterizer = context.settings.rasterizer;
        context.scene = scene;
        context.settings = settings;
        self.imports.clear();
        workspace.reset();
        workspace.record_initial_settings(context);
    }

    /// A model joins the scene, an environment surrounds it, and another scene replaces it.
    fn import(&mut self, path: &Path, workspace: &mut Workspace, context: &mut Context) {
        if Document::is_scene_file(path) {
            self.leave(NextDocument::File(path.into()), workspace, context);
        } else if browser::has_extension(path, browser::ENVIRONMENTS) {
            self.imports.push(Import::Environment(context.assets.load_in_background(path)));
        } else {
            let name = Name(path.file_stem().unwrap_or_default().to_string_lossy().into());
            self.imports.push(Import::Model(context.assets.load_in_background(path), name));
        }
    }

    fn finish_imports(&mut self, workspace: &mut Workspace, context: &mut Context) {
        for import in std::mem::take(&mut self.imports) {
            let status = match &import {
                Import::Model(model, _) => model.status(),
                Import::Environment(image) => image.status(),
            };
            match (status, import) {
                (Status::Failed(cause), _) => self.dialog = Some(Dialog::Failure(cause)),
                (Status::Ready, Import::Model(model, name)) => {
                    let upright = Transform::IDENTITY.with_rotation(model.get().front_rotation());
                    let root = context.scene.spawn_model(model, upright).root();
                    _ = context.scene.insert(root, name);
                    workspace.spawned(root);
                }
                (Status::Ready, Import::Environment(image)) => {
                    let mut settings = context.settings.clone();
                    settings.environment = Environment::Panorama(image);
                    settings.background = Background::Environment;
                    workspace.edit(context, vec![Edit::Settings(settings)]);
                }
                (_, import) => self.imports.push(import),
            }
        }
    }

    fn save_as(
        &mut self,
        path: PathBuf,
        then: Option<NextDocument>,
        workspace: &mut Workspace,
        context: &mut Context,
    ) {
        if let Err(error) = workspace.save(&path, context) {
            return self.fail(error);
        }
        tracing::info!("saved {path:?}");
        self.set_path(Some(path));
        workspace.history.set_saved(true);
        if let Some(next) = then {
            self.switch_to(next, workspace, context);
        }
    }

    /// Saves the viewport's picture, fully converged and without the grid and the selection's
    /// outline.
    fn screenshot(&mut self, path: &Path, workspace: &mut Workspace, context: &mut Context) {
        workspace.show_overlays(context, false);
        let size = (context.input.view_size() * context.scale()).round().as_uvec2().into();
        match context.render_still(size).map(|image| image.save(path)) {
            Ok(Ok(())) => tracing::info!("saved {path:?}"),
            Ok(Err(error)) => self.fail(error),
            Err(error) => self.fail(error),
        }
    }

    fn keep_recovery(&mut self, ui: &Ui, workspace: &Workspace, context: &mut Context) {
        match self.prepare_recovery() {
            Ok(()) => {
                if let Some(recovery) = &mut self.recovery {
                    recovery.follow(ui, workspace, context, self.base);
                }
            }
            Err(error) => {
                tracing::warn!("there will be no recovery file: {error}");
                self.recovers = false;
            }
        }
    }

    /// Claims a recovery file for this editor, and offers any that a crashed editor has left.
    fn prepare_recovery(&mut self) -> std::io::Result<()> {
        let path = self.path.as_deref();
        if self.recovery.is_none() {
            self.recovery = Some(Recovery::claim(path)?);
        }
        if !self.has_offered && self.dialog.is_none() && self.opening.is_none() {
            self.has_offered = true;
            self.dialog = Recovery::find_orphaned(path)?.map(|copy| {
                let is_outdated = path.is_some_and(|path| copy.is_outdated_by(path));
                Dialog::Recovery(copy, is_outdated)
            });
        }
        Ok(())
    }
}
