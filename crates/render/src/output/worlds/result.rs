//! The pictures of many worlds.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use pyrolith_gpu::cuda::SharedBuffer;

use crate::output::capture::Readback;
use crate::{Capture, Channel, Error, Result};

/// The channels of all views of many worlds, which the host can read. The views count through each
/// world's cameras in turn.
pub struct WorldViews {
    pub(super) size: [u32; 2],
    pub(super) exposure: f32,
    /// The views of each batch, in order, with what it read back.
    pub(super) batches: Vec<(Range<usize>, Arc<Readback>)>,
}

impl WorldViews {
    /// The number of worlds, times the cameras in each.
    pub fn view_count(&self) -> usize {
        self.batches.last().map_or(0, |(views, _)| views.end)
    }

    /// The stops that all views were exposed by.
    pub fn exposure(&self) -> f32 {
        self.exposure
    }

    /// One view by itself, if there is one of that number.
    pub fn view(&self, view: usize) -> Option<Capture> {
        let batch = self.batches.partition_point(|(views, _)| views.end <= view);
        let (views, readback) = self.batches.get(batch)?;
        Some(Capture::of_view(self.size, self.exposure, readback.clone(), view - views.start))
    }

    /// A channel, as `[world, camera, row, column]`, in values or in whole pixels.
    pub fn read<T: Pod>(&self, channel: Channel) -> Result<Vec<T>> {
        let bytes = channel.bytes(self.size) * self.view_count();
        let mut values = bytemuck::zeroed_vec(bytes / size_of::<T>().max(1));
        self.read_into(channel, 0, &mut values)?;
        Ok(values)
    }

    /// Fills `values` with whole views of a channel, from `first_view` on.
    pub fn read_into<T: Pod>(
        &self,
        channel: Channel,
        first_view: usize,
        values: &mut [T],
    ) -> Result<()> {
        let (view_bytes, bytes) =
            (channel.bytes(self.size), bytemuck::cast_slice_mut::<_, u8>(values));
        if !bytes.len().is_multiple_of(view_bytes) {
            return Err(Error::NotCaptured(channel));
        }
        for (view, plane) in (first_view..).zip(bytes.chunks_exact_mut(view_bytes)) {
            self.view(view).ok_or(Error::NotCaptured(channel))?.read_into(channel, plane)?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for WorldViews {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WorldViews")
            .field("size", &self.size)
            .field("view_count", &self.view_count())
            .finish_non_exhaustive()
    }
}

/// The channels of all views of many worlds, in memory that CUDA can read.
#[derive(Debug)]
pub struct CudaViews {
    pub(super) exposure: f32,
    pub(super) planes: Vec<(Channel, SharedBuffer)>,
}

impl CudaViews {
    /// The stops that all views were exposed by.
    pub fn exposure(&self) -> f32 {
        self.exposure
    }

    /// A channel that was asked for, as `[world, camera, row, column, component]`. A stream must
    /// [wait](SharedBuffer::wait_on) for it before reading it.
    pub fn plane(&self, channel: Channel) -> Option<&SharedBuffer> {
        self.planes.iter().find(|plane| plane.0 == channel).map(|plane| &plane.1)
    }
}
