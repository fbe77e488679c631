//! How a window for the GPU layer opens.

use pyrolith_gpu::PresentOptions;

/// How one of the [`GpuWindows`](crate::GpuWindows) opens. A title alone converts to these options.
#[derive(Clone, Debug)]
pub struct WindowOptions {
    pub(super) title: String,
    pub(super) size: Option<[u32; 2]>,
    pub(super) present: PresentOptions,
}

impl WindowOptions {
    /// A window of 1280×720 points that waits for the display.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), size: None, present: PresentOptions::default() }
    }

    /// Sets the window's first size, in pixels.
    #[must_use]
    pub fn size(self, size: [u32; 2]) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Sets the window's present mode, image count, frame latency and colour space.
    #[must_use]
    pub fn present(self, present: PresentOptions) -> Self {
        Self { present, ..self }
    }
}

impl From<&str> for WindowOptions {
    fn from(title: &str) -> Self {
        Self::new(title)
    }
}
