//! Uploads and GPU work that are submitted outside any frame.

use bytemuck::Pod;
use pyrolith_gpu::{Buffer, CommandList, Device, Image, Layout, Memory, Submission, Uploader};
use pyrolith_graph::{Executor, Graph, PassTimer};

use crate::Result;
use crate::shaders::shader_library;

/// The device, with the means to upload to it and to run a graph at once.
pub(crate) struct ImmediateContext {
    pub device: Device,
    pub uploader: Uploader,
    /// Frames have another executor, so that this work does not make their memory look idle.
    pub executor: Executor,
}

impl ImmediateContext {
    pub fn new(device: &Device) -> Result<Self> {
        let mut executor = Executor::new(device);
        executor.set_library(&shader_library());
        Ok(Self { device: device.clone(), uploader: Uploader::new(device)?, executor })
    }

    pub fn record(&mut self, mut graph: Graph) -> Result<CommandList> {
        let mut commands = CommandList::new(&self.device)?;
        self.executor.record(&mut graph, &mut commands, &mut PassTimer::default())?;
        Ok(commands)
    }

    pub fn run(&mut self, graph: Graph) -> Result<Submission> {
        Ok(self.record(graph)?.submit()?)
    }

    /// Waits for all work, since dropped resources give their memory back only after that.
    pub fn wait_for_freed_memory(&mut self) -> Result<()> {
        self.uploader.flush()?;
        Ok(self.device.wait_idle()?)
    }

    /// Makes a buffer that holds `values` after the next flush of the uploader.
    pub fn upload<T: Pod>(&mut self, name: &str, values: &[T]) -> Result<Buffer> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let buffer = Buffer::new(&self.device, name, bytes.len().max(4) as u64, Memory::Device)?;
        self.uploader.write_buffer(&buffer, 0, bytes)?;
        Ok(buffer)
    }

    /// Waits for the texels of an image that is in [`Layout::General`].
    pub fn read_image<T: Pod>(&mut self, image: &Image) -> Result<Vec<T>> {
        let length = image.desc().bytes();
        let bytes = Buffer::new(&self.device, "picture read-back", length, Memory::Readback)?;
        let mut graph = Graph::new();
        let source = graph.import_image("picture", image, Layout::General, Layout::General);
        graph.read_back_image(source, &bytes);
        let submission = self.run(graph)?;
        self.device.wait(submission)?;
        Ok(bytes.read(0, length as usize / size_of::<T>())?)
    }
}
