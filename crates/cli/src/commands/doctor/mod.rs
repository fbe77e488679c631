//! `pyrolith doctor`.

mod adapter;

use std::fmt;

use pyrolith::app;
use pyrolith::gpu::{self, SystemReport};
use serde::Serialize;

use self::adapter::Adapter;
use super::with_gpu;
use crate::arguments::Doctor;
use crate::error::Result;
use crate::output;

#[derive(Serialize)]
struct Report {
    loader: Option<String>,
    layers: Vec<String>,
    adapters: Vec<Adapter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    monitors: Option<Vec<Monitor>>,
    /// The index of the adapter that would be used.
    selected: Option<usize>,
    hint: Option<&'static str>,
    error: Option<Problem>,
}

#[derive(Serialize)]
struct Problem {
    kind: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Monitor {
    name: String,
    position: [i32; 2],
    size: [u32; 2],
    refresh_hz: Option<f32>,
    scale: f32,
    modes: Vec<Mode>,
}

#[derive(Serialize)]
struct Mode {
    size: [u32; 2],
    refresh_hz: Option<f32>,
    #[serde(skip)]
    text: String,
}

pub fn run(doctor: &Doctor) -> Result<()> {
    let monitors = doctor.monitors.then(app::Monitor::all).transpose()?;
    with_gpu(&doctor.gpu, |options| {
        let survey = SystemReport::probe(options);
        let mut adapters = Vec::new();
        for candidate in survey.adapters {
            adapters.push(Adapter::new(candidate.adapter, &candidate.reasons, doctor.formats));
        }
        let report = Report {
            loader: survey.loader_version.map(|version| version.to_string()),
            layers: survey.layers,
            adapters,
            monitors: monitors.map(|all| all.into_iter().map(monitor).collect()),
            selected: survey.outcome.as_ref().ok().copied(),
            hint: survey.hint,
            error: survey.outcome.as_ref().err().map(problem),
        };
        output::print(&report, doctor.json)?;
        survey.outcome?;
        Ok(())
    })
}

fn problem(error: &gpu::Error) -> Problem {
    let kind = match error {
        gpu::Error::NoLoader { .. } => "no_loader",
        gpu::Error::LoaderTooOld { .. } => "loader_too_old",
        gpu::Error::NoDriver { .. } => "no_driver",
        gpu::Error::NoDevice { .. } => "no_device",
        gpu::Error::NoSuitableDevice { .. } => "no_suitable_device",
        gpu::Error::NoValidationLayer => "no_validation_layer",
        gpu::Error::MissingLayer(_) => "missing_layer",
        _ => "driver_failure",
    };
    Problem { kind, message: error.to_string() }
}

fn monitor(monitor: app::Monitor) -> Monitor {
    let app::Monitor { name, position, size, refresh_hz, scale, modes, .. } = monitor;
    let mode = |mode: &app::DisplayMode| Mode {
        size: mode.size(),
        refresh_hz: mode.refresh_hz(),
        text: mode.to_string(),
    };
    Monitor { name, position, size, refresh_hz, scale, modes: modes.iter().map(mode).collect() }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "loader     {}", self.loader.as_deref().unwrap_or("none"))?;
        let layers = if self.layers.is_empty() { "none".into() } else { self.layers.join(", ") };
        writeln!(f, "layers     {layers}")?;
        for adapter in &self.adapters {
            adapter.write(f, self.selected)?;
        }
        for Monitor { name, position: [x, y], size: [width, height], scale, modes, .. } in
            self.monitors.iter().flatten()
        {
            writeln!(f, "\nmonitor {name:?}: {width}x{height} at {x},{y}, scale {scale}")?;
            write_list(f, "modes", modes.iter().map(|mode| &mode.text))?;
        }
        if let Some(hint) = self.hint {
            writeln!(f, "\n{hint}")?;
        }
        Ok(())
    }
}

/// Writes a list with commas, wrapped to fit a terminal. An empty list writes nothing.
fn write_list(
    f: &mut fmt::Formatter<'_>,
    mut label: &str,
    items: impl IntoIterator<Item = impl ToString>,
) -> fmt::Result {
    const WIDTH: usize = 86;
    let mut line = String::new();
    for item in items.into_iter().map(|item| item.to_string()) {
        if !line.is_empty() && line.len() + item.len() > WIDTH {
            writeln!(f, "  {:8} {},", std::mem::take(&mut label), std::mem::take(&mut line))?;
        }
        line = if line.is_empty() { item } else { format!("{line}, {item}") };
    }
    if line.is_empty() { Ok(()) } else { writeln!(f, "  {label:8} {line}") }
}
