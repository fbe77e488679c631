//! Turns handles into addresses and bindless indices, and records each access.

use bytemuck::Pod;
use pyrolith_gpu::{AccelerationStructure, Access, Buffer, BufferAddress, Image};

use crate::graph::Physical;
use crate::plan::{Use, Uses};
use crate::{BufferHandle, ImageHandle};

const PUSH_BYTES: usize = pyrolith_gpu::MAX_PUSH_CONSTANT_BYTES as usize;

/// A pass's only source of addresses and bindless indices. Asking for one declares the access.
pub struct Bindings<'a> {
    read: Access,
    write: Access,
    /// The memory behind each handle. The slice is empty while the pass is being declared.
    resources: &'a [Option<Physical>],
    pub(crate) structures: &'a [AccelerationStructure],
    pub(crate) uses: Uses,
    /// The push constants, and how many of their bytes the pass has given.
    pub(crate) pushed: ([u8; PUSH_BYTES], u32),
}

impl<'a> Bindings<'a> {
    pub(crate) const COMPUTE: [Access; 2] = [Access::COMPUTE_READ, Access::COMPUTE_WRITE];
    pub(crate) const GRAPHICS: [Access; 2] = [Access::GRAPHICS_READ, Access::GRAPHICS_WRITE];
    pub(crate) const RAYS: [Access; 2] = [Access::RAY_READ, Access::RAY_WRITE];

    pub(crate) fn new([read, write]: [Access; 2], resources: &'a [Option<Physical>]) -> Self {
        Self {
            read,
            write,
            resources,
            structures: &[],
            uses: Uses::new(),
            pushed: ([0; PUSH_BYTES], 0),
        }
    }

    /// Gives the shader `values` as its push constants.
    pub fn push<T: Pod>(&mut self, values: T) {
        const { assert!(size_of::<T>() <= PUSH_BYTES, "push constants are at most 128 bytes") };
        self.pushed.0[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&values));
        self.pushed.1 = size_of::<T>() as u32;
    }

    /// The address of a buffer that the shader reads.
    pub fn read(&mut self, buffer: BufferHandle) -> BufferAddress {
        self.address(buffer, self.read)
    }

    /// The address of a buffer that the shader writes, and may read too.
    pub fn write(&mut self, buffer: BufferHandle) -> BufferAddress {
        self.address(buffer, self.write)
    }

    /// As [`write`](Self::write), for passes whose order does not matter because they use atomics
    /// or write disjoint parts of the buffer. Such passes may overlap on the GPU.
    pub fn write_shared(&mut self, buffer: BufferHandle) -> BufferAddress {
        self.shared(buffer.0, |pass| pass.write(buffer))
    }

    /// As [`store`](Self::store), for passes that may overlap as with
    /// [`write_shared`](Self::write_shared).
    pub fn store_shared(&mut self, image: ImageHandle) -> u32 {
        self.shared(image.0, |pass| pass.store(image))
    }

    /// The index of an image that the shader samples or fetches from.
    pub fn sample(&mut self, image: ImageHandle) -> u32 {
        self.image(image, self.read).and_then(Image::sampled_index).unwrap_or(0)
    }

    /// The index of an image that the shader stores to.
    pub fn store(&mut self, image: ImageHandle) -> u32 {
        self.store_level(image, 0)
    }

    /// The index of a mip level that the shader stores to. A level past the last means the last.
    pub fn store_level(&mut self, image: ImageHandle, level: u32) -> u32 {
        let index = |image: &Image| image.storage_index(level.min(image.desc().levels - 1));
        self.image(image, self.write).and_then(index).unwrap_or(0)
    }

    fn shared<T>(&mut self, resource: usize, bind: impl FnOnce(&mut Self) -> T) -> T {
        let is_only_shared =
            self.uses.iter().all(|used| used.resource != resource || used.is_shared);
        let bound = bind(self);
        let own = self.uses.iter_mut().filter(|used| used.resource == resource);
        own.for_each(|used| used.is_shared = is_only_shared);
        bound
    }

    fn address(&mut self, buffer: BufferHandle, access: Access) -> BufferAddress {
        Use::add(&mut self.uses, buffer.0, access);
        match self.resources.get(buffer.0) {
            Some(Some(Physical::Buffer(buffer))) => Buffer::address(buffer),
            _ => BufferAddress::default(),
        }
    }

    fn image(&mut self, image: ImageHandle, access: Access) -> Option<&'a Image> {
        Use::add(&mut self.uses, image.0, access);
        match self.resources.get(image.0) {
            Some(Some(Physical::Image(image))) => Some(image),
            _ => None,
        }
    }
}
