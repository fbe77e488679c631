//! Windows for programs that use the GPU layer alone.

mod events;
mod frame;
mod options;
mod window;

use pyrolith_gpu::{Device, DeviceOptions, Format, Swapchain};
use winit::event_loop::EventLoop;

use self::events::OpenWindows;
pub use self::frame::GpuFrame;
pub use self::options::WindowOptions;
use crate::{Error, Outcome, window_system};

/// One device and its windows, with a frame loop and no scene or renderer.
///
/// A process has one `GpuWindows`, on its main thread. A lost device ends [`run`](Self::run) with
/// its error, since only the program can make its resources again.
pub struct GpuWindows {
    /// This field is first, since windows must be dropped before their event loop.
    windows: OpenWindows,
    device: Device,
    format: Format,
    event_loop: EventLoop<()>,
}

impl GpuWindows {
    /// Opens the first window, on the best adapter for it.
    pub fn open(window: impl Into<WindowOptions>) -> Result<Self, Error> {
        Self::with_device_options(&DeviceOptions::default(), window)
    }

    /// As [`open`](Self::open), on an adapter that meets `options`.
    pub fn with_device_options(
        options: &DeviceOptions,
        window: impl Into<WindowOptions>,
    ) -> Result<Self, Error> {
        let (mut event_loop, mut windows) = (window_system::connect()?, Vec::new());
        let (device, format) =
            events::open(&mut event_loop, &mut windows, &window.into(), |window| {
                Device::with_window(options, window)
            })?;
        Ok(Self { format, windows, device, event_loop })
    }

    /// Opens another window, and returns its [number](GpuFrame::window).
    pub fn add(&mut self, window: impl Into<WindowOptions>) -> Result<usize, Error> {
        let Self { windows, device, event_loop, .. } = self;
        events::open(event_loop, windows, &window.into(), |window| {
            Ok((device.clone(), Swapchain::new(device, window)?))
        })?;
        Ok(windows.len() - 1)
    }

    /// The device that draws to all the windows.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The format of the first window's images. Other windows with the same colour space usually
    /// share it.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Has `draw` record each frame of each window, and shows it, until the last window closes.
    pub fn run(mut self, mut draw: impl FnMut(&mut GpuFrame) -> Outcome) -> Outcome {
        events::run(&mut self.event_loop, &mut self.windows, &mut draw)
    }
}

impl std::fmt::Debug for GpuWindows {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("GpuWindows")
            .field("device", &self.device)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}
