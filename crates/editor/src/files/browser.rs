//! Chooses a file, by typing its path or by browsing.

use std::path::{Path, PathBuf};

use egui::{Key, Ui};
use pyrolith::assets::EXTENSIONS;

pub(super) const ENVIRONMENTS: &[&str] = &["hdr", "exr"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileAction {
    Open,
    Import,
    SaveAs,
    Export,
    Screenshot,
}

impl FileAction {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Open => "Open a scene or a model",
            Self::Import => "Import a model or an environment",
            Self::SaveAs => "Save the scene",
            Self::Export => "Export the scene as glTF, or its splats as PLY",
            Self::Screenshot => "Save a screenshot",
        }
    }

    /// The extensions to list. The first is added to a new file's name that has none of them.
    fn extensions(self) -> Vec<&'static str> {
        match self {
            Self::Open => [&["json"], EXTENSIONS].concat(),
            Self::Import => [EXTENSIONS, ENVIRONMENTS].concat(),
            Self::SaveAs => vec!["json"],
            Self::Export => vec!["glb", "gltf", "ply"],
            Self::Screenshot => vec!["png", "jpg", "jpeg"],
        }
    }

    fn writes(self) -> bool {
        matches!(self, Self::SaveAs | Self::Export | Self::Screenshot)
    }
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| {
        extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

pub(super) struct Browser {
    pub action: FileAction,
    folder: PathBuf,
    /// Whether each entry is a file, its name and its path. Folders sort first.
    entries: Vec<(bool, String, PathBuf)>,
    /// A name in the folder, or any path.
    typed: String,
    /// The file that the user was told would be replaced.
    warned_of: Option<PathBuf>,
    wants_focus: bool,
}

impl Browser {
    pub fn new(action: FileAction, current: Option<&Path>) -> Self {
        let folder = current
            .and_then(Path::parent)
            .map_or_else(|| std::env::current_dir().unwrap_or_default(), Into::into);
        let mut browser = Self {
            action,
            folder: PathBuf::new(),
            entries: Vec::new(),
            typed: String::new(),
            warned_of: None,
            wants_focus: true,
        };
        browser.enter(folder);
        if action.writes() {
            let stem = current
                .and_then(Path::file_stem)
                .map_or("scene".into(), |stem| stem.to_string_lossy());
            browser.typed = format!("{stem}.{}", action.extensions()[0]);
        }
        browser
    }

    /// Shows the browser. Once the user is done, returns the chosen file, or `Some(None)` if they
    /// cancelled.
    pub fn show(&mut self, ui: &mut Ui) -> Option<Option<PathBuf>> {
        ui.set_width(560.0);
        ui.horizontal(|ui| {
            if ui.add_enabled(self.folder.parent().is_some(), egui::Button::new("Up")).clicked() {
                self.enter(self.folder.join(".."));
            }
            ui.add(egui::Label::new(self.folder.display().to_string()).truncate());
        });
        ui.separator();
        let mut chosen = self.show_entries(ui);
        ui.separator();
        let mut field = egui::TextEdit::singleline(&mut self.typed)
            .hint_text("Name or path")
            .desired_width(f32::INFINITY)
            .show(ui);
        let is_entered =
            field.response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if !ui.is_sizing_pass() && std::mem::take(&mut self.wants_focus) {
            field.response.request_focus();
            field
                .state
                .cursor
                .set_char_range(Some(egui::text::CCursorRange::select_all(&field.galley)));
            field.state.store(ui, field.response.id);
        }
        let replaces = self.warned_of == Some(self.target());
        if replaces {
            ui.colored_label(ui.visuals().warn_fg_color, "That file exists.");
        }
        let verb = if replaces {
            "Replace"
        } else if self.action.writes() {
            "Save"
        } else {
            "Open"
        };
        let [confirms, cancels] =
            ui.horizontal(|ui| [verb, "Cancel"].map(|text| ui.button(text).clicked())).inner;
        if confirms || is_entered {
            chosen = Some(self.target());
        }
        if cancels { Some(None) } else { self.accept(chosen?).map(Some) }
    }

    fn show_entries(&mut self, ui: &mut Ui) -> Option<PathBuf> {
        let mut chosen = None;
        let height = (ui.content_rect().height() - 200.0).clamp(40.0, 300.0);
        let area = egui::ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height)
            .auto_shrink(false);
        area.show_rows(ui, ui.spacing().interact_size.y, self.entries.len(), |ui, rows| {
            for (is_file, name, path) in &self.entries[rows] {
                let row = ui.selectable_label(
                    *name == self.typed,
                    if *is_file { name.clone() } else { format!("{name}/") },
                );
                if row.double_clicked() && *is_file && *name == self.typed
                    || row.clicked() && !is_file
                {
                    chosen = Some(path.clone());
                } else if row.clicked() {
                    self.typed.clone_from(name);
                }
            }
        });
        chosen
    }

    fn target(&self) -> PathBuf {
        let typed = self.typed.trim().trim_matches('"');
        let at_home =
            typed.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = at_home.unwrap_or(self.folder.join(typed));
        let extensions = self.action.extensions();
        let is_complete =
            !self.action.writes() || path.is_dir() || has_extension(&path, &extensions);
        if is_complete { path } else { path.with_added_extension(extensions[0]) }
    }

    /// Enters a folder, and warns once of a file that would be replaced.
    fn accept(&mut self, path: PathBuf) -> Option<PathBuf> {
        self.wants_focus = true;
        if path.is_dir() {
            if self.target() == path {
                self.typed.clear();
            }
            self.enter(path);
            return None;
        }
        let must_warn =
            self.action.writes() && path.exists() && self.warned_of.as_ref() != Some(&path);
        self.warned_of = Some(path.clone());
        (!must_warn).then_some(path)
    }

    fn enter(&mut self, folder: PathBuf) {
        self.folder = folder.canonicalize().unwrap_or(folder);
        let extensions = self.action.extensions();
        let entries = self.folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = entry.path();
            let is_shown =
                !name.starts_with('.') && (path.is_dir() || has_extension(&path, &extensions));
            is_shown.then(|| (!path.is_dir(), name, path))
        });
        self.entries = entries.collect();
        self.entries.sort_by_cached_key(|(is_file, name, _)| (*is_file, name.to_lowercase()));
    }
}
