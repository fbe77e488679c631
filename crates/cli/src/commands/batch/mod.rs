//! `pyrolith batch`. It runs itself again for each worker, with the same arguments.

mod progress;
mod sheet;
mod worker;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use pyrolith::assets::internal::files;
use pyrolith::gpu::SystemReport;
use pyrolith::{Document, Settings};
use pyrolith_batch::{Manifest, Plan, SearchResult, Supervisor, find_inputs, stable_hash};

use self::progress::{Progress, Skipped};
use super::device_options;
use crate::arguments::Batch;
use crate::error::{Error, Result};
use crate::{output, reading};

/// This variable marks a worker process. It holds the worker's adapter, or is empty for the best one.
const WORKER_VARIABLE: &str = "PYROLITH_WORKER";
/// The options that may change between one run and the one that resumes it.
const RESUMABLE_OPTIONS: [&str; 15] = [
    "paths",
    "output",
    "list",
    "shard",
    "timeout",
    "retry_failed",
    "jobs",
    "contact_sheet",
    "gpu",
    "require_gpu",
    "validate",
    "layer",
    "limit",
    "asset_root",
    "check_graph",
];

pub fn run(
    batch: &Batch,
    matches: &ArgMatches,
    launcher: &[OsString],
    args: &[OsString],
) -> Result<()> {
    if let Ok(adapter) = std::env::var(WORKER_VARIABLE) {
        worker::serve(batch, &adapter);
        return Ok(());
    }
    // Wrong options are refused here, and not by each worker.
    batch.sequence.sequence(&batch.options, true)?;
    if batch.contact_sheet.is_some() && batch.format == "exr" {
        return Err(Error::Usage("a contact sheet needs --format png or jpg".into()));
    }
    let SearchResult { inputs, skipped } = find_inputs(&paths(batch)?, &batch.output)?;
    let skipped = Skipped(skipped);
    if inputs.is_empty() {
        return Err(Error::Other(format!(
            "found no models. {skipped}Name files, or folders that hold any of {}",
            pyrolith::assets::EXTENSIONS.join(", ")
        )));
    }
    let patch = &batch.options.settings.patch;
    if inputs.iter().any(|input| Document::is_scene_file(&input.path)) {
        patch.check_for_any_scene()?;
    } else {
        patch.apply(&mut Settings::default())?;
    }
    sheet::protect_inputs(batch, &inputs)?;
    let mut manifest = Manifest::open(&batch.output, batch.shard, &output_options(matches)?)?;
    let load_options = reading::load_options(&batch.options.reading);
    let Plan { inputs, pending } = manifest.plan(inputs, &load_options, batch.retry_failed)?;

    let adapters = if pending.is_empty() { Vec::new() } else { adapters(batch)? };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = batch.jobs.map_or((cores / 2 / adapters.len().max(1)).clamp(2, 8), usize::from);
    let command = |number: usize| {
        let mut command = Command::new(&launcher[0]);
        command
            .args(&launcher[1..])
            .args(args)
            .env(WORKER_VARIABLE, &adapters[number % adapters.len()]);
        command
    };
    let progress = Progress::new(pending.len());
    let supervisor = Supervisor {
        workers: jobs * adapters.len(),
        command: &command,
        timeout: batch.timeout,
        report: &|entry| progress.note(entry),
    };
    let outcome = supervisor.run(pending, &mut manifest);
    let entries: Vec<_> = inputs.iter().filter_map(|input| manifest.entry(input)).collect();
    let summary = progress.finish(&entries, skipped);
    outcome?;

    sheet::write(batch, &entries)?;
    output::print(&summary, false)?;
    if summary.failed > 0 {
        return Err(Error::Other(format!(
            "{} of {} inputs failed. {:?} has each cause, and --retry-failed tries them again",
            summary.failed,
            inputs.len(),
            manifest.path()
        )));
    }
    Ok(())
}

/// The paths on the command line, and those in `--list`.
fn paths(batch: &Batch) -> Result<Vec<PathBuf>> {
    if let Some(missing) =
        batch.paths.iter().find(|path| !path.exists() && path.extension().is_none())
    {
        return Err(Error::Other(format!("there is no folder {missing:?}. Check the path")));
    }
    let Some(list) = &batch.list else { return Ok(batch.paths.clone()) };
    // The list may be a pipe, which `files::read` refuses.
    let bytes = if list.as_os_str() == "-" {
        std::io::Read::bytes(std::io::stdin().lock()).collect()
    } else {
        std::fs::read(list)
    };
    let bytes = bytes.map_err(|error| pyrolith_batch::Error::Input(list.clone(), error))?;
    let text = files::text_of(&bytes);
    let mut paths = batch.paths.clone();
    paths.extend(text.lines().filter(|line| !line.trim().is_empty()).map(PathBuf::from));
    Ok(paths)
}

/// The given options that decide what the outputs hold. A file is recorded by the hash of its contents.
fn output_options(matches: &ArgMatches) -> Result<BTreeMap<String, String>> {
    let (_, matches) = matches.subcommand().expect("batch is a command");
    let mut options = BTreeMap::new();
    for argument in Batch::augment_args(clap::Command::new("batch")).get_arguments() {
        let id = argument.get_id().as_str();
        if RESUMABLE_OPTIONS.contains(&id)
            || matches.value_source(id) != Some(ValueSource::CommandLine)
        {
            continue;
        }
        let given: Vec<_> = matches.get_raw(id).into_iter().flatten().collect();
        let value = match given[..] {
            [path] if ["environment", "cameras"].contains(&id) && path != "none" => {
                format!("a file with the hash {:016x}", stable_hash(&files::read(path.as_ref())?))
            }
            _ => given.join(",".as_ref()).to_string_lossy().into(),
        };
        options.insert(format!("--{}", argument.get_long().unwrap_or(id)), value);
    }
    Ok(options)
}

/// The adapter for each GPU that is to work. An empty name stands for the best one.
fn adapters(batch: &Batch) -> Result<Vec<String>> {
    if batch.options.gpu.gpu.as_deref() != Some("all") {
        return Ok(vec![batch.options.gpu.gpu.clone().unwrap_or_default()]);
    }
    let SystemReport { adapters, outcome, .. } =
        SystemReport::probe(&device_options(&batch.options.gpu));
    outcome?;
    let usable =
        || adapters.iter().filter(|found| found.reasons.is_empty()).map(|found| &found.adapter);
    // A software adapter beside a card would only slow the run, and round differently.
    let best_kind = usable().map(|adapter| adapter.kind).min();
    Ok(usable()
        .filter(|adapter| Some(adapter.kind) == best_kind)
        .map(|adapter| adapter.index.to_string())
        .collect())
}
