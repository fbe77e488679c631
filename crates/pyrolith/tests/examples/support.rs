//! Runs an example in a folder of its own. `cargo test` builds the examples, unless it is told of targets.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use pyrolith::Image;
use pyrolith_testing::wayland::Compositor;
use pyrolith_testing::x11::{Process, Server, wait_for};

pub const ROBOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/robot.gltf");

pub struct Example {
    command: Command,
    folder: tempfile::TempDir,
    process: Option<Process>,
}

impl Example {
    pub fn new(name: &str) -> Self {
        let (test, folder) = (std::env::current_exe().unwrap(), tempfile::tempdir().unwrap());
        let mut command =
            Command::new(test.ancestors().nth(2).unwrap().join("examples").join(name));
        let log = File::create(folder.path().join("log")).unwrap();
        command.current_dir(&folder).stdout(log.try_clone().unwrap()).stderr(log);
        // An example has no logger, so the layer itself must speak.
        command
            .env("VK_LOADER_LAYERS_ENABLE", "*validation")
            .env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "1");
        command.env("VK_KHRONOS_VALIDATION_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG");
        Self { command, folder, process: None }
    }

    pub fn with_argument(mut self, argument: impl AsRef<std::ffi::OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn start_on(mut self, server: &Server) -> Self {
        self.command
            .env("DISPLAY", &server.display)
            .env_remove("WAYLAND_DISPLAY")
            .env("WINIT_X11_SCALE_FACTOR", "1");
        self.process = Some(Process(self.command.spawn().unwrap()));
        self
    }

    pub fn start_under(mut self, compositor: &Compositor) -> Self {
        self.process = Some(Process(compositor.serve(&mut self.command).spawn().unwrap()));
        self
    }

    /// Runs it to its end, which must be a clean one.
    pub fn finish(mut self) -> Self {
        let mut process =
            self.process.take().unwrap_or_else(|| Process(self.command.spawn().unwrap()));
        let status = wait_for("the example to exit", || process.0.try_wait().unwrap());
        assert!(status.success() && !self.log().contains("Validation Error"), "{}", self.log());
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }
}

pub fn share(image: &Image, holds: impl Fn([u8; 4]) -> bool) -> f64 {
    image.pixels().iter().filter(|&&pixel| holds(pixel)).count() as f64
        / image.pixels().len() as f64
}

pub fn is_red([r, g, b, _]: [u8; 4]) -> bool {
    r > 120 && g < r / 2 && b < r / 2
}
