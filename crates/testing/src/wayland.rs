//! A Wayland compositor of the test's own: Weston, with no display.

use std::process::{Command, Stdio};

use pyrolith_assets::Image;

use crate::x11::{Process, wait_for};

const SOCKET: &str = "wayland-test";

pub struct Compositor {
    _process: Process,
    folder: tempfile::TempDir,
}

impl Compositor {
    /// Its shell makes every window fill the screen of `width` by `height` pixels.
    pub fn start([width, height]: [u32; 2]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut weston = Command::new("weston");
        // Only with --debug may a client take screenshots.
        weston.args(["--backend=headless-backend.so", "--shell=kiosk-shell.so", "--use-pixman"]);
        weston.args(["--no-config", "--debug", "--idle-time=0", &format!("--socket={SOCKET}")]);
        weston.args([format!("--width={width}"), format!("--height={height}")]);
        weston.env("XDG_RUNTIME_DIR", folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut process = Process(weston.spawn().expect("Weston must be installed"));
        wait_for("Weston's socket", || {
            assert_eq!(process.0.try_wait().unwrap(), None, "Weston did not start");
            folder.path().join(SOCKET).exists().then_some(())
        });
        Self { _process: process, folder }
    }

    /// Makes this the only display that `command` has.
    pub fn serve<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("XDG_RUNTIME_DIR", self.folder.path()).env("WAYLAND_DISPLAY", SOCKET);
        command.env_remove("DISPLAY").env_remove("WAYLAND_SOCKET")
    }

    pub fn screenshot(&self) -> Image {
        let (folder, mut command) =
            (tempfile::tempdir().unwrap(), Command::new("weston-screenshooter"));
        self.serve(&mut command).current_dir(&folder).env("XDG_PICTURES_DIR", folder.path());
        assert!(command.status().unwrap().success());
        Image::load(folder.path().read_dir().unwrap().next().unwrap().unwrap().path()).unwrap()
    }
}
