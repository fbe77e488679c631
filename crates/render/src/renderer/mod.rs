//! The renderer: the public face of all that lies below.

mod real_time;
mod shaders;
mod stills;
mod worlds;

use pyrolith_gpu::{Device, DeviceOptions, Feature};

use crate::Result;
use crate::output::capture::ReadbackPool;
use crate::output::worlds::WorldsOutput;
use crate::pipeline::FrameScheduler;
use crate::resident::paints::PaintCache;

/// Draws scenes. It keeps those that it has drawn on the GPU, within its
/// [memory budget](Self::set_memory_budget), and follows their changes.
pub struct Renderer {
    scheduler: FrameScheduler,
    readbacks: ReadbackPool,
    worlds: WorldsOutput,
    paints: PaintCache,
    upload_budget: Option<u64>,
    has_shader_folder: bool,
}

impl Renderer {
    /// A renderer on the best adapter, with no window.
    pub fn headless() -> Result<Self> {
        Self::new(&Device::new(&DeviceOptions::default())?)
    }

    /// As [`headless`](Self::headless), with the driver's ray-tracing pipelines if the adapter has them, for
    /// a program's own passes. It starts more slowly, and the renderer's own rays do not need it.
    pub fn headless_with_rays() -> Result<Self> {
        Self::new(&Device::new(&DeviceOptions::default().prefer_feature(Feature::RayPipelines))?)
    }

    /// A renderer on `device`.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            scheduler: FrameScheduler::new(device)?,
            readbacks: ReadbackPool::default(),
            worlds: WorldsOutput::new(device),
            paints: PaintCache::default(),
            upload_budget: None,
            has_shader_folder: false,
        })
    }

    /// The device that it draws with.
    pub fn device(&self) -> &Device {
        self.scheduler.device()
    }

    /// Limits the GPU memory that scenes and their assets keep between frames. Beyond it, what was
    /// drawn least recently is freed, and uploaded again when it is next drawn. The scene that is being
    /// drawn always stays, even if it is larger.
    ///
    /// With `None`, as at first, it is three quarters of what the device reports for this process.
    pub fn set_memory_budget(&mut self, bytes: Option<u64>) {
        let FrameScheduler { worlds, assets, .. } = &mut self.scheduler;
        worlds.budget.chosen = bytes;
        worlds.evict(worlds.budget.bytes(), assets);
    }

    /// The [memory budget](Self::set_memory_budget) that is in force, in bytes.
    pub fn memory_budget(&self) -> u64 {
        self.scheduler.worlds.budget.bytes()
    }

    /// The GPU memory that scenes and their assets take now, which is what the budget limits.
    pub fn resident_bytes(&self) -> u64 {
        self.scheduler.worlds.resident_bytes(&self.scheduler.assets)
    }

    /// How many dispatches, draws and copies its frames have had in all.
    pub fn submitted_passes(&self) -> u64 {
        self.scheduler.in_flight.submitted_passes
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer")
            .field("device", self.device())
            .field("resident_bytes", &self.resident_bytes())
            .field("memory_budget", &self.memory_budget())
            .finish_non_exhaustive()
    }
}
