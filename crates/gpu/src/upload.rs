//! Moves data to device memory through a staging ring.

use std::collections::{HashMap, VecDeque};

use crate::error::require;
use crate::ring::Ring;
use crate::{
    Access, Buffer, BufferAddress, CommandList, Device, Image, Layout, Memory, Queue, Result,
    Submission, Transition,
};

const RING_BYTES: u64 = 16 << 20;
/// Large uploads go in pieces, so that the CPU fills one while the GPU copies another.
const PIECE_BYTES: u64 = RING_BYTES / 4;

/// Writes to buffers and images that the CPU cannot map.
///
/// On the graphics queue, a write happens after all work submitted before it, and before all work
/// submitted after the next [`flush`](Self::flush). Other queues must wait for what that returns.
pub struct Uploader {
    device: Device,
    queue: Queue,
    /// The images that the graphics queue must acquire from the transfer queue and finish.
    handed_over: Vec<(Image, Finish)>,
    /// The ring keeps writes apart from pending copies, so slices of this buffer are untracked.
    staging: Buffer,
    ring: Ring,
    batch: Option<CommandList>,
    /// Where this batch last stopped writing each buffer. A write at a higher offset needs no
    /// barrier.
    written: HashMap<BufferAddress, u64>,
    in_flight: VecDeque<(Submission, u64)>,
    last_flush: Submission,
}

/// Takes an image from [`Layout::CopyDestination`] to its shader layout, on the graphics queue.
type Finish = fn(&mut CommandList, &Image) -> Result<()>;

impl Uploader {
    /// Makes an uploader, with its own staging ring.
    pub fn new(device: &Device) -> Result<Self> {
        Self::for_bytes(device, RING_BYTES)
    }

    /// Makes an uploader whose ring is only as large as a single upload of `bytes` needs.
    pub(crate) fn for_bytes(device: &Device, bytes: u64) -> Result<Self> {
        let capacity = (2 * bytes).next_multiple_of(256).min(RING_BYTES);
        Ok(Self {
            device: device.clone(),
            queue: Queue::Graphics,
            handed_over: Vec::new(),
            staging: Buffer::new(device, "staging ring", capacity, Memory::Upload)?,
            ring: Ring::new(capacity),
            batch: None,
            written: HashMap::new(),
            in_flight: VecDeque::new(),
            last_flush: Submission::default(),
        })
    }

    /// An uploader for a thread that fills new resources while frames are drawn. Where there is a
    /// transfer queue it uses that: writes then do not wait for earlier work, and flushing blocks.
    pub fn in_background(device: &Device) -> Result<Self> {
        let queue = if device.has_dedicated_queue(Queue::Transfer) {
            Queue::Transfer
        } else {
            Queue::Graphics
        };
        Ok(Self { queue, ..Self::new(device)? })
    }

    /// Writes `bytes` at `offset`.
    pub fn write_buffer(&mut self, buffer: &Buffer, mut offset: u64, bytes: &[u8]) -> Result<()> {
        buffer.check_range(offset, bytes.len() as u64)?;
        for piece in bytes.chunks(PIECE_BYTES as usize) {
            let (source, size) = (self.stage(piece)?, piece.len() as u64);
            let previous_end = self.written.insert(buffer.address(), offset + size);
            let commands = open_batch(&mut self.batch, &self.device, self.queue)?;
            if previous_end.is_some_and(|end| offset < end) {
                commands.barrier(Access::COPY_WRITE, Access::COPY_WRITE, &[])?;
            }
            let staged = self.staging.slice(source..source + size).untracked();
            commands.copy_buffer(staged, buffer.slice(offset..offset + size))?;
            offset += size;
        }
        Ok(())
    }

    /// Replaces the first level with tightly packed `texels`, layer after layer, filters the other levels from it,
    /// and leaves the image in its [shader layout](crate::ImageDesc::shader_layout).
    pub fn write_image(&mut self, image: &Image, texels: &[u8]) -> Result<()> {
        self.write_first_levels(image, &[texels])?;
        self.finish(image, CommandList::generate_mips)
    }

    /// Replaces every level, and leaves the image in its shader layout.
    pub fn write_levels(&mut self, image: &Image, levels: &[impl AsRef<[u8]>]) -> Result<()> {
        let (given, desc) = (levels.len(), image.desc());
        require!(
            given == desc.levels as usize,
            "an image of {} levels was given {given}",
            desc.levels
        );
        self.write_first_levels(image, levels)?;
        self.finish(image, |commands, image| {
            let usable =
                Transition::new(image, Layout::CopyDestination, image.desc().shader_layout());
            commands.barrier(Access::COPY_WRITE, Access::ANY, &[usable])
        })
    }

    fn finish(&mut self, image: &Image, finish: Finish) -> Result<()> {
        if self.queue == Queue::Graphics {
            return finish(open_batch(&mut self.batch, &self.device, self.queue)?, image);
        }
        self.handed_over.push((image.clone(), finish));
        Ok(())
    }

    fn write_first_levels(&mut self, image: &Image, levels: &[impl AsRef<[u8]>]) -> Result<()> {
        let (desc, side) = (*image.desc(), image.desc().format.block_side());
        let writable = Transition::new(image, Layout::Undefined, Layout::CopyDestination);
        open_batch(&mut self.batch, &self.device, self.queue)?.barrier(
            Access::ANY,
            Access::COPY_WRITE,
            &[writable],
        )?;
        for (level, texels) in (0..).zip(levels.iter().map(AsRef::as_ref)) {
            let [width, height, depth] = desc.level_extent(level);
            let (size, given) = (desc.packed_bytes([width, height, depth]), texels.len() as u64);
            require!(given == size, "an image of {size} bytes was given {given}");
            let rows_in_piece = (PIECE_BYTES / desc.packed_bytes([width, side, 1])) as u32 * side;
            for (z, plane) in (0..).zip(texels.chunks(texels.len() / depth as usize)) {
                let pieces = plane.chunks(desc.packed_bytes([width, rows_in_piece, 1]) as usize);
                for (y, piece) in (0..).step_by(rows_in_piece as usize).zip(pieces) {
                    let (source, rows) = (self.stage(piece)?, rows_in_piece.min(height - y));
                    let region = image.level(level).part([0, y, z], [width, rows, 1]);
                    open_batch(&mut self.batch, &self.device, self.queue)?
                        .copy_buffer_to_image(self.staging.slice(source..).untracked(), region)?;
                }
            }
        }
        Ok(())
    }

    /// Submits the writes made so far, and returns the submission that ends them.
    pub fn flush(&mut self) -> Result<Submission> {
        let Some(mut commands) = self.batch.take() else { return Ok(self.last_flush) };
        let images = std::mem::take(&mut self.handed_over);
        let layout = Layout::CopyDestination;
        let transitions: Vec<_> = (images.iter())
            .map(|(image, _)| {
                Transition::new(image, layout, layout).between(self.queue, Queue::Graphics)
            })
            .collect();
        commands.barrier(Access::COPY_WRITE, Access::ANY, &transitions)?;
        let copied = commands.submit()?;
        self.in_flight.push_back((copied, self.ring.mark()));
        self.written.clear();
        self.last_flush = copied;
        if self.queue != Queue::Graphics {
            // This thread waits, so that the frames on the graphics queue need not.
            self.device.wait(copied)?;
            let mut commands = CommandList::new(&self.device)?;
            commands.wait_for(copied)?;
            commands.barrier(Access::ANY, Access::ANY, &transitions)?;
            for (image, finish) in &images {
                finish(&mut commands, image)?;
            }
            self.last_flush = commands.submit()?;
        }
        Ok(self.last_flush)
    }

    /// Copies `bytes` into the ring, waiting for the GPU if it is full.
    fn stage(&mut self, bytes: &[u8]) -> Result<u64> {
        loop {
            if let Some(offset) = self.ring.allocate(bytes.len() as u64) {
                self.staging.write(offset, bytes)?;
                self.device.count_upload(bytes.len() as u64);
                return Ok(offset);
            }
            self.flush()?;
            match self.in_flight.pop_front() {
                Some((submission, mark)) => {
                    self.device.wait(submission)?;
                    self.ring.release_until(mark);
                }
                // Nothing is in flight, so the ring holds only data for commands that failed to
                // record.
                None => self.ring.release_until(self.ring.mark()),
            }
        }
    }
}

impl std::fmt::Debug for Uploader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Uploader")
            .field("device", &self.device)
            .field("queue", &self.queue)
            .finish_non_exhaustive()
    }
}

fn open_batch<'a>(
    batch: &'a mut Option<CommandList>,
    device: &Device,
    queue: Queue,
) -> Result<&'a mut CommandList> {
    let commands = match batch.take() {
        Some(commands) => commands,
        None => {
            let mut commands = CommandList::on(device, queue)?;
            commands.barrier(Access::ANY, Access::COPY_WRITE, &[])?;
            commands
        }
    };
    Ok(batch.insert(commands))
}
