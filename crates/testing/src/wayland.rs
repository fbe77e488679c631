//! A Wayland compositor of the test's own: Weston, with no display.

use std::process::{Command, Stdio};

use pyrolith_assets::Image;

use crate::x11::{Process, wait_for};

const SOCKET: &str = "wayland-test";
pub const SCREEN: [u32; 2] = [1400, 800];
const CONFIG: &str = "[shell]\npanel-position=none\nbackground-color=0xffff00ff\nstartup-animation=none\n\
                      [input-method]\npath=\n";
/// The colours of the desktop, and of the frame that winit draws around a window with and without
/// the focus.
const SURROUNDINGS: [[u8; 4]; 3] = [[255, 0, 255, 255], [58, 58, 58, 255], [36, 36, 36, 255]];

#[derive(Debug)]
pub struct Compositor {
    _process: Process,
    folder: tempfile::TempDir,
}

impl Compositor {
    pub fn start() -> Self {
        let (folder, [width, height]) = (tempfile::tempdir().unwrap(), SCREEN);
        let config = folder.path().join("weston.ini");
        std::fs::write(&config, CONFIG).unwrap();
        let mut weston = Command::new("weston");
        weston.args(["--backend=headless-backend.so", "--use-pixman", "--idle-time=0"]);
        // Only with --debug may a client take screenshots.
        weston.args([
            "--debug",
            &format!("--socket={SOCKET}"),
            &format!("--config={}", config.display()),
        ]);
        weston.args([format!("--width={width}"), format!("--height={height}")]);
        weston.env("XDG_RUNTIME_DIR", folder.path()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut process = Process(weston.spawn().expect("Weston must be installed"));
        wait_for("Weston's socket", || {
            assert_eq!(process.0.try_wait().unwrap(), None, "Weston did not start");
            folder.path().join(SOCKET).exists().then_some(())
        });
        Self { _process: process, folder }
    }

    /// Makes this the only display that `command` has. Where the usual driver lacks Wayland, `./dev`
    /// names another in the environment.
    pub fn serve<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let variable = |name| std::env::var(name).unwrap_or_default();
        if let Some(driver) = std::env::var_os("PYROLITH_TEST_WAYLAND_DRIVER") {
            let folders = ["LD_LIBRARY_PATH", "PYROLITH_TEST_WAYLAND_LIBRARIES"].map(variable);
            command.env("VK_DRIVER_FILES", driver).env("LD_LIBRARY_PATH", folders.join(":"));
        }
        command.env("XDG_RUNTIME_DIR", self.folder.path()).env("WAYLAND_DISPLAY", SOCKET);
        command.env_remove("DISPLAY").env_remove("WAYLAND_SOCKET")
    }

    /// A screenshot of the one window, which has `size` pixels and may be anywhere on the desktop.
    pub fn window(&self, size: [u32; 2]) -> Option<Image> {
        let screen = self.screenshot();
        let last = screen.pixels().iter().rposition(|pixel| !SURROUNDINGS.contains(pixel))? as u32;
        let left = (last % SCREEN[0] + 1).checked_sub(size[0])?;
        let top = (last / SCREEN[0] + 1).checked_sub(size[1])?;
        Some(Image::from_fn(size, |x, y| screen.pixel(left + x, top + y)))
    }

    fn screenshot(&self) -> Image {
        let (folder, mut command) =
            (tempfile::tempdir().unwrap(), Command::new("weston-screenshooter"));
        self.serve(&mut command).current_dir(&folder).env("XDG_PICTURES_DIR", folder.path());
        assert!(command.status().unwrap().success());
        Image::load(folder.path().read_dir().unwrap().next().unwrap().unwrap().path()).unwrap()
    }
}
