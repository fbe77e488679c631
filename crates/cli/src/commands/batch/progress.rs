//! Reports a batch's progress: by a bar on a terminal, and otherwise by a line now and then.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};
use pyrolith_batch::{Entry, Flag, Outcome};
use serde::Serialize;

use crate::output;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

#[derive(Serialize)]
pub struct Summary {
    rendered: usize,
    pub failed: usize,
    earlier: usize,
    seconds: f64,
    warnings: usize,
    /// How many inputs have warnings.
    warned: usize,
    skipped: Skipped,
    /// How many inputs have any flag.
    flagged: usize,
    /// How many inputs have each flag.
    flags: BTreeMap<Flag, usize>,
    /// How many inputs were rendered by release 0.1, which had no flags.
    unreviewed: usize,
}

/// How many models of each extension the search skipped.
#[derive(Serialize)]
pub struct Skipped(pub BTreeMap<String, usize>);

/// Writes a sentence and a space, or nothing if no model was skipped.
impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds: Vec<_> =
            self.0.iter().map(|(extension, count)| format!("{count} .{extension}")).collect();
        match self.0.values().sum::<usize>() {
            0 => Ok(()),
            count => {
                write!(f, "{count} skipped, in formats that are not read: {}. ", kinds.join(", "))
            }
        }
    }
}

impl Progress {
    pub fn new(pending: usize) -> Self {
        Self {
            bar: output::progress_bar(pending, "{pos}/{len} inputs, {per_sec:.1}"),
            last_line: Instant::now().into(),
        }
    }

    pub fn note(&self, entry: &Entry) {
        let bar = &self.bar;
        bar.inc(1);
        bar.suspend(|| {
            for warning in &entry.warnings {
                tracing::debug!("{warning}");
            }
            if let Outcome::Error { error, .. } = &entry.outcome {
                tracing::error!("{:?}: {error}", entry.input);
            }
        });
        if let Ok(mut last) = self.last_line.lock()
            && bar.is_hidden()
            && last.elapsed() > LOG_INTERVAL
        {
            *last = Instant::now();
            let (done, pending) = (bar.position(), bar.length().unwrap_or(0));
            tracing::info!(
                "{done}/{pending} inputs, {:.1} a second, {} left",
                bar.per_sec(),
                HumanDuration(bar.eta())
            );
        }
    }

    /// Ends the bar. `entries` are those of all inputs that are done, by this run or an earlier one.
    pub fn finish(self, entries: &[&Entry], skipped: Skipped) -> Summary {
        let done_now = self.bar.position() as usize;
        let seconds = self.bar.elapsed().as_secs_f64();
        self.bar.finish_and_clear();
        let failed =
            entries.iter().filter(|entry| matches!(entry.outcome, Outcome::Error { .. })).count();
        let mut flags = BTreeMap::new();
        for &flag in entries.iter().flat_map(|entry| entry.flags()) {
            *flags.entry(flag).or_default() += 1;
        }
        Summary {
            flagged: entries.iter().filter(|entry| !entry.flags().is_empty()).count(),
            flags,
            unreviewed: entries.iter().filter(|entry| entry.review.is_none()).count() - failed,
            rendered: entries.len() - failed,
            failed,
            earlier: entries.len().saturating_sub(done_now),
            seconds,
            warnings: entries.iter().map(|entry| entry.warnings.len()).sum(),
            warned: entries.iter().filter(|entry| !entry.warnings.is_empty()).count(),
            skipped,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            rendered,
            failed,
            earlier,
            seconds,
            warnings,
            warned,
            skipped,
            flagged,
            flags,
            unreviewed,
        } = self;
        let now = rendered + failed - earlier;
        let rate = now as f64 / seconds;
        writeln!(
            f,
            "{rendered} rendered, {failed} failed. {earlier} were done earlier, and {now} took {seconds:.1} s: {rate:.1} a second"
        )?;
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        write!(f, "{skipped}{warnings} warning{}", plural(*warnings))?;
        if *warned > 0 {
            write!(f, ", for {warned} input{}, in the manifest", plural(*warned))?;
        }
        writeln!(f)?;
        if *unreviewed > 0 {
            writeln!(
                f,
                "{unreviewed} not reviewed, from release 0.1. Delete their outputs to render them again"
            )?;
        }
        let kinds: Vec<_> = flags.iter().map(|(flag, count)| format!("{count} {flag}")).collect();
        if *flagged > 0 {
            writeln!(f, "{flagged} flagged: {}", kinds.join(", "))?;
        }
        Ok(())
    }
}
