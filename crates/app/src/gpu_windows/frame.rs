//! What a program is given to draw one frame of one window.

use pyrolith_gpu::{CommandList, Image};
use winit::window::Window;

use crate::{Input, Monitor, Time};

/// One frame of one of the [`GpuWindows`](crate::GpuWindows).
#[derive(Debug)]
pub struct GpuFrame<'a> {
    /// The frame's commands. They are submitted after the callback returns, and the image is then
    /// presented.
    pub commands: &'a mut CommandList,
    /// The window's image. It is in [`Layout::Attachment`](pyrolith_gpu::Layout::Attachment), and
    /// must be left so. Its first contents are undefined.
    pub image: &'a Image,
    /// The window's number, from 0 in the order in which the windows opened.
    pub window: usize,
    /// The keys and the mouse in this window.
    pub input: &'a Input,
    /// This window's clock.
    pub time: Time,
    pub(super) handle: &'a Window,
    pub(super) wants_exit: &'a mut bool,
}

impl GpuFrame<'_> {
    /// The image's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.image.desc().size
    }

    /// Changes the window's title.
    pub fn set_title(&self, title: &str) {
        self.handle.set_title(&title.replace(char::is_control, " "));
    }

    /// The monitors, with their modes.
    pub fn monitors(&self) -> Vec<Monitor> {
        Monitor::list(self.handle.available_monitors())
    }

    /// Closes all windows after this frame.
    pub fn exit(&mut self) {
        *self.wants_exit = true;
    }
}
