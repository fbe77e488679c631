//! The watcher's thread.

use std::path::PathBuf;
use std::sync::Weak;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Folders, Job, Shared};

/// One save is often several events: a truncation and a write, or two renames.
const DEBOUNCE: Duration = Duration::from_millis(15);
/// New sources are whole, so they wait only for the others of their frame, to be built side by side.
const GATHERING: Duration = Duration::from_millis(2);
/// glslang recurses as deeply as an expression nests.
const STACK_SIZE: usize = 8 << 20;

pub(super) enum Message {
    /// The job is new, or has new sources.
    Check(Weak<Job>),
    /// A file or a folder was written, made, moved or removed. The empty path stands for any.
    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    Changed(PathBuf),
    Stop,
}

struct WatchedJob {
    job: Weak<Job>,
    paths: Vec<PathBuf>,
    is_dirty: bool,
}

pub(super) fn run(inbox: &Receiver<Message>, mut folders: Folders, shared: &Shared) {
    let mut all = Vec::<WatchedJob>::new();
    loop {
        let mut deadline = None::<Instant>;
        while let Some(message) = receive(inbox, deadline) {
            let delay = match message {
                Message::Stop => return,
                Message::Check(job) => {
                    all.retain(|known| known.job.strong_count() > 0 && !known.job.ptr_eq(&job));
                    all.push(WatchedJob { job, paths: Vec::new(), is_dirty: true });
                    GATHERING
                }
                Message::Changed(changed) => {
                    folders.forget(&changed);
                    for WatchedJob { paths, is_dirty, .. } in &mut all {
                        *is_dirty |= paths.iter().any(|path| path.starts_with(&changed));
                    }
                    DEBOUNCE
                }
            };
            if all.iter().any(|watched| watched.is_dirty) {
                deadline.get_or_insert_with(|| Instant::now() + delay);
            }
        }
        if check(&mut all, &mut folders, shared) {
            shared.revision.fetch_add(1, Ordering::Release);
            let listeners = shared.listeners.lock().clone();
            for listener in &listeners {
                listener();
            }
        }
    }
}

fn receive(inbox: &Receiver<Message>, deadline: Option<Instant>) -> Option<Message> {
    match deadline {
        Some(end) => inbox.recv_timeout(end.checked_duration_since(Instant::now())?).ok(),
        None => Some(inbox.recv().unwrap_or(Message::Stop)),
    }
}

/// Runs the jobs whose files may have changed. Returns whether a value or an error changed.
fn check(all: &mut [WatchedJob], folders: &mut Folders, shared: &Shared) -> bool {
    let pending = loop {
        let mut pending = Vec::new();
        for watched in all.iter_mut().filter(|watched| watched.is_dirty) {
            let Some(job) = watched.job.upgrade() else { continue };
            let snapshots = job.read();
            watched.paths = snapshots.iter().flat_map(|read| read.paths.clone()).collect();
            pending.push((job, snapshots));
        }
        // A save between the reading and the start of a folder's watch would go unseen.
        if !folders.watch(all.iter().flat_map(|watched| &watched.paths)) {
            break pending;
        }
    };
    for watched in all.iter_mut() {
        watched.is_dirty = false;
    }
    let failure = folders.failure();
    let has_changed =
        std::mem::replace(&mut *shared.watch_error.lock(), failure.clone()) != failure;

    // One core is left free for drawing frames.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let count = pending.len().min(cores - 1).max(1);
    let (pending, has_changed) = (Mutex::new(pending), AtomicBool::new(has_changed));
    let next = || pending.lock().pop();
    let work = || {
        while let Some((job, snapshots)) = next() {
            has_changed.fetch_or(job.run(&snapshots), Ordering::Relaxed);
        }
    };
    std::thread::scope(|scope| {
        let start =
            |_| std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let threads: Vec<_> = (0..count).flat_map(start).collect();
        // A panic in one job has been printed, and must not end the watching of the others.
        for thread in threads {
            _ = thread.join();
        }
    });
    work();
    has_changed.into_inner()
}
