//! An application's options.

use std::path::PathBuf;

use pyrolith_assets::Assets;
use pyrolith_gpu::{DeviceOptions, PresentMode, PresentOptions};
use pyrolith_render::Hdr;
use pyrolith_scene::{Camera, Document, Settings};
use pyrolith_shader::Watcher;

use crate::{Error, Game, event_loop, window_system};

/// A window that shows a scene, and runs a [`Game`] on it.
///
/// Changed asset files and shaders are reloaded. A lost device or surface is rebuilt from the scene.
#[derive(Debug)]
pub struct App {
    pub(crate) document: Document,
    pub(crate) assets: Assets,
    pub(crate) options: Options,
}

#[derive(Debug)]
pub(crate) struct Options {
    pub device: DeviceOptions,
    pub title: String,
    /// The window's first size, in pixels.
    pub size: Option<[u32; 2]>,
    pub present: PresentOptions,
    pub hdr: Hdr,
    pub fixed_rate: u32,
    pub is_on_demand: bool,
    pub frame_limit: Option<u32>,
    pub screenshot: Option<PathBuf>,
    /// The shader watcher, while the application runs and if shaders can be reloaded.
    pub watcher: Option<Watcher>,
}

impl App {
    /// An application that starts with a [`Scene`](pyrolith_scene::Scene) or a [`Document`].
    pub fn new(document: impl Into<Document>) -> Self {
        let options = Options {
            device: DeviceOptions::default(),
            title: "Pyrolith".into(),
            size: None,
            present: PresentOptions::default(),
            hdr: Hdr::default(),
            fixed_rate: 60,
            is_on_demand: false,
            frame_limit: None,
            screenshot: None,
            watcher: None,
        };
        Self { document: document.into(), assets: Assets::new(), options }
    }

    /// Sets the first camera. The default is the document's camera, or else one that frames the
    /// whole scene.
    #[must_use]
    pub fn camera(mut self, camera: Camera) -> Self {
        self.document.camera = Some(camera);
        self
    }

    /// How the scene is lit and shown.
    #[must_use]
    pub fn settings(mut self, settings: Settings) -> Self {
        self.document.settings = settings;
        self
    }

    /// The cache that the scene's assets came from, so that they are shared and reloaded.
    #[must_use]
    pub fn assets(self, assets: Assets) -> Self {
        Self { assets, ..self }
    }

    /// How the GPU is chosen and started.
    #[must_use]
    pub fn device_options(mut self, options: DeviceOptions) -> Self {
        self.options.device = options;
        self
    }

    /// The window's title.
    #[must_use]
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.options.title = title.into();
        self
    }

    /// The window's first size, in pixels. The default is 1280×720 points.
    #[must_use]
    pub fn size(mut self, size: [u32; 2]) -> Self {
        self.options.size = Some(size);
        self
    }

    /// Whether frames wait for the display, as they do by default.
    #[must_use]
    pub fn vsync(mut self, vsync: bool) -> Self {
        let mode = if vsync { PresentMode::Fifo } else { PresentMode::Immediate };
        self.options.present = self.options.present.mode(mode);
        self
    }

    /// The present mode, image count, frame latency and colour space. The window does not open if its
    /// surface lacks one, and goes back to the defaults if it loses one later.
    #[must_use]
    pub fn present(mut self, options: PresentOptions) -> Self {
        self.options.present = options;
        self
    }

    /// How bright the picture is in an HDR colour space. An HDR10 display is told the peak, unless
    /// the [options](Self::present) have metadata of their own.
    #[must_use]
    pub fn hdr(mut self, hdr: Hdr) -> Self {
        self.options.hdr = hdr;
        self
    }

    /// How often in a second [`Game::fixed_step`] runs. The default is 60.
    #[must_use]
    pub fn fixed_rate(mut self, steps_per_second: u32) -> Self {
        self.options.fixed_rate = steps_per_second;
        self
    }

    /// Runs frames only on input, while something changes, and on
    /// [request](crate::Context::request_frame), as a tool should.
    #[must_use]
    pub fn on_demand(mut self) -> Self {
        self.options.is_on_demand = true;
        self
    }

    /// Draws without pause, and closes this many frames after loading has ended.
    #[must_use]
    pub fn frame_limit(mut self, frames: u32) -> Self {
        self.options.frame_limit = Some(frames);
        self
    }

    /// Saves the window's last frame when it closes.
    #[must_use]
    pub fn screenshot(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.screenshot = Some(path.into());
        self
    }

    /// Fails at once if no display is named, or if a library that windows need is missing.
    pub fn check_display() -> Result<(), Error> {
        window_system::check()
    }

    /// Runs until the window closes. Window systems allow this once in a process, on its main thread.
    pub fn run(self, mut game: impl Game) -> Result<(), Error> {
        event_loop::run(self, &mut game)
    }
}
