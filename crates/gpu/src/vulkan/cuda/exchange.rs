//! The round trip from a CUDA stream to the graphics queue and back.

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::buffer::CudaBuffer;
use super::card::{Card, Current};
use super::choice::ordinal_of;
use super::driver::Driver;
use super::exported::{ExportedBuffer, ExportedTimeline};
use super::pool::Pool;
use super::shared_buffer::{Output, SharedBuffer};
use super::stream::{Readers, Stream, StreamId};
use crate::error::require;
use crate::vulkan::context::out_of_memory;
use crate::{Buffer, CommandList, Device, Error, Queue, Result};

/// Shaders load this many bytes at a time.
const ALIGNMENT: u64 = 16;

/// A Vulkan device, joined to the CUDA device that is the same card.
///
/// Dropping it waits for all work in the card's primary context.
pub struct Interop {
    card: &'static Card,
    staging: Pool<Staging>,
    outputs: Pool<Output>,
    to_vulkan: ExportedTimeline,
    to_cuda: Arc<ExportedTimeline>,
    /// The number of the latest exchange, which is the value that it gives both timelines.
    exchanges: u64,
    device: Device,
}

/// The buffer that holds all inputs of an exchange.
struct Staging {
    memory: ExportedBuffer,
    /// The serial and the offset of each input that is there. One that stays is not copied again.
    contents: Mutex<Vec<(u64, u64)>>,
}

impl Interop {
    /// Joins `device` to CUDA, or fails with [`Error::NoCuda`].
    pub fn new(device: &Device) -> Result<Self> {
        let card = Card::get(ordinal_of(device)?)?;
        card.age();
        let current = card.enter()?;
        Ok(Self {
            card,
            staging: Pool::default(),
            outputs: Pool::default(),
            to_vulkan: ExportedTimeline::new(&device.context, &current, "CUDA to Vulkan")?,
            to_cuda: Arc::new(ExportedTimeline::new(&device.context, &current, "Vulkan to CUDA")?),
            exchanges: 0,
            device: device.clone(),
        })
    }

    /// The card's number in CUDA.
    pub fn ordinal(&self) -> u32 {
        self.card.ordinal
    }

    /// Hands `inputs`, and an output of each size in `output_bytes`, to the graphics queue. Lists that
    /// are submitted there from now on come after all that `stream` has been given so far.
    pub fn begin(
        &mut self,
        stream: Stream,
        inputs: &[&CudaBuffer],
        output_bytes: &[u64],
    ) -> Result<Exchange<'_>> {
        for input in inputs {
            let (theirs, ours) = (input.ordinal(), self.ordinal());
            require!(theirs == ours, "an input is on cuda:{theirs}, and the device is cuda:{ours}");
        }
        let current = self.card.enter()?;
        let id = current.identify(stream)?;
        current.retire();

        let (offsets, input_bytes) = pack(inputs.iter().map(|input| input.size()));
        let staging =
            (!inputs.is_empty()).then(|| self.staging(&current, input_bytes)).transpose()?;
        let outputs = (output_bytes.iter().map(|&bytes| self.output(&current, bytes)))
            .collect::<Result<Vec<_>>>()?;
        drop((self.staging.age(), self.outputs.age()));
        self.card.age();

        if !outputs.iter().all(|output| output.readers.lock().precede(id)) {
            current.wait_for_context(stream)?;
        }
        self.exchanges += 1;
        current.in_order((stream, id), None, |_| {
            if let Some(staging) = &staging {
                staging.fill(&current, stream, inputs, &offsets)?;
            }
            self.to_vulkan.signal(&current, stream, self.exchanges)
        })?;
        let mut exchange =
            Exchange { interop: self, stream, id, staging, offsets, outputs, is_open: false };
        exchange.hand_over(Side::Vulkan)?;
        exchange.is_open = true;
        Ok(exchange)
    }

    fn staging(&mut self, current: &Current, bytes: u64) -> Result<Arc<Staging>> {
        let bytes = bytes.next_power_of_two();
        if let Some(staging) = self.staging.reuse(bytes) {
            return Ok(staging);
        }
        let memory = self.allocate(current, "arrays from CUDA", bytes)?;
        Ok(self.staging.add(bytes, Staging { memory, contents: Mutex::default() }))
    }

    fn output(&mut self, current: &Current, bytes: u64) -> Result<Arc<Output>> {
        const NAME: &str = "output for CUDA";
        let bytes =
            bytes.checked_next_multiple_of(ALIGNMENT).ok_or_else(|| out_of_memory(NAME, bytes))?;
        if let Some(output) = self.outputs.reuse(bytes) {
            return Ok(output);
        }
        let memory = self.allocate(current, NAME, bytes)?;
        let to_cuda = Arc::clone(&self.to_cuda);
        Ok(self.outputs.add(bytes, Output { memory, readers: Mutex::default(), to_cuda }))
    }

    fn allocate(&mut self, current: &Current, name: &str, bytes: u64) -> Result<ExportedBuffer> {
        match ExportedBuffer::new(&self.device.context, current, name, bytes) {
            Err(Error::OutOfMemory(_)) => {
                self.trim();
                self.device.wait_idle()?;
                ExportedBuffer::new(&self.device.context, current, name, bytes)
            }
            result => result,
        }
    }

    /// Frees the pooled memory that nobody holds. If there is any, this waits for CUDA.
    pub fn trim(&mut self) {
        drop((self.staging.remove_free(), self.outputs.remove_free()));
        self.card.trim();
    }
}

impl Drop for Interop {
    fn drop(&mut self) {
        self.card.orphans.lock().append(&mut self.outputs);
        self.trim();
        if let Ok(current) = self.card.enter() {
            current.retire();
        }
    }
}

impl std::fmt::Debug for Interop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Interop(cuda:{})", self.ordinal())
    }
}

impl Staging {
    fn fill(
        &self,
        current: &Current,
        stream: Stream,
        inputs: &[&CudaBuffer],
        offsets: &[u64],
    ) -> Result<()> {
        let mut contents = self.contents.lock();
        let before = std::mem::take(&mut *contents);
        for (input, &offset) in inputs.iter().zip(offsets) {
            if input.size() > 0 && !before.contains(&(input.serial, offset)) {
                let (target, bytes) = (self.memory.pointer + offset, input.size() as usize);
                // SAFETY: the input fits at its offset, and both buffers are freed only when idle.
                unsafe { (current.card.driver.copy)(target, input.pointer(), bytes, stream.0) }
                    .during("copy an array")?;
            }
            contents.push((input.serial, offset));
        }
        Ok(())
    }
}

/// Lays out blocks of these sizes. Returns the offset of each, and the size of all.
fn pack(sizes: impl Iterator<Item = u64>) -> (Vec<u64>, u64) {
    let mut end = 0;
    let place = |size: u64| {
        let offset = end;
        end += size.max(1).next_multiple_of(ALIGNMENT);
        offset
    };
    (sizes.map(place).collect(), end)
}

/// The time during which the graphics queue owns some shared buffers. No other queue may use them.
///
/// Dropping it hands the buffers back, as [`finish`](Self::finish) does, and discards the outputs.
pub struct Exchange<'a> {
    interop: &'a mut Interop,
    stream: Stream,
    id: StreamId,
    staging: Option<Arc<Staging>>,
    offsets: Vec<u64>,
    outputs: Vec<Arc<Output>>,
    is_open: bool,
}

#[derive(Clone, Copy)]
enum Side {
    Vulkan,
    Cuda,
}

impl Exchange<'_> {
    /// The buffer that holds an input, and the input's offset there, which is a multiple of 16. It
    /// may be read up to the next such multiple past its end, and must not be written.
    ///
    /// # Panics
    /// If there is no input with this index.
    pub fn input(&self, index: usize) -> (&Buffer, u64) {
        let staging = self.staging.as_ref().expect("the exchange has no inputs");
        (&staging.memory.buffer, self.offsets[index])
    }

    /// An output, with undefined contents. Its size is rounded up to a multiple of 16.
    ///
    /// # Panics
    /// If there is no output with this index.
    pub fn output(&self, index: usize) -> &Buffer {
        &self.outputs[index].memory.buffer
    }

    /// Hands the buffers back, and returns the outputs. What the stream is given from now on comes
    /// after all lists that have been submitted to the graphics queue.
    pub fn finish(mut self) -> Result<Vec<SharedBuffer>> {
        self.close()?;
        let (written_at, stream) = (self.interop.exchanges, self.id);
        let share = |output: Arc<Output>| {
            *output.readers.lock() = Readers::One(stream);
            SharedBuffer { output, written_at, stream }
        };
        Ok(self.outputs.drain(..).map(share).collect())
    }

    fn close(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_open) {
            return Ok(());
        }
        // The stream waits only for a signal that has been submitted, so an error cannot hang it.
        self.hand_over(Side::Cuda)?;
        let Interop { card, to_cuda, exchanges, .. } = &*self.interop;
        let current = card.enter()?;
        let wait = |_: &Driver| to_cuda.wait(&current, self.stream, *exchanges);
        current.in_order((self.stream, self.id), None, wait)
    }

    /// Submits the transfer of the buffers' ownership to `side`, with its wait or its signal.
    fn hand_over(&self, side: Side) -> Result<()> {
        let Interop { device, to_vulkan, to_cuda, exchanges, .. } = &*self.interop;
        let (ours, theirs) =
            (device.context.queues.family(Queue::Graphics), vk::QUEUE_FAMILY_EXTERNAL);
        let (from, to, wait, signal) = match side {
            Side::Vulkan => (theirs, ours, Some((to_vulkan.raw, *exchanges)), None),
            Side::Cuda => (ours, theirs, None, Some((to_cuda.raw, *exchanges))),
        };
        let stages = vk::PipelineStageFlags2::ALL_COMMANDS;
        let accesses = vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE;
        let transfer = |memory: &ExportedBuffer| {
            vk::BufferMemoryBarrier2::default()
                .src_stage_mask(stages)
                .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
                .dst_stage_mask(stages)
                .dst_access_mask(accesses)
                .src_queue_family_index(from)
                .dst_queue_family_index(to)
                .buffer(memory.buffer.0.raw)
                .size(vk::WHOLE_SIZE)
        };
        let transfers: SmallVec<[_; 8]> = (self.staging.iter().map(|staging| &staging.memory))
            .chain(self.outputs.iter().map(|output| &output.memory))
            .map(transfer)
            .collect();
        // Validation cannot follow the timelines through CUDA, and needs this to see the order.
        let global = [vk::MemoryBarrier2::default()
            .src_stage_mask(stages)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(stages)
            .dst_access_mask(accesses)];
        let info = vk::DependencyInfo::default()
            .memory_barriers(&global)
            .buffer_memory_barriers(&transfers);
        let commands = CommandList::new(device)?;
        // SAFETY: the list is recording, and the buffers and timelines are this device's. CUDA has
        // been given the signal that is waited for, and each exchange signals a higher value.
        unsafe {
            commands.vk().cmd_pipeline_barrier2(commands.raw, &info);
            commands.submit_between(wait, signal)?;
        }
        Ok(())
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        // The error that ended the exchange early is the one to report.
        let _ = self.close();
    }
}

impl std::fmt::Debug for Exchange<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Exchange({} inputs, {} outputs)", self.offsets.len(), self.outputs.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inputs_are_aligned_and_have_room_past_their_ends() {
        assert_eq!(pack([28, 0, 16, 1].into_iter()), (vec![0, 32, 48, 64], 80));
    }
}
