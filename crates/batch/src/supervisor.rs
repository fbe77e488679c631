//! Hands inputs to workers, one at a time each, so that whatever ends a worker has one suspect.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use parking_lot::Mutex;

use crate::inputs::stamp;
use crate::worker::{Reply, Setback, Worker};
use crate::{Entry, Error, Input, Manifest, Outcome, Result};

/// A driver may take this long to start, however short the timeout for an input.
const START_PATIENCE: Duration = Duration::from_secs(120);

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
struct Run<'a> {
    manifest: &'a mut Manifest,
    due: std::vec::IntoIter<Input>,
    /// Inputs whose worker died while others ran. They are tried again alone.
    suspects: Vec<Input>,
    /// The number of a worker that has started.
    sound_worker: usize,
    failure: Option<Error>,
    said: HashSet<String>,
}

impl Supervisor<'_> {
    /// Gives each of `inputs` a line in the manifest, unless something fails that no input is to blame for.
    pub fn run(&self, inputs: Vec<Input>, manifest: &mut Manifest) -> Result<()> {
        let workers = self.workers.min(inputs.len());
        let run = Mutex::new(Run {
            manifest,
            due: inputs.into_iter(),
            suspects: Vec::new(),
            sound_worker: 0,
            failure: None,
            said: HashSet::new(),
        });
        let attend = |number, is_last_try| {
            if let Err(error) = self.attend(number, &run, is_last_try) {
                run.lock().failure.get_or_insert(error);
            }
        };
        std::thread::scope(|scope| {
            (0..workers).for_each(|number| _ = scope.spawn(move || attend(number, false)));
        });
        let alone = {
            let run = &mut *run.lock();
            run.suspects.extend(&mut run.due);
            run.due = std::mem::take(&mut run.suspects).into_iter();
            run.sound_worker
        };
        attend(alone, true);
        let run = run.into_inner();
        run.failure.map_or_else(|| run.manifest.rewrite(), Err)
    }

    fn attend(&self, number: usize, run: &Mutex<Run>, is_last_try: bool) -> Result<()> {
        let [folder, staging] = run.lock().manifest.folders();
        // A killed run's worker may live a moment longer, so each run has folders of its own.
        let staging = staging.join(format!("{}-{number}", std::process::id()));
        let next = || {
            let mut run = run.lock();
            run.due.next().filter(|_| run.failure.is_none())
        };
        let mut idle = None;
        while let Some(input) = next() {
            let mut worker = match idle.take().map_or_else(|| self.start(number, run), Ok) {
                // Another's model may have filled the card, or this card alone may be dead.
                Err(error) if !is_last_try => {
                    let mut run = run.lock();
                    if run.said.insert(error.to_string()) {
                        tracing::warn!("going on with fewer workers: {error}");
                    }
                    run.suspects.push(input);
                    break;
                }
                started => started?,
            };
            _ = fs::remove_dir_all(&staging);
            fs::create_dir_all(&staging).map_err(Error::output(&staging))?;
            let stamp = stamp(&input.path);
            let reply = worker.render(&input, &staging, self.timeout);
            let is_sound =
                reply.as_ref().is_some_and(|r| matches!(r.outputs, Ok(_) | Err(Setback::Input(_))));
            idle = is_sound.then_some(worker);
            let Reply { outputs, warnings, sources } = reply.unwrap_or_else(|| {
                let cause = format!(
                    "it timed out after {:?}. Raise --timeout, and add --retry-failed",
                    self.timeout
                );
                Setback::Input(cause).into()
            });
            let outcome = match outputs {
                Ok(names) => publish(&names, &staging, &folder, &input)?,
                Err(Setback::Input(error)) => Outcome::Error { error },
                Err(Setback::Worker(error)) if is_last_try => Outcome::Error { error },
                Err(Setback::Worker(cause)) => {
                    tracing::warn!("{:?} will be tried again alone: {cause}", input.name);
                    run.lock().suspects.push(input);
                    continue;
                }
                Err(Setback::Run(cause)) => return Err(Error::Worker(cause)),
            };
            let entry =
                Entry { root: input.root(), input: input.name, outcome, warnings, stamp, sources };
            run.lock().manifest.append(entry.clone())?;
            (self.report)(&entry);
        }
        Ok(())
    }

    fn start(&self, number: usize, run: &Mutex<Run>) -> Result<Worker> {
        let (worker, reply) =
            Worker::start((self.command)(number), self.timeout.max(START_PATIENCE))?;
        let hung = || {
            Error::Worker(
                "a worker did not start in time. Check the GPU with `pyrolith doctor`".into(),
            )
        };
        let Reply { outputs, warnings, .. } = reply.ok_or_else(hung)?;
        let adapters = outputs.map_err(
            |(Setback::Input(cause) | Setback::Worker(cause) | Setback::Run(cause))| {
                Error::Worker(cause)
            },
        )?;
        let Run { said, sound_worker, .. } = &mut *run.lock();
        *sound_worker = number;
        let mut is_news = |text: &&String| said.insert((*text).clone());
        adapters.iter().filter(&mut is_news).for_each(|name| tracing::info!("using {name}"));
        warnings.iter().filter(is_news).for_each(|text| tracing::warn!("{text}"));
        Ok(worker)
    }
}

/// Moves an input's files to their folder.
fn publish(names: &[String], staging: &Path, folder: &Path, input: &Input) -> Result<Outcome> {
    let own = folder.join(&input.name);
    let moved = fs::create_dir_all(&own).and_then(|()| {
        names.iter().try_for_each(|name| fs::rename(staging.join(name), own.join(name)))
    });
    match moved {
        Ok(()) => Ok(Outcome::Ok {
            outputs: names.iter().map(|name| format!("{}/{name}", input.name)).collect(),
        }),
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::InvalidFilename | ErrorKind::AlreadyExists | ErrorKind::NotADirectory
            ) =>
        {
            Ok(Outcome::Error {
                error: format!(
                    "its outputs cannot go to {own:?}: {error}. Rename the input, or what is in the way"
                ),
            })
        }
        Err(error) => Err(Error::Output(own, error)),
    }
}
