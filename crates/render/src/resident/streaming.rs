//! Uploads large assets on other threads, so that frames go on meanwhile.

use std::any::Any;
use std::collections::hash_map::Entry;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use pyrolith_assets::AssetId;
use pyrolith_gpu::{Device, Result, Uploader};
use rustc_hash::FxHashMap;

/// A frame uploads one part in this many of its budget itself, so that small things appear at once.
const DIRECT_DIVISOR: u64 = 4;
/// How many frames' budgets may wait for the thread.
const QUEUED_FRAMES: u64 = 4;

/// An asset, and whether it is an image that is read as sRGB, or a geometry with levels of detail.
pub(crate) type Key = (AssetId, bool);
type Arrival = Result<Box<dyn Any + Send>>;
type Job = Box<dyn FnOnce(&Device, &mut Uploader) -> Arrival + Send>;
type Jobs = Sender<(Key, Job)>;

#[derive(Default)]
pub(crate) struct Streamer {
    budget: Option<u64>,
    /// The bytes that this frame has uploaded, directly and through the thread.
    spent: u64,
    is_waiting: bool,
    /// The uploads that the threads are working on, with the bytes of each.
    in_transit: FxHashMap<Key, u64>,
    /// The finished uploads wait here for the next frame of a world that wants them.
    arrived: FxHashMap<Key, Arrival>,
    workers: Option<Workers>,
}

/// All that uploading an asset takes.
pub(crate) struct Uploads<'a> {
    pub device: &'a Device,
    pub uploader: &'a mut Uploader,
    pub streamer: &'a mut Streamer,
    pub frame: u64,
}

impl Streamer {
    /// Receives the finished uploads. With no budget, it waits for all that are in transit.
    pub fn begin_uploads(&mut self, budget: Option<u64>) {
        self.budget = budget;
        self.spent = 0;
        self.is_waiting = false;
        let Some(Workers { arrivals, .. }) = &self.workers else { return };
        while !self.in_transit.is_empty() {
            let next =
                if budget.is_some() { arrivals.try_recv().ok() } else { arrivals.recv().ok() };
            let Some((key, arrival)) = next else { break };
            self.in_transit.remove(&key);
            self.arrived.insert(key, arrival);
        }
    }

    /// Whether any finished upload waits for a world to claim it.
    pub fn has_unclaimed(&self) -> bool {
        !self.arrived.is_empty()
    }

    pub fn drop_unclaimed(&mut self) {
        self.arrived.clear();
    }

    pub fn has_budget(&self) -> bool {
        self.budget.is_some()
    }

    /// Says that the next frame will have something to ask for.
    pub fn ask_again(&mut self) {
        self.is_waiting = true;
    }

    /// Whether something that this frame asked for is not there yet.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// Whether a later frame has anything to receive.
    pub fn is_busy(&self) -> bool {
        self.is_waiting || !self.in_transit.is_empty()
    }
}

impl Uploads<'_> {
    /// Returns what `upload` makes, or `None` if that runs on the thread and a later frame must ask again.
    pub fn fetch<T: Send + 'static>(
        &mut self,
        key: Key,
        bytes: usize,
        upload: impl FnOnce(&Device, &mut Uploader) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let streamer = &mut *self.streamer;
        let is_sent = streamer.in_transit.contains_key(&key) || streamer.arrived.contains_key(&key);
        if !is_sent
            && streamer.spent + bytes as u64 <= streamer.budget.unwrap_or(u64::MAX) / DIRECT_DIVISOR
        {
            streamer.spent += bytes as u64;
            return upload(self.device, self.uploader).map(Some);
        }
        let budget = streamer.budget.unwrap_or(u64::MAX);
        let queued = || streamer.in_transit.values().sum::<u64>();
        if !is_sent && (streamer.spent > budget || queued() / QUEUED_FRAMES > budget) {
            streamer.is_waiting = true;
            return Ok(None);
        }
        self.fetch_from(|workers| &workers.uploading, key, bytes as u64, upload)
    }

    /// As [`fetch`](Self::fetch), for long work that nothing else may wait behind.
    pub fn build<T: Send + 'static>(
        &mut self,
        key: Key,
        upload: impl FnOnce(&Device, &mut Uploader) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.fetch_from(|workers| &workers.building, key, 0, upload)
    }

    fn fetch_from<T: Send + 'static>(
        &mut self,
        worker: fn(&Workers) -> &Worker,
        key: Key,
        bytes: u64,
        upload: impl FnOnce(&Device, &mut Uploader) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let streamer = &mut *self.streamer;
        if let Some(arrival) = streamer.arrived.remove(&key) {
            return Ok(Some(*arrival?.downcast().expect("a key stands for one kind of asset")));
        }
        streamer.is_waiting = true;
        if let Entry::Vacant(unsent) = streamer.in_transit.entry(key) {
            let job: Job = Box::new(|device, uploader| Ok(Box::new(upload(device, uploader)?)));
            worker(streamer.workers.get_or_insert_with(|| Workers::start(self.device)))
                .send(key, job);
            streamer.spent += *unsent.insert(bytes);
        }
        Ok(None)
    }
}

struct Workers {
    /// It is dropped first, which makes the workers abandon their queues.
    arrivals: Receiver<(Key, Arrival)>,
    uploading: Worker,
    building: Worker,
}

impl Workers {
    fn start(device: &Device) -> Self {
        let (results, arrivals) = channel();
        let start = || Worker::start(device.clone(), results.clone());
        Self { arrivals, uploading: start(), building: start() }
    }
}

struct Worker {
    /// It is `None` only while the worker is dropped.
    running: Option<(Jobs, JoinHandle<()>)>,
}

impl Worker {
    fn start(device: Device, results: Sender<(Key, Arrival)>) -> Self {
        let (jobs, queue) = channel::<(Key, Job)>();
        let thread = std::thread::spawn(move || {
            let mut kept = None;
            let mut run = |job: Job| {
                let mut uploader =
                    kept.take().map_or_else(|| Uploader::in_background(&device), Ok)?;
                let made = job(&device, &mut uploader)?;
                uploader.flush()?;
                kept = Some(uploader);
                Ok(made)
            };
            for (key, job) in queue {
                if results.send((key, run(job))).is_err() {
                    break;
                }
            }
        });
        Self { running: Some((jobs, thread)) }
    }

    fn send(&self, key: Key, job: Job) {
        if let Some((jobs, _)) = &self.running {
            jobs.send((key, job)).expect("the thread runs for as long as it has a sender");
        }
    }
}

impl Drop for Worker {
    /// The thread holds the device, which must be gone before its window gets another.
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            _ = thread.join();
        }
    }
}
