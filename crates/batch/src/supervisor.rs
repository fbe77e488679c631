//! Hands inputs to workers, one at a time each, so that whatever ends a worker has one suspect.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyrolith_assets::FileLog;

use crate::manifest::FinishedInput;
use crate::provenance::Dependencies;
use crate::worker::{FailureScope, Reply, Worker};
use crate::{Entry, Error, Input, Manifest, Outcome, Result};

/// A group gathers for this many times as long as the last took to commit, so that the disk is
/// being synced for a small share of the time.
const COMMIT_INTERVAL_FACTOR: u32 = 24;
/// A kill loses the work of a group, so none gathers for longer.
const MAX_COMMIT_INTERVAL: Duration = Duration::from_secs(5);
/// Workers wait while this many inputs are not yet committed.
const MAX_UNCOMMITTED: usize = 4096;
/// A driver may take this long to start, however short the timeout for an input.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// How to run workers.
pub struct Supervisor<'a> {
    /// How many run at once.
    pub workers: usize,
    /// What starts the worker with a number below that. It must call [`serve`](crate::worker::serve).
    pub command: &'a (dyn Fn(usize) -> Command + Sync),
    /// For one input.
    pub timeout: Duration,
    /// Hears of each input when it is done.
    pub report: &'a (dyn Fn(&Entry) + Sync),
}

/// What the workers' threads share.
struct Run {
    staging: PathBuf,
    /// How many jobs have been given out.
    jobs: u64,
    pending: std::vec::IntoIter<Input>,
    /// Inputs whose worker died while others ran. They are tried again alone.
    to_retry_alone: Vec<Input>,
    /// The number of a worker that has started.
    healthy_worker: usize,
    failure: Option<Error>,
    logged: HashSet<String>,
}

impl Supervisor<'_> {
    /// Gives each of `inputs` a line in the manifest, unless something fails that no input is to blame for.
    pub fn run(&self, inputs: Vec<Input>, manifest: &mut Manifest) -> Result<()> {
        let workers = self.workers.min(inputs.len());
        let run = &Mutex::new(Run {
            staging: manifest.staging(),
            jobs: 0,
            pending: inputs.into_iter(),
            to_retry_alone: Vec::new(),
            healthy_worker: 0,
            failure: None,
            logged: HashSet::new(),
        });
        let note = |outcome: Result<()>| {
            if let Err(error) = outcome {
                run.lock().failure.get_or_insert(error);
            }
        };
        let (sender, finished) = sync_channel(MAX_UNCOMMITTED);
        std::thread::scope(|scope| {
            scope.spawn(|| note(self.commit_in_groups(finished, manifest)));
            let sender = sender;
            let drive_worker =
                |number, is_last_try| note(self.drive_worker(number, run, &sender, is_last_try));
            std::thread::scope(|scope| {
                (0..workers)
                    .for_each(|number| _ = scope.spawn(move || drive_worker(number, false)));
            });
            let alone = {
                let run = &mut *run.lock();
                run.to_retry_alone.extend(&mut run.pending);
                run.pending = std::mem::take(&mut run.to_retry_alone).into_iter();
                run.healthy_worker
            };
            drive_worker(alone, true);
        });
        note(manifest.finish());
        run.lock().failure.take().map_or(Ok(()), Err)
    }

    /// The workers go on meanwhile.
    fn commit_in_groups(
        &self,
        finished: Receiver<FinishedInput>,
        manifest: &mut Manifest,
    ) -> Result<()> {
        let mut deadline = Instant::now();
        while let Ok(first) = finished.recv() {
            let more =
                || finished.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
            let group = std::iter::once(first).chain(std::iter::from_fn(more));
            let group = group.take(MAX_UNCOMMITTED).collect();
            let start = Instant::now();
            manifest.commit(group)?.iter().for_each(self.report);
            deadline = Instant::now()
                + (start.elapsed() * COMMIT_INTERVAL_FACTOR).min(MAX_COMMIT_INTERVAL);
        }
        Ok(())
    }

    fn drive_worker(
        &self,
        number: usize,
        run: &Mutex<Run>,
        finished: &SyncSender<FinishedInput>,
        is_last_try: bool,
    ) -> Result<()> {
        let next = || {
            let mut run = run.lock();
            run.pending.next().filter(|_| run.failure.is_none())
        };
        let mut idle = None;
        while let Some(input) = next() {
            let mut worker = match idle.take().map_or_else(|| self.start(number, run), Ok) {
                // Another's model may have filled the card, or this card alone may be dead.
                Err(error) if !is_last_try => {
                    let mut run = run.lock();
                    if run.logged.insert(error.to_string()) {
                        tracing::warn!("going on with fewer workers: {error}");
                    }
                    run.to_retry_alone.push(input);
                    break;
                }
                started => started?,
            };
            let (staged, staging) = run.lock().next_folder();
            fs::create_dir_all(&staging).map_err(Error::output(&staging))?;
            // This is all that is known of an input whose worker does not answer.
            let log = FileLog::default();
            log.note(&input.path);
            let reply = worker.render(&input, &staging, self.timeout);
            let is_healthy = reply
                .as_ref()
                .is_some_and(|r| matches!(r.outputs, Ok(_) | Err(FailureScope::Input(_))));
            idle = is_healthy.then_some(worker);
            let Reply { outputs, review, warnings, dependencies } = reply.unwrap_or_else(|| {
                let cause = format!(
                    "it timed out after {:?}. Raise --timeout, and add --retry-failed",
                    self.timeout
                );
                FailureScope::Input(cause).into()
            });
            let outcome = match outputs {
                Ok(outputs) => Outcome::Ok { outputs },
                Err(FailureScope::Input(error)) => Outcome::error(error),
                Err(FailureScope::Worker(error)) if is_last_try => Outcome::error(error),
                Err(FailureScope::Worker(cause)) => {
                    tracing::warn!("{:?} will be tried again alone: {cause}", input.name);
                    run.lock().to_retry_alone.push(input);
                    continue;
                }
                Err(FailureScope::Run(cause)) => return Err(Error::Worker(cause)),
            };
            let dependencies =
                dependencies.unwrap_or_else(|| Dependencies::new(&input, &log, false));
            let entry = Entry {
                input: input.name,
                outcome,
                review,
                warnings,
                dependencies,
                added: Default::default(),
            };
            // If nothing is committed any more, the cause is noted already.
            if finished.send(FinishedInput { entry, staged }).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn start(&self, number: usize, run: &Mutex<Run>) -> Result<Worker> {
        let (worker, reply) =
            Worker::start((self.command)(number), self.timeout.max(START_TIMEOUT))?;
        let hung = || {
            Error::Worker(
                "a worker did not start in time. Check the GPU with `pyrolith doctor`".into(),
            )
        };
        let Reply { outputs, warnings, .. } = reply.ok_or_else(hung)?;
        let adapters = outputs.map_err(
            |(FailureScope::Input(cause)
             | FailureScope::Worker(cause)
             | FailureScope::Run(cause))| { Error::Worker(cause) },
        )?;
        let Run { logged, healthy_worker, .. } = &mut *run.lock();
        *healthy_worker = number;
        let mut is_new = |text: &&String| logged.insert((*text).clone());
        adapters.iter().filter(&mut is_new).for_each(|name| tracing::info!("using {name}"));
        warnings.iter().filter(is_new).for_each(|text| tracing::warn!("{text}"));
        Ok(worker)
    }
}

impl Run {
    /// The name and the path of a new folder for a job. A killed run's worker may live a moment
    /// longer, so each run has names of its own.
    fn next_folder(&mut self) -> (String, PathBuf) {
        self.jobs += 1;
        let name = format!("{}-{}", std::process::id(), self.jobs);
        let path = self.staging.join(&name);
        (name, path)
    }
}
