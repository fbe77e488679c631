//! How a window for the GPU layer opens.

use pyrolith_gpu::PresentOptions;

/// How one of the [`GpuWindows`](crate::GpuWindows) opens. A title will do in its place.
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

    /// Its first size, in pixels.
    #[must_use]
    pub fn size(self, size: [u32; 2]) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Its present mode, colour space and so on.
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
