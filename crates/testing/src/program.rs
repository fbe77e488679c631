//! Runs a program in a folder of its own, under validation.

use std::ffi::OsStr;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;

use crate::wayland::Compositor;
use crate::x11::{Process, Server, wait_for};

#[derive(Debug)]
pub struct Program {
    command: Command,
    folder: tempfile::TempDir,
    process: Option<Process>,
}

impl Program {
    /// The example called `name`. `cargo test` builds the examples, unless it is given targets.
    pub fn example(name: &str) -> Self {
        let test = std::env::current_exe().unwrap();
        Self::new(test.ancestors().nth(2).unwrap().join("examples").join(name))
    }

    pub fn new(path: impl AsRef<OsStr>) -> Self {
        let (mut command, folder) = (Command::new(path), tempfile::tempdir().unwrap());
        let log = File::create(folder.path().join("log")).unwrap();
        command.current_dir(&folder).stdout(log.try_clone().unwrap()).stderr(log);
        // The program may have no logger, so the layer must print its own messages.
        command
            .env("VK_LOADER_LAYERS_ENABLE", "*validation")
            .env("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "1");
        command.env("VK_KHRONOS_VALIDATION_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG");
        Self { command, folder, process: None }
    }

    pub fn with_argument(mut self, argument: impl AsRef<OsStr>) -> Self {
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

    /// Runs the program to its end, and asserts that it succeeded with no validation error.
    pub fn finish(self) -> Self {
        self.finish_with(0)
    }

    pub fn finish_with(mut self, exit_code: i32) -> Self {
        let mut process =
            self.process.take().unwrap_or_else(|| Process(self.command.spawn().unwrap()));
        let status = wait_for("the program to exit", || process.0.try_wait().unwrap());
        assert!(
            status.code() == Some(exit_code) && !self.log().contains("Validation Error"),
            "{}",
            self.log()
        );
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }
}
