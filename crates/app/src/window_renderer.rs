//! A window's swapchain, renderer and viewport. They are made again if the device or the surface is
//! lost.

use std::sync::Arc;

use pyrolith_gpu::{AdapterKind, ColorSpace, Device, HdrMetadata, Swapchain};
use pyrolith_render::{Renderer, Result, Viewport};
use winit::window::Window;

use crate::app::Options;

/// The bytes that one frame may upload. PCIe 3 copies this much in about a millisecond.
const UPLOAD_BUDGET: u64 = 16 << 20;

pub(crate) struct WindowRenderer {
    pub swapchain: Swapchain,
    pub renderer: Renderer,
    pub viewport: Viewport,
}

impl WindowRenderer {
    pub fn new(window: &Arc<Window>, options: &Options) -> Result<Self> {
        let (device, mut swapchain) = Device::with_window(&options.device, window.clone())?;
        swapchain.configure(&options.present)?;
        let wants_metadata =
            swapchain.color_space() == ColorSpace::Hdr10 && swapchain.hdr_metadata().is_none();
        if wants_metadata && swapchain.support()?.takes_hdr_metadata {
            let metadata = HdrMetadata::with_peak(options.hdr.peak_nits());
            swapchain.configure(&options.present.hdr_metadata(metadata))?;
        }
        let mut viewport = Viewport::new([1, 1]);
        viewport.set_hdr((swapchain.color_space() != ColorSpace::Srgb).then_some(options.hdr));
        let mut renderer = Renderer::new(&device)?;
        if let Some(watcher) = &options.watcher {
            renderer.watch_shaders(watcher);
        }
        // In software a frame costs far more than an upload, so a budget would only delay the
        // uploads.
        renderer.set_upload_budget(
            (device.adapter().kind != AdapterKind::Software).then_some(UPLOAD_BUDGET),
        );
        Ok(Self { swapchain, renderer, viewport })
    }
}
