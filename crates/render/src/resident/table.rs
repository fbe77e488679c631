//! An array on the CPU with a copy on the GPU, to which only changed rows are sent.

use bytemuck::Pod;
use pyrolith_gpu::{Buffer, Device, Memory, Result};
use pyrolith_graph::{BufferHandle, Graph};
use rayon::prelude::*;

use super::ImmediateContext;

/// Changed rows this close together are sent in one copy, with the rows between them.
const MAX_GAP: usize = 16;

pub(crate) struct Table<T> {
    name: &'static str,
    rows: Vec<T>,
    free: Vec<u32>,
    /// The GPU has this many rows, of which some have changed since.
    sent: usize,
    changed: Vec<usize>,
    buffer: Buffer,
}

impl<T: Pod> Table<T> {
    pub fn new(device: &Device, name: &'static str) -> Result<Self> {
        let buffer = Buffer::new(device, name, size_of::<T>() as u64, Memory::Device)?;
        Ok(Self { name, rows: Vec::new(), free: Vec::new(), sent: 0, changed: Vec::new(), buffer })
    }

    pub fn rows(&self) -> &[T] {
        &self.rows
    }

    pub fn import(&self, graph: &mut Graph) -> BufferHandle {
        graph.import_buffer(self.name, &self.buffer)
    }

    /// The memory that it takes on the GPU.
    pub fn bytes(&self) -> u64 {
        self.buffer.size()
    }

    /// How many of the first rows are on the GPU, at their slots.
    pub fn sent(&self) -> usize {
        self.sent
    }

    pub fn insert(&mut self, row: T) -> u32 {
        let Some(slot) = self.free.pop() else { return self.push(row) };
        self.set(slot, row);
        slot
    }

    fn push(&mut self, row: T) -> u32 {
        self.rows.push(row);
        self.rows.len() as u32 - 1
    }

    pub fn set(&mut self, slot: u32, row: T) {
        self.rows[slot as usize] = row;
        if (slot as usize) < self.sent {
            self.changed.push(slot as usize);
        }
    }

    pub fn extend(&mut self, rows: impl IndexedParallelIterator<Item = T>)
    where
        T: Send,
    {
        self.rows.par_extend(rows);
    }

    /// The rows, for changes that the caller applies on the GPU itself.
    pub fn rows_mut_untracked(&mut self) -> &mut [T] {
        &mut self.rows
    }

    /// Frees a slot, leaving `vacant` in it.
    pub fn remove(&mut self, slot: u32, vacant: T) {
        self.set(slot, vacant);
        self.free.push(slot);
    }

    pub fn replace_all(&mut self, rows: Vec<T>) {
        self.clear();
        self.rows = rows;
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.free.clear();
        self.resend();
    }

    /// Makes the next upload send every row.
    pub fn resend(&mut self) {
        self.changed.clear();
        self.sent = 0;
    }

    pub fn upload(&mut self, immediate: &mut ImmediateContext) -> Result<()> {
        let ImmediateContext { device, uploader, .. } = immediate;
        let size = size_of_val(&self.rows[..]) as u64;
        if size > self.buffer.size() {
            self.buffer = Buffer::new(device, self.name, size + size / 4, Memory::Device)?;
            self.resend();
        }
        self.changed.sort_unstable();
        let runs = self
            .changed
            .chunk_by(|a, b| b - a <= MAX_GAP)
            .map(|run| run[0]..run[run.len() - 1] + 1);
        for run in runs.chain(std::iter::once(self.sent..self.rows.len())) {
            let offset = (run.start * size_of::<T>()) as u64;
            uploader.write_buffer(&self.buffer, offset, bytemuck::cast_slice(&self.rows[run]))?;
        }
        self.changed.clear();
        self.sent = self.rows.len();
        Ok(())
    }
}
