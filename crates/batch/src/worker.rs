//! Both sides of the protocol with a worker process. The worker reads a job from each line of its
//! standard input, and writes a reply to its standard output.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use pyrolith_assets::internal::FileLog;
use serde::{Deserialize, Serialize};

use crate::provenance::Dependencies;
use crate::{Error, Input, Result, Review, collect_warnings};

/// How many of a worker's last lines of output are quoted when it dies.
const LOG_TAIL_LINES: usize = 6;

/// How much a failure ends. Each variant holds the cause.
#[derive(Debug, Serialize, Deserialize)]
pub enum FailureScope {
    /// The input is at fault, and the worker can go on.
    Input(String),
    /// The worker must be replaced. The input may be innocent, as when another worker fills the GPU.
    Worker(String),
    /// No input can succeed.
    Run(String),
}

impl FailureScope {
    pub(crate) fn into_cause(self) -> String {
        let (Self::Input(cause) | Self::Worker(cause) | Self::Run(cause)) = self;
        cause
    }
}

#[derive(Serialize, Deserialize)]
struct Job {
    name: String,
    path: OsString,
    searched: Option<OsString>,
    folder: OsString,
}

/// A worker's answer to a job. Its first reply says whether it has started, and holds its adapter's
/// name in `outputs`.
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

/// Runs this process as a worker until its supervisor ends.
///
/// `start` returns the worker's state and its adapter's name. `render` writes an input's files to an
/// empty folder, notes the files that it reads in the log, and returns the new names with their review.
pub fn serve<S>(
    start: impl FnOnce() -> Result<(S, String), String>,
    mut render: impl FnMut(
        &mut S,
        &Input,
        &Path,
        &FileLog,
    ) -> Result<(Vec<String>, Review), FailureScope>,
) {
    // This makes Linux kill a worker, and not the supervisor, when memory runs out.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let (sender, jobs) = channel::<Job>();
    std::thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            if let Ok(job) = serde_json::from_str(&line) {
                _ = sender.send(job);
            }
        }
        // The worker exits even in the middle of a job, so that a resumed run does not find it at work.
        // A driver's exit handlers can hang while another thread draws, and a signal runs none.
        #[cfg(target_os = "linux")]
        let _ =
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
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

/// One line that a worker has printed.
enum WorkerOutput {
    Reply(Box<Reply>),
    LogLine(String),
}

/// The supervisor's handle to a worker. Dropping it kills the process.
pub(crate) struct Worker {
    process: Child,
    output: Receiver<WorkerOutput>,
}

impl Worker {
    /// Starts a worker, and returns it with its first reply, which is `None` after the `timeout`.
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

    /// Sends a job and waits for the reply. Returns `None` if that takes longer than `timeout`.
    pub fn render(&mut self, input: &Input, folder: &Path, timeout: Duration) -> Option<Reply> {
        let job = Job {
            name: input.name.clone(),
            path: input.path.clone().into(),
            searched: input.searched.clone().map(Into::into),
            folder: folder.into(),
        };
        let line = serde_json::to_string(&job).expect("a job is JSON") + "\n";
        // A write to a dead worker fails, and waiting for its reply then reports the death.
        if let Some(stdin) = &mut self.process.stdin {
            _ = stdin.write_all(line.as_bytes());
        }
        self.reply(timeout)
    }

    fn reply(&mut self, timeout: Duration) -> Option<Reply> {
        let start = Instant::now();
        let mut log_tail = VecDeque::new();
        loop {
            match self.output.recv_timeout(timeout.checked_sub(start.elapsed())?) {
                Ok(WorkerOutput::Reply(reply)) => return Some(*reply),
                Ok(WorkerOutput::LogLine(line)) => {
                    tracing::debug!("worker {}: {line}", self.process.id());
                    log_tail.push_back(line);
                    if log_tail.len() > LOG_TAIL_LINES {
                        log_tail.pop_front();
                    }
                }
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let status =
            self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let hint = if status.contains("SIGKILL") { ", as when memory runs out" } else { "" };
        let log_tail: String = log_tail.into_iter().map(|line| format!("\n{line}")).collect();
        let cause = format!("the worker died ({status}{hint}){log_tail}");
        Some(FailureScope::Worker(cause).into())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Forwards a stream's lines. Drivers and layers print to both streams, so any line may be no reply.
fn listen(stream: impl Read + Send + 'static, output: Sender<WorkerOutput>) {
    std::thread::spawn(move || {
        let lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
        for line in lines.filter(|line| !line.is_empty()) {
            let parsed = match serde_json::from_slice(&line) {
                Ok(reply) => WorkerOutput::Reply(reply),
                Err(_) => WorkerOutput::LogLine(String::from_utf8_lossy(&line).into()),
            };
            if output.send(parsed).is_err() {
                break;
            }
        }
    });
}
