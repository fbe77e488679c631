//! The resources that one frame hands on to the next, each under a key.

use pyrolith_gpu::{Buffer, Image, ImageDesc, ImageUsage, Layout, Memory};
use pyrolith_graph::{BufferHandle, ImageHandle};
use smallvec::SmallVec;

use super::FrameContext;
use crate::Result;

/// What a viewport or a call for captures keeps between its frames. A frame works on a clone, which
/// takes the original's place only once the frame is submitted.
#[derive(Clone, Default)]
pub(crate) struct History(SmallVec<[Entry; 8]>);

#[derive(Clone)]
struct Entry {
    key: &'static str,
    resource: Resource,
    is_used: bool,
}

#[derive(Clone)]
enum Resource {
    /// A buffer, with the version of its contents.
    Buffer(Buffer, u64),
    Image(Image),
    /// The image that the last frame wrote, and the one that the next will overwrite.
    ImagePair([Image; 2]),
    BufferPair([Buffer; 2]),
}

impl History {
    pub fn buffer(&self, key: &str) -> Option<&Buffer> {
        match self.get(key)? {
            Resource::Buffer(buffer, _) => Some(buffer),
            _ => None,
        }
    }

    pub fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|entry| entry.key != key);
    }

    /// Frees what no frame has asked for since the last call.
    pub fn drop_unused(&mut self) {
        self.0.retain(|entry| std::mem::take(&mut entry.is_used));
    }

    fn get(&self, key: &str) -> Option<&Resource> {
        self.0.iter().find(|entry| entry.key == key).map(|entry| &entry.resource)
    }

    fn set(&mut self, key: &'static str, resource: Resource) {
        self.remove(key);
        self.0.push(Entry { key, resource, is_used: true });
    }
}

impl FrameContext<'_> {
    /// A buffer of at least `bytes` that outlives the frame. Also returns whether an earlier frame has
    /// left this `version` of its contents in it. If not, the caller must write them.
    pub fn history_buffer(
        &mut self,
        key: &'static str,
        bytes: u64,
        version: u64,
    ) -> Result<(BufferHandle, bool)> {
        let (buffer, is_valid) = match self.history.get(key) {
            Some(Resource::Buffer(buffer, held)) if buffer.size() >= bytes => {
                (buffer.clone(), *held == version)
            }
            _ => (Buffer::new(self.device, key, bytes, Memory::Device)?, false),
        };
        let handle = self.graph.import_buffer(key, &buffer);
        self.history.set(key, Resource::Buffer(buffer, version));
        Ok((handle, is_valid))
    }

    /// A new image that the frame writes, and that later frames find as a [`kept_image`](Self::kept_image).
    pub fn new_history_image(&mut self, key: &'static str, desc: ImageDesc) -> Result<ImageHandle> {
        let image = self.new_image(key, desc)?;
        let handle = self.graph.import_image(key, &image, Layout::Undefined, Layout::General);
        self.history.set(key, Resource::Image(image));
        Ok(handle)
    }

    /// The image that an earlier frame wrote under `key`, if any did.
    pub fn kept_image(&mut self, key: &'static str) -> Option<ImageHandle> {
        let Resource::Image(image) = self.history.get(key)?.clone() else { return None };
        let handle = self.graph.import_image(key, &image, Layout::General, Layout::General);
        self.history.set(key, Resource::Image(image));
        Some(handle)
    }

    /// Returns the image that the last frame wrote, which is undefined at first, and one to write.
    pub fn history_image_pair(
        &mut self,
        key: &'static str,
        desc: ImageDesc,
    ) -> Result<[ImageHandle; 2]> {
        let ([previous, current], layout) = match self.history.get(key) {
            Some(Resource::ImagePair(pair)) if *pair[0].desc() == with_history_usage(desc) => {
                (pair.clone(), Layout::General)
            }
            _ => ([self.new_image(key, desc)?, self.new_image(key, desc)?], Layout::Undefined),
        };
        let handles = [
            self.graph.import_image(key, &previous, layout, Layout::General),
            self.graph.import_image(key, &current, Layout::Undefined, Layout::General),
        ];
        self.history.set(key, Resource::ImagePair([current, previous]));
        Ok(handles)
    }

    /// Returns the buffer of at least `bytes` that the last frame wrote, which is undefined at first, and one to write.
    pub fn history_buffer_pair(
        &mut self,
        key: &'static str,
        bytes: u64,
    ) -> Result<[BufferHandle; 2]> {
        let new = || Buffer::new(self.device, key, bytes, Memory::Device);
        let [previous, current] = match self.history.get(key) {
            Some(Resource::BufferPair(pair)) if pair[0].size() >= bytes => pair.clone(),
            _ => [new()?, new()?],
        };
        let handles = [&previous, &current].map(|buffer| self.graph.import_buffer(key, buffer));
        self.history.set(key, Resource::BufferPair([current, previous]));
        Ok(handles)
    }

    fn new_image(&self, name: &str, desc: ImageDesc) -> Result<Image> {
        Ok(Image::new(self.device, name, with_history_usage(desc))?)
    }
}

fn with_history_usage(desc: ImageDesc) -> ImageDesc {
    desc.with_usage(ImageUsage::SAMPLED | ImageUsage::STORAGE)
}
