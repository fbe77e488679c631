//! A stable radix sort of each view's list, from the lowest digit up. No workgroup waits for another,
//! since Vulkan does not promise that both run.

use pyrolith_graph::{Bindings, BufferHandle, Dispatch, Graph};

use crate::shaders::{
    self, CountDigits, RADIX, RADIX_BITS, SORT_PARTITION, ScanDigits, ScatterDigits,
};

/// The lists of a batch are cut into about this many blocks in all, each for one workgroup.
const MAX_BLOCKS: u32 = 2048;

/// For each view, a list of keys with the indices of their splats. Only the GPU knows its length.
#[derive(Clone, Copy)]
pub(super) struct KeyLists {
    pairs: BufferHandle,
    lengths: BufferHandle,
    pub capacity: u32,
    pub view_count: u32,
}

impl KeyLists {
    pub fn new(graph: &mut Graph, capacity: u32, view_count: u32) -> Self {
        let pair_count = u64::from(capacity) * u64::from(view_count);
        let pairs = graph.buffer::<[u32; 2]>("splat keys", pair_count);
        let lengths = graph.buffer::<u32>("lengths of splat keys", view_count.into());
        Self { pairs, lengths, capacity, view_count }
    }

    pub fn read(self, pass: &mut Bindings) -> shaders::KeyLists {
        let (pairs, lengths) = (pass.read(self.pairs), pass.read(self.lengths));
        shaders::KeyLists { pairs, lengths, capacity: self.capacity, padding: 0 }
    }

    pub fn write(self, pass: &mut Bindings) -> shaders::KeyLists {
        let (pairs, lengths) = (pass.write(self.pairs), pass.write(self.lengths));
        shaders::KeyLists { pairs, lengths, capacity: self.capacity, padding: 0 }
    }

    /// The blocks that each list is cut into.
    pub fn block_count(self) -> u32 {
        self.capacity.div_ceil(SORT_PARTITION).min(MAX_BLOCKS.div_ceil(self.view_count))
    }

    pub fn each_block(self) -> Dispatch {
        Dispatch::groups([self.block_count(), self.view_count, 1])
    }

    /// Sorts by the lowest `key_bits` of the keys.
    pub fn sorted(self, graph: &mut Graph, name: &'static str, key_bits: u32) -> Self {
        let shifts = (0..key_bits).step_by(RADIX_BITS as usize);
        shifts.fold(self, |keys, shift| keys.sorted_by_digit(graph, name, shift))
    }

    fn sorted_by_digit(self, graph: &mut Graph, name: &'static str, shift: u32) -> Self {
        let (block_count, rows) = (self.block_count(), self.view_count * RADIX);
        let histograms = graph.buffer::<u32>("histograms of digits", (rows * block_count).into());
        let totals = graph.buffer::<u32>("totals of digits", rows.into());
        let sorted = Self::new(graph, self.capacity, self.view_count);
        graph.compute_shader(name, self.each_block(), move |pass| CountDigits {
            keys: self.read(pass),
            histograms: pass.write(histograms),
            shift,
            padding: 0,
        });
        let each_digit = Dispatch::groups([RADIX, self.view_count, 1]);
        graph.compute_shader(name, each_digit, move |pass| ScanDigits {
            histograms: pass.write(histograms),
            totals: pass.write(totals),
            block_count,
            padding: 0,
        });
        graph.compute_shader(name, self.each_block(), move |pass| ScatterDigits {
            keys: self.read(pass),
            sorted: sorted.write(pass),
            histograms: pass.read(histograms),
            totals: pass.read(totals),
            shift,
            padding: 0,
        });
        sorted
    }
}
