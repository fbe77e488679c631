//! Keeps transient memory from one graph to the next.

use pyrolith_gpu::{Buffer, Device, Image, Memory};

use crate::Result;
use crate::graph::Physical;
use crate::plan::Shape;

/// A resource is freed after this many graphs in a row did not use it.
const IDLE_GRAPHS: u64 = 4;

#[derive(Default)]
pub(crate) struct TransientPool {
    /// Each resource, with the number of the last graph that took it.
    entries: Vec<(Physical, u64)>,
    graph: u64,
}

impl TransientPool {
    /// Makes every resource available again.
    pub fn begin_graph(&mut self) {
        self.graph += 1;
        self.entries.retain(|&(_, used)| self.graph - used <= IDLE_GRAPHS);
    }

    pub fn take(&mut self, device: &Device, name: &str, shape: Shape) -> Result<Physical> {
        let waste = |physical: &Physical| match (physical, shape) {
            (Physical::Buffer(buffer), Shape::Buffer(size)) => {
                buffer.size().checked_sub(size).filter(|&waste| waste <= size)
            }
            (Physical::Image(image), Shape::Image(desc)) => (*image.desc() == desc).then_some(0),
            _ => None,
        };
        let free = self.entries.iter_mut().filter(|(_, used)| *used < self.graph);
        let fitting = free.filter_map(|entry| Some((waste(&entry.0)?, entry)));
        if let Some((_, (physical, used))) = fitting.min_by_key(|&(waste, _)| waste) {
            *used = self.graph;
            return Ok(physical.clone());
        }
        let physical = match shape {
            Shape::Buffer(size) => {
                Physical::Buffer(Buffer::new(device, name, size, Memory::Device)?)
            }
            Shape::Image(desc) => Physical::Image(Image::new(device, name, desc)?),
        };
        self.entries.push((physical.clone(), self.graph));
        Ok(physical)
    }
}
