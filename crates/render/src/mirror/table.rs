//! An array on the CPU with a copy on the GPU, to which only changed rows are sent.

use bytemuck::Pod;
use pyrolith_gpu::{Buffer, Device, Memory, Result, Uploader};

/// Changed rows this close together are sent in one copy, with the rows between them.
const MAX_GAP: usize = 16;

pub(crate) struct Table<T> {
    name: &'static str,
    rows: Vec<T>,
    free: Vec<u32>,
    changed: Vec<usize>,
    buffer: Buffer,
}

impl<T: Pod> Table<T> {
    pub fn new(device: &Device, name: &'static str) -> Result<Self> {
        let buffer = Buffer::new(device, name, size_of::<T>() as u64, Memory::Device)?;
        Ok(Self { name, rows: Vec::new(), free: Vec::new(), changed: Vec::new(), buffer })
    }

    pub fn rows(&self) -> &[T] {
        &self.rows
    }

    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    pub fn insert(&mut self, row: T) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.rows.push(row);
            self.rows.len() as u32 - 1
        });
        self.set(slot, row);
        slot
    }

    pub fn set(&mut self, slot: u32, row: T) {
        self.rows[slot as usize] = row;
        self.changed.push(slot as usize);
    }

    /// Frees a slot, leaving `vacant` in it.
    pub fn remove(&mut self, slot: u32, vacant: T) {
        self.set(slot, vacant);
        self.free.push(slot);
    }

    pub fn replace_all(&mut self, rows: Vec<T>) {
        self.changed = (0..rows.len()).collect();
        self.free.clear();
        self.rows = rows;
    }

    pub fn upload(&mut self, device: &Device, uploader: &mut Uploader) -> Result<()> {
        let size = size_of_val(&self.rows[..]) as u64;
        if size > self.buffer.size() {
            self.buffer = Buffer::new(device, self.name, size + size / 4, Memory::Device)?;
            self.changed = (0..self.rows.len()).collect();
        }
        self.changed.sort_unstable();
        for run in self.changed.chunk_by(|a, b| b - a <= MAX_GAP) {
            let bytes = bytemuck::cast_slice(&self.rows[run[0]..=run[run.len() - 1]]);
            uploader.write_buffer(&self.buffer, (run[0] * size_of::<T>()) as u64, bytes)?;
        }
        self.changed.clear();
        Ok(())
    }
}
