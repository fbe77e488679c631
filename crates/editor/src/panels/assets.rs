//! The files in use, and the memory that they take.

use egui::Ui;
use pyrolith::app::Context;
use pyrolith::assets::internal::edit_count;
use pyrolith::assets::{AssetReport, Status};

/// Adding up a large model takes too long for every frame.
const SECONDS_BETWEEN_COUNTS: f64 = 2.0;

#[derive(Default)]
pub(super) struct AssetList {
    reports: Vec<AssetReport>,
    /// When the list was made, with the counts of asset edits and entities then.
    counted_at: Option<(f64, (u64, usize))>,
}

impl AssetList {
    pub fn show(&mut self, ui: &mut Ui, context: &mut Context) {
        let now = ui.time();
        let state = (edit_count(), context.scene.entity_count());
        if self.counted_at.is_none_or(|(then, known)| {
            known != state && !context.scene.is_playing() || now - then >= SECONDS_BETWEEN_COUNTS
        }) {
            self.reports = context.assets.report();
            self.counted_at = Some((now, state));
        }
        let entities = context.scene.entity_count();
        let bytes = self.reports.iter().map(|report| report.bytes as u64).sum();
        let on_gpu = mebibytes(context.renderer().device().used_memory_bytes());
        ui.label(format!(
            "{entities} entities, {} files, {} on the CPU, {on_gpu} on the GPU",
            self.reports.len(),
            mebibytes(bytes)
        ));
        egui::Grid::new("assets").striped(true).show(ui, |ui| {
            for title in ["File", "Kind", "Users", "Memory"] {
                _ = ui.strong(title);
            }
            ui.end_row();
            for AssetReport { source, kind, status, handles, bytes, .. } in &self.reports {
                let name = source.path().file_name().unwrap_or_default().to_string_lossy();
                ui.label(name).on_hover_text(source.path().display().to_string());
                ui.label(*kind);
                ui.label(handles.to_string());
                match status {
                    Status::Failed(cause) => ui
                        .colored_label(ui.visuals().error_fg_color, "Missing")
                        .on_hover_text(cause),
                    Status::Loading => ui.spinner(),
                    _ => ui.label(mebibytes(*bytes as u64)),
                };
                ui.end_row();
            }
        });
    }
}

fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}
