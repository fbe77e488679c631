//! `pyrolith doctor`.

use std::fmt;

use pyrolith::gpu::{self, QueueFamily, Rejection, Survey};
use serde::Serialize;

use super::with_gpu;
use crate::arguments::Doctor;
use crate::failure::Result;
use crate::output;

#[derive(Serialize)]
struct Report {
    loader: Option<String>,
    layers: Vec<String>,
    adapters: Vec<Adapter>,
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
struct Adapter {
    index: usize,
    name: String,
    kind: String,
    uuid: String,
    driver: String,
    vulkan: String,
    memory_mib: u64,
    features: Vec<String>,
    queues: Vec<String>,
    extensions: Vec<String>,
    usable: bool,
    reasons: Vec<Reason>,
}

#[derive(Serialize)]
struct Reason {
    reason: String,
    remedy: &'static str,
}

pub fn run(doctor: &Doctor) -> Result<()> {
    with_gpu(&doctor.gpu, |options| {
        let survey = Survey::take(options);
        let report = Report {
            loader: survey.loader_version.map(|version| version.to_string()),
            layers: survey.layers,
            adapters: survey.adapters.into_iter().map(adapter).collect(),
            selected: survey.outcome.as_ref().ok().copied(),
            hint: survey.hint,
            error: survey.outcome.as_ref().err().map(problem),
        };
        output::print(&report, doctor.json)?;
        Ok(survey.outcome.map(drop)?)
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
        _ => "driver_failure",
    };
    Problem { kind, message: error.to_string() }
}

fn adapter((adapter, reasons): (gpu::Adapter, Vec<Rejection>)) -> Adapter {
    let queues = |family: &QueueFamily| match (family.graphics, family.compute) {
        (true, _) => format!("{} graphics", family.count),
        (_, true) => format!("{} compute", family.count),
        _ => format!("{} other", family.count),
    };
    Adapter {
        index: adapter.index,
        kind: adapter.kind.to_string(),
        vulkan: adapter.version.to_string(),
        memory_mib: adapter.memory_bytes >> 20,
        features: adapter.features.iter().map(ToString::to_string).collect(),
        queues: adapter.queue_families.iter().map(queues).collect(),
        usable: reasons.is_empty(),
        reasons: reasons
            .iter()
            .map(|r| Reason { reason: r.to_string(), remedy: r.remedy() })
            .collect(),
        name: adapter.name,
        uuid: adapter.uuid,
        driver: adapter.driver,
        extensions: adapter.extensions,
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "loader     {}", self.loader.as_deref().unwrap_or("none"))?;
        let layers = if self.layers.is_empty() { "none".into() } else { self.layers.join(", ") };
        writeln!(f, "layers     {layers}")?;
        for adapter in &self.adapters {
            let verdict = match adapter.usable {
                true if self.selected == Some(adapter.index) => "usable, and selected",
                true => "usable",
                false => "unusable",
            };
            writeln!(
                f,
                "\nadapter {}: {} ({}): {verdict}",
                adapter.index, adapter.name, adapter.kind
            )?;
            writeln!(f, "  driver   {}, Vulkan {}", adapter.driver, adapter.vulkan)?;
            writeln!(f, "  uuid     {}", adapter.uuid)?;
            writeln!(f, "  memory   {} MiB", adapter.memory_mib)?;
            writeln!(f, "  queues   {}", adapter.queues.join(", "))?;
            writeln!(f, "  features {}", adapter.features.join(", "))?;
            for Reason { reason, remedy } in &adapter.reasons {
                writeln!(f, "  problem  {reason}. {remedy}")?;
            }
        }
        self.hint.map_or(Ok(()), |hint| writeln!(f, "\n{hint}"))
    }
}
