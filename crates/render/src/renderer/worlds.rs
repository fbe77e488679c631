//! The renderer's pictures of many worlds.

use pyrolith_gpu::cuda::Stream;
use pyrolith_scene::Scene;

use super::Renderer;
use crate::output::worlds::WorldsRequest;
use crate::{Channel, CudaViews, Result, Settings, WorldCameras, WorldViews, Worlds};

impl Renderer {
    /// Renders each camera of each world, and waits for the pictures. `worlds` are copies of `scene`.
    ///
    /// A view equals a [capture](Self::capture) of the scene, posed and varied as that world is. Any
    /// metering is done from the first views, and again only once the lights or the environment are edited.
    pub fn render_worlds(
        &mut self,
        scene: &Scene,
        worlds: &Worlds,
        cameras: &WorldCameras,
        settings: &Settings,
        size: [u32; 2],
        channels: &[Channel],
    ) -> Result<WorldViews> {
        let request = WorldsRequest { scene, worlds, cameras, settings, size, channels };
        self.worlds.render_to_host(&mut self.scheduler, &mut self.readbacks, request)
    }

    /// As [`render_worlds`](Self::render_worlds), into memory that CUDA can read. The work follows what
    /// is queued on `stream`, and the host does not wait for it, unless the scene has blended or glass
    /// surfaces: only the host can make more room for those.
    #[expect(clippy::too_many_arguments, reason = "it mirrors `render_worlds`")]
    pub fn render_worlds_to_cuda(
        &mut self,
        scene: &Scene,
        worlds: &Worlds,
        cameras: &WorldCameras,
        settings: &Settings,
        size: [u32; 2],
        channels: &[Channel],
        stream: Stream,
    ) -> Result<CudaViews> {
        let request = WorldsRequest { scene, worlds, cameras, settings, size, channels };
        self.worlds.render_to_cuda(&mut self.scheduler, &mut self.readbacks, request, stream)
    }
}
