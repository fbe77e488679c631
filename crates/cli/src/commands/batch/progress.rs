//! Says how a batch is going: by a bar on a terminal, and otherwise by a line now and then.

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
    /// The inputs that have them.
    warned: usize,
    skipped: Skipped,
    /// The inputs that have any flag, and those that have each.
    flagged: usize,
    flags: BTreeMap<Flag, usize>,
    /// The inputs that release 0.1 rendered, which flagged nothing.
    unreviewed: usize,
}

/// By extension, the models that a search passed over.
#[derive(Serialize)]
pub struct Skipped(pub BTreeMap<String, usize>);

/// A sentence and a space, or nothing if there are none.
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
            entry.warnings.iter().for_each(|warning| tracing::debug!("{warning}"));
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

    /// `entries` are of all inputs that are done, by this run or an earlier one.
    pub fn finish(self, entries: &[&Entry], skipped: Skipped) -> Summary {
        let (now, seconds) = (self.bar.position() as usize, self.bar.elapsed().as_secs_f64());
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
            earlier: entries.len().saturating_sub(now),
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
        let whose = format!(", for {warned} input{}, in the manifest", plural(*warned));
        let whose = if *warned == 0 { "" } else { &whose };
        writeln!(f, "{skipped}{warnings} warning{}{whose}", plural(*warnings))?;
        if *unreviewed > 0 {
            writeln!(
                f,
                "{unreviewed} not reviewed, from release 0.1. Delete their outputs to render them again"
            )?;
        }
        let kinds: Vec<_> = flags.iter().map(|(flag, count)| format!("{count} {flag}")).collect();
        match flagged {
            0 => Ok(()),
            _ => writeln!(f, "{flagged} flagged: {}", kinds.join(", ")),
        }
    }
}
