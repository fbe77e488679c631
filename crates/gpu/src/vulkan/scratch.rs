//! Mapped memory and descriptors that last for one command list.

use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::convert::During;
use crate::deletion_queue::Ticket;
use crate::{Buffer, BufferAddress, BufferSlice, MAX_PARAMETER_BYTES, Memory, Result};

const PAGE_BYTES: u64 = 128 << 10;
/// This alignment suits uniform buffers on every adapter, and so every other use too.
const ALIGNMENT: u64 = 256;
const SETS_IN_POOL: u32 = 32;

/// Values in a list's [scratch memory](crate::CommandList::scratch). A `&Scratch` converts to a
/// [`BufferSlice`]. No other list can use it.
#[derive(Clone, Debug)]
pub struct Scratch {
    buffer: Buffer,
    offset: u64,
    size: u64,
    list: Ticket,
}

impl Scratch {
    /// The device address of the values.
    pub fn address(&self) -> BufferAddress {
        self.buffer.address().offset(self.offset)
    }
}

impl<'a> From<&'a Scratch> for BufferSlice<'a> {
    fn from(Scratch { buffer, offset, size, list }: &'a Scratch) -> Self {
        // A page is written again only once its list has finished, so it needs no tracking.
        BufferSlice {
            buffer,
            offset: *offset,
            size: *size,
            scratch_of: Some(*list),
            is_tracked: false,
        }
    }
}

pub(super) struct ScratchMemory {
    context: Arc<Context>,
    pages: Vec<Buffer>,
    page: usize,
    offset: u64,
    /// The descriptor set for the current page, once one is needed.
    page_set: Option<vk::DescriptorSet>,
    pools: Vec<vk::DescriptorPool>,
    sets: Vec<vk::DescriptorSet>,
    used_sets: usize,
}

impl ScratchMemory {
    pub fn new(context: &Arc<Context>) -> Self {
        Self {
            context: Arc::clone(context),
            pages: Vec::new(),
            page: 0,
            offset: 0,
            page_set: None,
            pools: Vec::new(),
            sets: Vec::new(),
            used_sets: 0,
        }
    }

    /// Resets the memory once the list's work has finished. Pages that the list did not reach are
    /// freed.
    pub fn clear(&mut self) {
        self.pages.truncate(self.page + 1);
        self.page = 0;
        self.offset = 0;
        self.page_set = None;
        self.used_sets = 0;
    }

    pub fn store(&mut self, bytes: &[u8], list: Ticket) -> Result<Scratch> {
        let size = bytes.len() as u64;
        let offset = self.write(bytes, size)?;
        Ok(Scratch { buffer: self.pages[self.page].clone(), offset, size, list })
    }

    /// Stores a block of parameters, and returns the set and dynamic offset that reach it.
    pub fn store_parameters(&mut self, bytes: &[u8]) -> Result<(vk::DescriptorSet, u32)> {
        let range = MAX_PARAMETER_BYTES.into();
        let offset = self.write(bytes, range)?;
        let buffer = self.pages[self.page].0.raw;
        let set = match self.page_set {
            Some(set) => set,
            None => self.uniform_set(vk::DescriptorBufferInfo { buffer, offset: 0, range })?,
        };
        self.page_set = Some(set);
        Ok((set, offset as u32))
    }

    /// A set whose uniform block is `range_info`, which lies inside its buffer.
    pub fn uniform_set(
        &mut self,
        range_info: vk::DescriptorBufferInfo,
    ) -> Result<vk::DescriptorSet> {
        if self.used_sets == self.sets.len() {
            self.add_sets()?;
        }
        let set = self.sets[self.used_sets];
        self.used_sets += 1;
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC)
            .buffer_info(std::slice::from_ref(&range_info));
        // SAFETY: the work that last used the set has finished.
        unsafe { self.context.raw.update_descriptor_sets(&[write], &[]) };
        Ok(set)
    }

    /// Writes `bytes` at an offset that has `reserved` bytes of the page after it, and returns that
    /// offset.
    fn write(&mut self, bytes: &[u8], reserved: u64) -> Result<u64> {
        let fits = |page: Option<&Buffer>, offset| {
            page.is_some_and(|page| offset + reserved <= page.size())
        };
        if self.offset > 0 && !fits(self.pages.get(self.page), self.offset) {
            self.page += 1;
            self.offset = 0;
            self.page_set = None;
        }
        if !fits(self.pages.get(self.page), self.offset) {
            let size = reserved.next_power_of_two().max(PAGE_BYTES);
            let page = Buffer::in_context(&self.context, "scratch", size, Memory::Upload)?;
            self.pages.insert(self.page, page);
        }
        let offset = self.offset;
        self.pages[self.page].write(offset, bytes)?;
        self.offset = (offset + bytes.len() as u64).next_multiple_of(ALIGNMENT);
        Ok(offset)
    }

    fn add_sets(&mut self) -> Result<()> {
        let (vk, ty) = (&self.context.raw, vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC);
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: SETS_IN_POOL }];
        let info =
            vk::DescriptorPoolCreateInfo::default().max_sets(SETS_IN_POOL).pool_sizes(&sizes);
        // SAFETY: the description is complete.
        let pool =
            unsafe { vk.create_descriptor_pool(&info, None) }.during("create a descriptor pool")?;
        self.pools.push(pool);
        let layouts = [self.context.bindless.parameters_layout; SETS_IN_POOL as usize];
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        // SAFETY: the pool has room for exactly these sets.
        self.sets
            .extend(unsafe { vk.allocate_descriptor_sets(&info) }.during("allocate descriptors")?);
        Ok(())
    }
}

impl Drop for ScratchMemory {
    fn drop(&mut self) {
        for &pool in &self.pools {
            // SAFETY: deferred until no work uses its sets.
            self.context
                .defer(move |context| unsafe { context.raw.destroy_descriptor_pool(pool, None) });
        }
    }
}
