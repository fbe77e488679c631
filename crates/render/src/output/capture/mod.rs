//! Complete pictures of many samples and of any size, with their ground truth.

mod batch;
mod metering;
mod path_steps;
mod plan;
mod queue;
mod readback;
mod request;
pub(crate) mod tiles;

use pyrolith_assets::{HdrImage, Image};
use pyrolith_scene::{Camera, Scene};

pub use self::metering::apply_exposure;
pub use self::queue::Captures;
pub use self::readback::Capture;
pub(crate) use self::readback::ReadbackPool;
pub use self::request::{Request, Shot};
use crate::{Channel, Renderer, Result, Settings};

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

    /// A capture for each shot, in order. Many share a submission, and the GPU works ahead of the
    /// iterator. A capture may be sent to another thread, and should be dropped soon, for its memory
    /// to be used again.
    pub fn capture_all<'a>(
        &'a mut self,
        scene: &'a Scene,
        shots: &'a [Shot],
        settings: &'a Settings,
        request: &'a Request<'a>,
    ) -> Result<Captures<'a>> {
        Captures::new(self, scene, shots, settings, request)
    }
}
