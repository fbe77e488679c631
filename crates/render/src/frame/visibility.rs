//! The visibility buffer, as the passes that follow rasterization see it.

use bytemuck::Zeroable;
use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Bindings, BufferHandle};

use super::ViewBatch;
use crate::shaders::{self, VisibleSet};

/// What each pixel of a batch of views shows.
#[derive(Clone, Copy)]
pub(crate) struct VisibilityBuffer {
    pub views: ViewBatch,
    /// The clusters that the ids refer to.
    pub visible: VisibleClusters,
    /// The depth and the id of the nearest opaque surface.
    pub pixels: BufferHandle,
    /// The surfaces in front of it, if the scene has blended or transmissive ones.
    pub layers: Option<Layers>,
    /// The surface that splats make in front of it, once they are blended.
    pub splats: Option<BufferHandle>,
}

impl VisibilityBuffer {
    /// The result is all zero if there are no layers.
    pub fn read_layers(&self, pass: &mut Bindings) -> shaders::Layers {
        self.layers.map_or(Zeroable::zeroed(), |layers| layers.read(pass))
    }

    /// The result is null if there are no splats.
    pub fn read_splats(&self, pass: &mut Bindings) -> BufferAddress {
        self.splats.map(|splats| pass.read(splats)).unwrap_or_default()
    }
}

/// The clusters that have passed culling, and their chunks of triangles to rasterize.
#[derive(Clone, Copy)]
pub(crate) struct VisibleClusters {
    pub clusters: BufferHandle,
    pub chunks: BufferHandle,
    pub capacity: u32,
    pub chunk_capacity: u32,
}

impl VisibleClusters {
    pub fn read(&self, pass: &mut Bindings) -> VisibleSet {
        VisibleSet {
            clusters: pass.read(self.clusters),
            chunks: pass.read(self.chunks),
            cluster_capacity: self.capacity,
            chunk_capacity: self.chunk_capacity,
        }
    }

    pub fn write(&self, pass: &mut Bindings) -> VisibleSet {
        pass.write(self.clusters);
        pass.write(self.chunks);
        self.read(pass)
    }
}

/// A linked list of fragments for each pixel.
#[derive(Clone, Copy)]
pub(crate) struct Layers {
    pub heads: BufferHandle,
    pub fragments: BufferHandle,
    pub capacity: u32,
}

impl Layers {
    pub fn read(&self, pass: &mut Bindings) -> shaders::Layers {
        let (heads, fragments) = (pass.read(self.heads), pass.read(self.fragments));
        shaders::Layers { heads, fragments, capacity: self.capacity, padding: 0 }
    }

    pub fn write(&self, pass: &mut Bindings) -> shaders::Layers {
        let (heads, fragments) = (pass.write(self.heads), pass.write(self.fragments));
        shaders::Layers { heads, fragments, capacity: self.capacity, padding: 0 }
    }
}
