//! Two interchangeable rasterizers, each from visible clusters to a buffer of depths and ids.

mod compute;
mod hardware;

use std::mem::offset_of;

use pyrolith_gpu::{Adapter, Feature};
use pyrolith_graph::BufferHandle;

use crate::cull::Visible;
use crate::frame::Frame;
use crate::shaders::{ChunkList, LIST_MASKED, LIST_OPAQUE, Work};
use crate::{Error, Rasterizer, Result};

/// The longest side of a view, which keeps it well inside the compute rasterizer's guard band.
pub(crate) const MAX_VIEW_SIZE: u32 = 8192;

/// A rasterizer that the adapter can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Hardware,
    Compute,
}

impl Method {
    pub fn choose(wanted: Rasterizer, adapter: &Adapter) -> Result<Self> {
        match (wanted, adapter.supports(Feature::Int64Atomics)) {
            (Rasterizer::Hardware, _) | (Rasterizer::Auto, false) => Ok(Self::Hardware),
            (_, true) => Ok(Self::Compute),
            (Rasterizer::Compute, false) => Err(Error::NoComputeRasterizer(adapter.name.clone())),
        }
    }
}

/// Draws every view into its rectangle of a new visibility buffer of `size` pixels.
pub(crate) fn rasterize(frame: &mut Frame, visible: Visible, size: [u32; 2]) -> BufferHandle {
    let pixels = frame.graph.buffer::<u64>("visibility", u64::from(size[0] * size[1]));
    // Opaque triangles go first, so that the masks which they hide need no test.
    let lists = [LIST_OPAQUE, LIST_MASKED];
    let lists: Vec<_> = lists.into_iter().filter(|&list| frame.scene.uses_list(list)).collect();
    match frame.method {
        Method::Hardware if !lists.is_empty() => {
            hardware::draw(frame, visible, &lists, pixels, size)
        }
        _ => {
            frame.graph.clear(pixels);
            lists.iter().for_each(|&list| compute::draw(frame, visible, list, pixels, size));
        }
    }
    pixels
}

/// Where in [`Work`] a list's `field` is.
fn argument_offset(list: u32, field: usize) -> u64 {
    (offset_of!(Work, lists) + list as usize * size_of::<ChunkList>() + field) as u64
}
