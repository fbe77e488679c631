//! Complete pictures of many samples.

use pyrolith_assets::Image;
use pyrolith_gpu::{Buffer, CommandList, Memory};
use pyrolith_scene::{Camera, Scene};

use crate::display::Sample;
use crate::shaders::View;
use crate::view::jitter;
use crate::{Renderer, Result, Settings, Viewport};

impl Renderer {
    /// Renders a picture of `size` pixels, and waits for it. Nothing is ever missing from it.
    pub fn render(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<Image> {
        self.finish()?;
        let mut viewport = Viewport::new(size);
        while !self.try_samples(scene, camera, settings, &mut viewport)? {
            tracing::debug!("a list on the GPU overflowed and has grown; rendering again");
        }
        self.read(&viewport)
    }

    /// Returns whether every sample was complete.
    fn try_samples(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        viewport: &mut Viewport,
    ) -> Result<bool> {
        let (size, count) = (viewport.size(), settings.samples.max(1));
        let mut sums = None;
        let mut is_complete = true;
        for index in 0..count {
            let earlier = self.submit(scene, settings, CommandList::submit, |frame, device| {
                let picture = viewport.import(device, &mut frame.graph)?;
                if count > 1 && sums.is_none() {
                    let bytes = u64::from(size[0] * size[1]) * size_of::<[f32; 4]>() as u64;
                    sums = Some(Buffer::new(device, "sums of samples", bytes, Memory::Device)?);
                }
                let sums =
                    sums.as_ref().map(|sums| frame.graph.import_buffer("sums of samples", sums));
                let view = View::new(camera, size, jitter(index, count))?;
                frame.draw(settings, view, Sample { index, count, sums }, picture)
            })?;
            is_complete = earlier.is_none_or(|report| report.is_complete);
            if !is_complete {
                break;
            }
        }
        Ok(self.finish()?.iter().all(|report| report.is_complete) && is_complete)
    }
}
