//! Says how a batch is going: by a bar on a terminal, and otherwise by a line now and then.

use std::fmt;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};
use pyrolith_batch::{Entry, Outcome};
use serde::Serialize;

use crate::output;

const BETWEEN_LINES: Duration = Duration::from_secs(10);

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
}

impl Progress {
    pub fn new(due: usize) -> Self {
        Self {
            bar: output::progress_bar(due, "{pos}/{len} inputs, {per_sec:.1}"),
            last_line: Instant::now().into(),
        }
    }

    pub fn note(&self, entry: &Entry) {
        let bar = &self.bar;
        bar.inc(1);
        bar.suspend(|| {
            entry.warnings.iter().for_each(|warning| tracing::debug!("{warning}"));
            if let Outcome::Error { error } = &entry.outcome {
                tracing::error!("{:?}: {error}", entry.input);
            }
        });
        if let Ok(mut last) = self.last_line.lock()
            && bar.is_hidden()
            && last.elapsed() > BETWEEN_LINES
        {
            *last = Instant::now();
            let (done, due) = (bar.position(), bar.length().unwrap_or(0));
            tracing::info!(
                "{done}/{due} inputs, {:.1} a second, {} left",
                bar.per_sec(),
                HumanDuration(bar.eta())
            );
        }
    }

    /// `outcomes` are of all inputs that are done, by this run or an earlier one.
    pub fn finish(self, outcomes: &[&Outcome]) -> Summary {
        let (now, seconds) = (self.bar.position() as usize, self.bar.elapsed().as_secs_f64());
        self.bar.finish_and_clear();
        let failed =
            outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Error { .. })).count();
        Summary {
            rendered: outcomes.len() - failed,
            failed,
            earlier: outcomes.len() - now,
            seconds,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rendered, failed, earlier, seconds } = self;
        let now = rendered + failed - earlier;
        let rate = now as f64 / seconds;
        writeln!(
            f,
            "{rendered} rendered, {failed} failed. {earlier} were done earlier, and {now} took {seconds:.1} s: {rate:.1} a second"
        )
    }
}
