//! The renderer's stills.

use pyrolith_assets::{HdrImage, Image};
use pyrolith_scene::{Camera, Scene};

use super::Renderer;
use crate::output::capture;
use crate::{Capture, Captures, Channel, Request, Result, Settings, Shot};

impl Renderer {
    /// Renders a picture of `size` pixels, and waits for it. Nothing is ever missing from it.
    pub fn render(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<Image> {
        self.capture(scene, camera, settings, &Request::new(size, [Channel::Color]))?.color()
    }

    /// As [`render`](Self::render), but gives premultiplied linear light: exposed, not tone-mapped,
    /// and with no text, lines, outlines or grid.
    pub fn render_linear(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<HdrImage> {
        self.capture(scene, camera, settings, &Request::new(size, [Channel::Linear]))?.linear()
    }

    /// As [`render`](Self::render), with any of the channels.
    pub fn capture(
        &mut self,
        scene: &Scene,
        shot: impl Into<Shot>,
        settings: &Settings,
        request: &Request,
    ) -> Result<Capture> {
        self.capture_all(scene, &[shot.into()], settings, request)?
            .next()
            .expect("each shot has a capture")
    }

    /// A capture for each shot, in order. The shots are drawn in batches, and the GPU works ahead of the
    /// iterator. A capture may be sent to another thread. It holds the memory of its whole batch, so it
    /// should be read and dropped soon.
    pub fn capture_all<'a>(
        &'a mut self,
        scene: &'a Scene,
        shots: &'a [Shot],
        settings: &'a Settings,
        request: &'a Request<'a>,
    ) -> Result<Captures<'a>> {
        capture::capture_all(
            &mut self.scheduler,
            &mut self.readbacks,
            scene,
            shots,
            settings,
            request,
        )
    }

    /// The one exposure that the [metering](Settings::metering) of `settings` chooses for all `shots`,
    /// in pictures of `size`. `None` if that is off, or no lit surface is in view.
    pub fn meter(
        &mut self,
        scene: &Scene,
        shots: &[Shot],
        settings: &Settings,
        size: [u32; 2],
    ) -> Result<Option<f32>> {
        capture::meter(&mut self.scheduler, &mut self.readbacks, scene, shots, settings, size)
    }
}
