//! The monitors, and the modes that they can be driven in.

use std::cmp::Reverse;
use std::fmt;

use winit::monitor::{MonitorHandle, VideoModeHandle};

use crate::{Error, window_system};

/// A monitor, as the window system described it when it was listed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Monitor {
    /// The monitor's name, which may be that of its connector.
    pub name: String,
    /// The monitor's top left corner on the desktop, in pixels.
    pub position: [i32; 2],
    /// The monitor's current size in pixels.
    pub size: [u32; 2],
    /// The monitor's current refresh rate, if it is known.
    pub refresh_hz: Option<f32>,
    /// How many pixels a point takes on the monitor.
    pub scale: f32,
    /// The monitor's modes, from the largest and fastest down.
    pub modes: Vec<DisplayMode>,
}

/// A size and a refresh rate of one [`Monitor`].
#[derive(Clone, Debug, PartialEq)]
pub struct DisplayMode(pub(crate) VideoModeHandle);

impl Monitor {
    /// The monitors, before any window has opened. Afterwards, ask
    /// [`Context::monitors`](crate::Context::monitors) or [`GpuFrame::monitors`](crate::GpuFrame::monitors).
    pub fn all() -> Result<Vec<Self>, Error> {
        let mut event_loop = window_system::connect()?;
        let monitors =
            window_system::once(&mut event_loop, |active| Self::list(active.available_monitors()));
        window_system::keep_for_later(event_loop);
        monitors
    }

    pub(crate) fn list(handles: impl Iterator<Item = MonitorHandle>) -> Vec<Self> {
        handles.map(Self::new).collect()
    }

    fn new(handle: MonitorHandle) -> Self {
        let mut modes = Vec::from_iter(handle.video_modes());
        let rank = |mode: &VideoModeHandle| {
            Reverse((mode.size().width, mode.size().height, mode.refresh_rate_millihertz()))
        };
        modes.sort_by_key(|mode| (rank(mode), Reverse(mode.bit_depth())));
        modes.dedup_by_key(|mode| rank(mode));
        Self {
            name: handle.name().unwrap_or_default(),
            position: handle.position().into(),
            size: handle.size().into(),
            refresh_hz: handle.refresh_rate_millihertz().and_then(hertz),
            scale: handle.scale_factor() as f32,
            modes: modes.into_iter().map(DisplayMode).collect(),
        }
    }
}

impl DisplayMode {
    /// The mode's size in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.0.size().into()
    }

    /// The mode's refresh rate, if it is known.
    pub fn refresh_hz(&self) -> Option<f32> {
        hertz(self.0.refresh_rate_millihertz())
    }
}

impl fmt::Display for DisplayMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.size();
        write!(f, "{width}x{height}")?;
        if let Some(rate) = self.refresh_hz() {
            write!(f, " at {rate:.2} Hz")?;
        }
        Ok(())
    }
}

/// Converts a refresh rate. Virtual displays report 0, which means unknown.
fn hertz(millihertz: u32) -> Option<f32> {
    (millihertz > 0).then(|| millihertz as f32 / 1000.0)
}
