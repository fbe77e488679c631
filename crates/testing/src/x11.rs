//! An X server of the test's own, with the test as its user and its window manager.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pyrolith_assets::Image;
use x11rb::connection::Connection;
pub use x11rb::protocol::xproto::Window;
use x11rb::protocol::xproto::{self, ConnectionExt as _};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

/// This limit is far longer than any step takes, and only turns a hang into a failure.
const TIME_LIMIT: Duration = Duration::from_secs(90);

// X11's symbols for keys that have no character.
pub const CONTROL: char = '\u{FFE3}';
pub const DELETE: char = '\u{FFFF}';
pub const ENTER: char = '\u{FF0D}';
pub const ESCAPE: char = '\u{FF1B}';
pub const F2: char = '\u{FFBF}';
pub const F9: char = '\u{FFC6}';
pub const SHIFT: char = '\u{FFE1}';

/// A process that ends with the test, even if the test fails.
#[derive(Debug)]
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(start.elapsed() < TIME_LIMIT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[derive(Debug)]
pub struct Server {
    pub display: String,
    x: RustConnection,
    _process: Process,
}

impl Server {
    pub fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp"]);
        let started = xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut process = Process(started.expect("Xvfb must be installed"));
        let number =
            BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");
        Self { x: RustConnection::connect(Some(&display)).unwrap().0, display, _process: process }
    }

    /// The windows that are mapped.
    pub fn windows(&self) -> Vec<Window> {
        let mut windows = self.x.query_tree(self.root()).unwrap().reply().unwrap().children;
        windows.retain(|&window| {
            let attributes = self.x.get_window_attributes(window).unwrap().reply();
            attributes.is_ok_and(|attributes| attributes.map_state == xproto::MapState::VIEWABLE)
        });
        windows
    }

    /// Waits for a window to appear, and gives it the keyboard.
    pub fn window(&self) -> Window {
        self.focus(wait_for("a window", || self.windows().first().copied()))
    }

    pub fn window_called(&self, title: &str) -> Window {
        self.focus(wait_for(title, || self.windows().into_iter().find(|&w| self.title(w) == title)))
    }

    pub fn place(&self, window: Window, [x, y]: [i32; 2]) {
        let place = xproto::ConfigureWindowAux::new().x(x).y(y);
        self.x.configure_window(window, &place).unwrap().check().unwrap();
    }

    pub fn screenshot(&self, window: Window) -> Image {
        let area = self.x.get_geometry(window).unwrap().reply().unwrap();
        let request = self.x.get_image(
            xproto::ImageFormat::Z_PIXMAP,
            window,
            0,
            0,
            area.width,
            area.height,
            !0,
        );
        let pixels = request.unwrap().reply().unwrap().data;
        let rgba = pixels.chunks(4).flat_map(|bgr| [bgr[2], bgr[1], bgr[0], 255]).collect();
        Image::from_rgba([area.width.into(), area.height.into()], rgba).unwrap()
    }

    pub fn resize(&self, window: Window, [width, height]: [u32; 2]) {
        let size = xproto::ConfigureWindowAux::new().width(width).height(height);
        self.x.configure_window(window, &size).unwrap().check().unwrap();
    }

    /// A window manager minimises a window by unmapping it.
    pub fn minimise(&self, window: Window) {
        self.x.unmap_window(window).unwrap().check().unwrap();
    }

    pub fn restore(&self, window: Window) {
        self.x.map_window(window).unwrap().check().unwrap();
    }

    /// Presses the window's close button.
    pub fn close(&self, window: Window) {
        let atom =
            |name: &str| self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let data = [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0];
        let message = xproto::ClientMessageEvent::new(32, window, atom("WM_PROTOCOLS"), data);
        self.x
            .send_event(false, window, xproto::EventMask::NO_EVENT, message)
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn title(&self, window: Window) -> String {
        let request = self.x.get_property(
            false,
            window,
            xproto::AtomEnum::WM_NAME,
            xproto::AtomEnum::ANY,
            0,
            256,
        );
        String::from_utf8_lossy(&request.unwrap().reply().unwrap().value).into()
    }

    pub fn drag(&self, button: u8, from: [i16; 2], by: [i16; 2]) {
        self.input(xproto::MOTION_NOTIFY_EVENT, 0, from);
        self.input(xproto::BUTTON_PRESS_EVENT, button, [0, 0]);
        self.input(xproto::MOTION_NOTIFY_EVENT, 0, [from[0] + by[0], from[1] + by[1]]);
        self.input(xproto::BUTTON_RELEASE_EVENT, button, [0, 0]);
    }

    pub fn move_pointer(&self, to: [i16; 2]) {
        self.input(xproto::MOTION_NOTIFY_EVENT, 0, to);
    }

    pub fn click(&self, at: [i16; 2]) {
        self.drag(1, at, [0, 0]);
    }

    /// Presses or releases `key`, which is a character that needs no Shift or one of this module's
    /// constants.
    pub fn key(&self, key: char, is_down: bool) {
        let first = self.x.setup().min_keycode;
        let map = self
            .x
            .get_keyboard_mapping(first, self.x.setup().max_keycode - first)
            .unwrap()
            .reply()
            .unwrap();
        let place = map
            .keysyms
            .chunks(map.keysyms_per_keycode.into())
            .position(|symbols| symbols[0] == u32::from(key));
        let kind = if is_down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT };
        self.input(kind, first + place.unwrap() as u8, [0, 0]);
    }

    /// Presses keys together.
    pub fn press(&self, keys: &[char]) {
        for &key in keys {
            self.key(key, true);
        }
        for &key in keys.iter().rev() {
            self.key(key, false);
        }
    }

    /// Types a line, and Enter.
    pub fn enter(&self, text: &str) {
        for key in text.chars().chain([ENTER]) {
            self.press(&[key]);
        }
    }

    fn focus(&self, window: Window) -> Window {
        let focus = self.x.set_input_focus(xproto::InputFocus::PARENT, window, x11rb::CURRENT_TIME);
        focus.unwrap().check().unwrap();
        window
    }

    fn input(&self, kind: u8, detail: u8, [x, y]: [i16; 2]) {
        self.x.xtest_fake_input(kind, detail, 0, self.root(), x, y, 0).unwrap().check().unwrap();
    }

    fn root(&self) -> Window {
        self.x.setup().roots[0].root
    }
}
