//! The lines that the log panel shows.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

const MAX_LINES: usize = 5000;

/// Collects lines of text for the editor's log panel. Clones share them.
///
/// Give it to a logger as a writer. Lines that start with `error` or `warning` stand out.
#[derive(Clone, Debug, Default)]
pub struct Log(Arc<Mutex<VecDeque<String>>>);

impl Log {
    pub(crate) fn len(&self) -> usize {
        self.0.lock().len()
    }

    pub(crate) fn line(&self, index: usize, visuals: &egui::Visuals) -> egui::RichText {
        let line = self.0.lock().get(index).cloned().unwrap_or_default();
        let color = if line.starts_with("error") {
            visuals.error_fg_color
        } else if line.starts_with("warning") {
            visuals.warn_fg_color
        } else {
            visuals.text_color()
        };
        egui::RichText::new(line).color(color)
    }
}

impl io::Write for Log {
    /// Each call must hold whole lines.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut lines = self.0.lock();
        lines.extend(String::from_utf8_lossy(bytes).lines().map(String::from));
        let excess = lines.len().saturating_sub(MAX_LINES);
        lines.drain(..excess);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
