//! One CUDA device: its primary context, and the order of all that this crate queues there.

use std::collections::VecDeque;
use std::marker::PhantomData;

use parking_lot::Mutex;

use super::buffer::Allocation;
use super::choice;
use super::driver::{Driver, EVENT_DISABLE_TIMING, Handle, Status};
use super::pool::Pool;
use super::shared_buffer::Output;
use super::stream::{Stream, StreamId};
use crate::Result;
use crate::error::require;

/// What must live until some queued work is done. Its drop may take any lock, such as Python's.
pub(super) type Owner = Box<dyn Send>;

/// A card lasts as long as the process, so that nothing calls CUDA after it has shut down.
pub(super) struct Card {
    pub driver: &'static Driver,
    pub ordinal: u32,
    context: Handle,
    order: Mutex<Order>,
    pub allocations: Mutex<Pool<Allocation>>,
    /// The outputs that were still held when their `Interop` was dropped.
    pub orphans: Mutex<Pool<Output>>,
}

/// A chain of events, which puts our work on all streams in one order. That order is what lets a
/// buffer be reused while the GPU is several steps behind the host.
#[derive(Default)]
struct Order {
    /// The stream of the latest work. The last of `pending` follows that work, unless it is done.
    stream: Option<StreamId>,
    pending: VecDeque<(Handle, Option<Owner>)>,
    spare_events: Vec<Handle>,
}

impl Card {
    pub fn get(ordinal: u32) -> Result<&'static Self> {
        static CARDS: Mutex<Vec<&'static Card>> = Mutex::new(Vec::new());
        let mut cards = CARDS.lock();
        if let Some(card) = cards.iter().find(|card| card.ordinal == ordinal) {
            return Ok(card);
        }
        let driver = Driver::start()?;
        let (device, mut context) = (choice::device(driver, ordinal)?, 0);
        // SAFETY: the device exists.
        unsafe { (driver.retain_primary_context)(&mut context, device) }
            .during("start a device")?;
        let card = Box::leak(Box::new(Self {
            driver,
            ordinal,
            context,
            order: Mutex::default(),
            allocations: Mutex::default(),
            orphans: Mutex::default(),
        }));
        cards.push(card);
        Ok(card)
    }

    pub fn enter(&'static self) -> Result<Current> {
        // SAFETY: the context is retained for ever.
        unsafe { (self.driver.push_context)(self.context) }.during("enter its context")?;
        Ok(Current { card: self, on_this_thread: PhantomData })
    }

    /// Runs `free` once nothing queued in the context can use what it frees.
    pub fn free_when_idle(&'static self, free: impl FnOnce(&Driver)) {
        // A context that cannot be entered has taken its resources with it.
        if let Ok(_current) = self.enter() {
            // SAFETY: the context is current. One that has failed runs nothing more.
            let _ = unsafe { (self.driver.synchronize_context)() };
            free(self.driver);
        }
    }

    /// Frees the allocations and orphans that nobody holds.
    pub fn trim(&self) {
        let allocations = self.allocations.lock().remove_free();
        let orphans = self.orphans.lock().remove_free();
        drop((allocations, orphans));
    }

    /// Counts an exchange, and frees the allocations that have long been idle, and the orphans that
    /// nobody holds.
    pub fn age(&self) {
        let allocations = self.allocations.lock().age();
        let orphans = self.orphans.lock().remove_free();
        drop((allocations, orphans));
    }
}

/// Keeps a card's context current on this thread.
pub(super) struct Current {
    pub card: &'static Card,
    on_this_thread: PhantomData<*const ()>,
}

impl Current {
    /// Identifies a stream that is about to be given work.
    pub fn identify(&self, stream: Stream) -> Result<StreamId> {
        let (driver, mut capture, mut id) = (self.card.driver, 0, 0);
        // SAFETY: a query about a stream, whose handle is trusted.
        unsafe { (driver.get_capture_status)(stream.0, &mut capture) }.during("use the stream")?;
        // A captured signal would not run now, and Vulkan would wait for it for ever.
        require!(capture == 0, "work that is shared with Vulkan cannot be part of a CUDA graph");
        // SAFETY: as above.
        unsafe { (driver.get_stream_id)(stream.0, &mut id) }.during("use the stream")?;
        Ok(StreamId(id))
    }

    /// Has `queue` put work on `stream`, after all that earlier calls have put on any stream.
    /// `owner` lives until that work is done.
    pub fn in_order(
        &self,
        (stream, id): (Stream, StreamId),
        owner: Option<Owner>,
        queue: impl FnOnce(&Driver) -> Result<()>,
    ) -> Result<()> {
        let driver = self.card.driver;
        let mut order = self.card.order.lock();
        if order.stream != Some(id)
            && let Some(&(latest, _)) = order.pending.back()
        {
            // SAFETY: the event is this context's.
            unsafe { (driver.wait_for_event)(stream.0, latest, 0) }.during("order two streams")?;
        }
        let event = self.spare_event(&mut order)?;
        // Work that fails half-way has still queued its first half, so the event is always recorded.
        let queued = queue(driver);
        // SAFETY: the event is this context's.
        let recorded = unsafe { (driver.record_event)(event, stream.0) }.during("record an event");
        order.stream = Some(id);
        order.pending.push_back((event, owner));
        queued.and(recorded)
    }

    /// Drops the owners whose work is done.
    pub fn retire(&self) {
        // SAFETY: the event is this context's.
        let is_done = |event| unsafe { (self.card.driver.query_event)(event) } != Status::NOT_READY;
        let mut owners = Vec::new();
        let mut order = self.card.order.lock();
        while let Some((event, owner)) = order.pending.pop_front_if(|(event, _)| is_done(*event)) {
            order.spare_events.push(event);
            owners.extend(owner);
        }
        drop(order);
        drop(owners);
    }

    /// Makes `stream` wait for all that is queued in the context, on streams that may be gone by now.
    pub fn wait_for_context(&self, stream: Stream) -> Result<()> {
        let driver = self.card.driver;
        if let Some(record_context) = driver.record_context {
            let mut order = self.card.order.lock();
            let event = self.spare_event(&mut order)?;
            // A wait keeps what the event held when it was queued, so the event is spare at once.
            order.spare_events.push(event);
            // SAFETY: the event is this context's, and the lock keeps it from other threads.
            unsafe {
                if record_context(self.card.context, event) == Status::SUCCESS {
                    return (driver.wait_for_event)(stream.0, event, 0).during("order its streams");
                }
            }
        }
        // SAFETY: the context is current.
        unsafe { (driver.synchronize_context)() }.during("finish its work")
    }

    fn spare_event(&self, order: &mut Order) -> Result<Handle> {
        if let Some(event) = order.spare_events.pop() {
            return Ok(event);
        }
        let mut event = 0;
        // SAFETY: the context is current.
        unsafe { (self.card.driver.create_event)(&mut event, EVENT_DISABLE_TIMING) }
            .during("create an event")?;
        Ok(event)
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this pops the context that `enter` pushed on this thread.
        let _ = unsafe { (self.card.driver.pop_context)(&mut 0) };
    }
}
