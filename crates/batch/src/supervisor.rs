//! Hands inputs to workers. Each worker has one input at a time, so a crash points to that input.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyrolith_assets::internal::FileLog;

use crate::manifest::FinishedInput;
use crate::provenance::Dependencies;
use crate::worker::{FailureScope, Reply, Worker};
use crate::{Entry, Error, Input, Manifest, Outcome, Result};

/// The wait between commits is this many times as long as the last commit took, so that syncing the
/// disk takes a small fraction of the time.
const COMMIT_INTERVAL_FACTOR: u32 = 24;
/// A kill loses the uncommitted work, so the wait between commits is no longer than this.
const MAX_COMMIT_INTERVAL: Duration = Duration::from_secs(5);
/// Workers wait while this many inputs are not yet committed.
const MAX_UNCOMMITTED: usize = 4096;
/// A driver may take this long to start, however short the timeout for an input.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// How to run workers.
pub struct Supervisor<'a> {
    /// How many workers run at once.
    pub workers: usize,
    /// The command for the worker with a given number. The process must call [`serve`](crate::worker::serve).
    pub command: &'a (dyn Fn(usize) -> Command + Sync),
    /// How long one input may take.
    pub timeout: Duration,
    /// Receives each input's entry once that is committed.
    pub report: &'a (dyn Fn(&Entry) + Sync),
}

impl std::fmt::Debug for Supervisor<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Supervisor")
            .field("workers", &self.workers)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

/// The state that the threads which drive the workers share.
struct Run {
    staging: PathBuf,
    /// How many jobs have been given out.
    jobs: u64,
    pending: std::vec::IntoIter<Input>,
    /// Inputs whose worker died while others ran. They are tried again alone.
    to_retry_alone: Vec<Input>,
    /// The number of a worker that is known to start.
    healthy_worker: usize,
    failure: Option<Error>,
    /// The messages that were logged already. All workers send the same ones.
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
        let record_failure = |outcome: Result<()>| {
            if let Err(error) = outcome {
                run.lock().failure.get_or_insert(error);
            }
        };
        let (sender, finished) = sync_channel(MAX_UNCOMMITTED);
        std::thread::scope(|scope| {
            scope.spawn(|| record_failure(self.commit_in_groups(finished, manifest)));
            // Moving the sender here drops it with this closure, which ends the committing thread.
            let sender = sender;
            let drive = |number, is_last_try| {
                record_failure(self.drive_worker(number, run, &sender, is_last_try))
            };
            std::thread::scope(|scope| {
                for number in 0..workers {
                    scope.spawn(move || drive(number, false));
                }
            });
            let healthy_worker = {
                let run = &mut *run.lock();
                run.to_retry_alone.extend(&mut run.pending);
                run.pending = std::mem::take(&mut run.to_retry_alone).into_iter();
                run.healthy_worker
            };
            drive(healthy_worker, true);
        });
        record_failure(manifest.finish());
        match run.lock().failure.take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Commits finished inputs until the channel closes, while the workers go on.
    fn commit_in_groups(
        &self,
        finished: Receiver<FinishedInput>,
        manifest: &mut Manifest,
    ) -> Result<()> {
        let mut deadline = Instant::now();
        while let Ok(first) = finished.recv() {
            let mut group = vec![first];
            while group.len() < MAX_UNCOMMITTED
                && let Ok(next) =
                    finished.recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                group.push(next);
            }
            let start = Instant::now();
            for entry in manifest.commit(group)? {
                (self.report)(&entry);
            }
            deadline = Instant::now()
                + (start.elapsed() * COMMIT_INTERVAL_FACTOR).min(MAX_COMMIT_INTERVAL);
        }
        Ok(())
    }

    /// Feeds inputs to one worker until none is left, and restarts the worker whenever it dies.
    fn drive_worker(
        &self,
        number: usize,
        run: &Mutex<Run>,
        finished: &SyncSender<FinishedInput>,
        is_last_try: bool,
    ) -> Result<()> {
        let mut idle = None;
        while let Some(input) = Run::next_input(run) {
            let started = match idle.take() {
                Some(worker) => Ok(worker),
                None => self.start(number, run),
            };
            let mut worker = match started {
                // Another worker's model may have filled the card, or this card alone may be dead.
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
            // If the worker does not answer, the input's own stamp is its only known dependency.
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
            // Sending fails only after a commit has failed, and that failure is recorded already.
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
        let adapters = outputs.map_err(|failure| Error::Worker(failure.into_cause()))?;
        let Run { logged, healthy_worker, .. } = &mut *run.lock();
        *healthy_worker = number;
        for name in adapters {
            if logged.insert(name.clone()) {
                tracing::info!("using {name}");
            }
        }
        for warning in warnings {
            if logged.insert(warning.clone()) {
                tracing::warn!("{warning}");
            }
        }
        Ok(worker)
    }
}

impl Run {
    /// The next input to render. There is none after a failure of the whole run.
    fn next_input(run: &Mutex<Self>) -> Option<Input> {
        let mut run = run.lock();
        if run.failure.is_some() { None } else { run.pending.next() }
    }

    /// The name and the path of a new folder for a job. A killed run's worker may live a moment
    /// longer, so each run has names of its own.
    fn next_folder(&mut self) -> (String, PathBuf) {
        self.jobs += 1;
        let name = format!("{}-{}", std::process::id(), self.jobs);
        let path = self.staging.join(&name);
        (name, path)
    }
}
