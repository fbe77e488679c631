//! A worker process, from both sides. It takes a job on each line of its input, and answers on its output.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use pyrolith_assets::FileLog;
use serde::{Deserialize, Serialize};

use crate::provenance::Dependencies;
use crate::{Error, Input, Result, Review, collect_warnings};

/// How many of its last lines explain a worker's death.
const LOG_TAIL_LINES: usize = 6;

/// Why a worker did not finish a job.
#[derive(Debug, Serialize, Deserialize)]
pub enum FailureScope {
    /// The input is at fault, and the worker is sound.
    Input(String),
    /// The worker is of no further use, perhaps through another's fault.
    Worker(String),
    /// No input can succeed.
    Run(String),
}

#[derive(Serialize, Deserialize)]
struct Job {
    name: String,
    path: OsString,
    searched: Option<OsString>,
    folder: OsString,
}

/// The first reply says whether the worker has started, and has its adapter's name for an output.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub outputs: Result<Vec<String>, FailureScope>,
    #[serde(default)]
    pub review: Option<Review>,
    pub warnings: Vec<String>,
    #[serde(default)]
    pub dependencies: Option<Dependencies>,
}

impl From<FailureScope> for Reply {
    fn from(scope: FailureScope) -> Self {
        Self { outputs: Err(scope), review: None, warnings: Vec::new(), dependencies: None }
    }
}

/// Is a worker until its supervisor ends. `start` gives its state and its adapter's name. `render`
/// writes an input's files to an empty folder and returns their names with their review. It notes what
/// it reads in the log.
pub fn serve<S>(
    start: impl FnOnce() -> Result<(S, String), String>,
    mut render: impl FnMut(
        &mut S,
        &Input,
        &Path,
        &FileLog,
    ) -> Result<(Vec<String>, Review), FailureScope>,
) {
    // When memory runs out, Linux is to kill a worker and not the supervisor.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let (sender, jobs) = channel::<Job>();
    std::thread::spawn(move || {
        let lines = io::stdin().lines().map_while(Result::ok);
        lines
            .filter_map(|line| serde_json::from_str(&line).ok())
            .for_each(|job| _ = sender.send(job));
        // Even in the middle of a job: a run that resumes must not find it at work.
        std::process::exit(0);
    });
    let answer = |outputs, review, warnings, dependencies| {
        let line = serde_json::to_string(&Reply { outputs, review, warnings, dependencies })
            .expect("a reply is JSON");
        _ = writeln!(io::stdout(), "\n{line}");
    };
    let mut state = match collect_warnings(start) {
        (Ok((state, adapter)), warnings) => {
            answer(Ok(vec![adapter]), None, warnings, None);
            state
        }
        (Err(cause), warnings) => {
            return answer(Err(FailureScope::Run(cause)), None, warnings, None);
        }
    };
    for Job { name, path, searched, folder } in jobs {
        let input = Input { name, path: path.into(), searched: searched.map(Into::into) };
        let log = FileLog::default();
        log.note(&input.path);
        let (outputs, warnings) =
            collect_warnings(|| render(&mut state, &input, folder.as_ref(), &log));
        let dependencies = Dependencies::new(&input, &log, outputs.is_ok());
        let review = outputs.as_ref().ok().map(|(_, review)| review.clone());
        answer(outputs.map(|(names, _)| names), review, warnings, Some(dependencies));
    }
}

enum WorkerOutput {
    Reply(Box<Reply>),
    LogLine(String),
}

/// The supervisor's side. Dropping it kills the process.
pub(crate) struct Worker {
    process: Child,
    output: Receiver<WorkerOutput>,
}

impl Worker {
    /// Also returns its first reply.
    pub fn start(mut command: Command, timeout: Duration) -> Result<(Self, Option<Reply>)> {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = piped
            .spawn()
            .map_err(|error| Error::Worker(format!("cannot start a worker: {error}")))?;
        let (sender, output) = channel();
        listen(process.stdout.take().expect("it is piped"), sender.clone());
        listen(process.stderr.take().expect("it is piped"), sender);
        let mut worker = Self { process, output };
        let reply = worker.reply(timeout);
        Ok((worker, reply))
    }

    /// `None` if it takes longer than `timeout`.
    pub fn render(&mut self, input: &Input, folder: &Path, timeout: Duration) -> Option<Reply> {
        let job = Job {
            name: input.name.clone(),
            path: input.path.clone().into(),
            searched: input.searched.clone().map(Into::into),
            folder: folder.into(),
        };
        let line = serde_json::to_string(&job).expect("a job is JSON") + "\n";
        // If it is dead, its silence says so.
        _ = self.process.stdin.as_mut().map(|jobs| jobs.write_all(line.as_bytes()));
        self.reply(timeout)
    }

    fn reply(&mut self, timeout: Duration) -> Option<Reply> {
        let (start, mut words) = (Instant::now(), VecDeque::new());
        loop {
            match self.output.recv_timeout(timeout.checked_sub(start.elapsed())?) {
                Ok(WorkerOutput::Reply(reply)) => return Some(*reply),
                Ok(WorkerOutput::LogLine(line)) => {
                    tracing::debug!("worker {}: {line}", self.process.id());
                    words.push_back(line);
                    words.drain(..words.len().saturating_sub(LOG_TAIL_LINES));
                }
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let status =
            self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let hint = if status.contains("SIGKILL") { ", as when memory runs out" } else { "" };
        let words: String = words.into_iter().map(|line| format!("\n{line}")).collect();
        let cause = format!("the worker died ({status}{hint}){words}");
        Some(FailureScope::Worker(cause).into())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Drivers and layers print to both streams too.
fn listen(stream: impl Read + Send + 'static, output: Sender<WorkerOutput>) {
    std::thread::spawn(move || {
        let lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
        lines.filter(|line| !line.is_empty()).try_for_each(|line| {
            let words = |_| WorkerOutput::LogLine(String::from_utf8_lossy(&line).into());
            output
                .send(serde_json::from_slice(&line).map_or_else(words, WorkerOutput::Reply))
                .map_err(drop)
        })
    });
}
