//! Where one camera's real-time frames go.

use glam::Vec2;
use pyrolith_gpu::{Device, Format, Image, ImageDesc, ImageUsage, Layout};
use pyrolith_graph::ImageHandle;
use pyrolith_scene::Camera;

use crate::display::{Sample, display};
use crate::frame::Frame;
use crate::raster::MAX_VIEW_SIZE;
use crate::shaders::CameraView;
use crate::shadows::ShadowPlan;
use crate::temporal::History;
use crate::view::Crop;
use crate::{Error, Result};

/// The latest picture of one camera, and whatever else carries over between its frames.
pub struct Viewport {
    size: [u32; 2],
    picture: Option<Image>,
    history: Option<History>,
}

impl Viewport {
    /// A viewport of `size` pixels. It takes no memory until it is drawn to.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, picture: None, history: None }
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Changes its size, which drops its picture.
    pub fn resize(&mut self, size: [u32; 2]) {
        if size != self.size {
            *self = Self::new(size);
        }
    }

    /// Whether anti-aliasing has converged, so that drawing the same again would add nothing.
    pub fn is_settled(&self) -> bool {
        self.picture.is_some() && self.history.as_ref().is_none_or(History::is_settled)
    }

    pub(crate) fn picture(&self) -> Result<&Image> {
        self.picture.as_ref().ok_or(Error::NothingDrawn)
    }

    /// Adds one frame's passes. Returns the picture, and the viewport as it is once they have run.
    pub(crate) fn draw(&self, frame: &mut Frame, camera: &Camera) -> Result<(ImageHandle, Self)> {
        let size = self.size;
        let picture = match &self.picture {
            Some(picture) => picture.clone(),
            None => new_picture(frame.device, size, Format::Rgba8Unorm)?,
        };
        let mut history = match &self.history {
            _ if frame.settings.samples <= 1 => None,
            Some(history) => Some(history.clone()),
            None => Some(History::new(frame, camera, size)?),
        };
        let (sample, jitter) = history.as_ref().map_or((0, Vec2::ZERO), History::next_sample);
        let view = CameraView::new(camera, Crop::whole(size), jitter, frame.settings)?;
        let shadows = ShadowPlan::new(frame, camera, size)?;
        let lit = frame.light(view, sample, shadows.as_ref(), None)?;
        let color = match &mut history {
            Some(history) => history.resolve(frame, camera, view, lit)?,
            None => lit.color,
        };
        let target =
            frame.graph.import_image("picture", &picture, Layout::Undefined, Layout::General);
        display(frame, view, Sample::ONLY, color, None, target);
        Ok((target, Self { size, picture: Some(picture), history }))
    }
}

/// In 8 bits it holds sRGB values, in a format that does not know.
pub(crate) fn new_picture(device: &Device, size: [u32; 2], format: Format) -> Result<Image> {
    let limit = MAX_VIEW_SIZE.min(device.adapter().max_image_size);
    if !size.iter().all(|side| (1..=limit).contains(side)) {
        return Err(Error::InvalidSize { size, limit });
    }
    let usage = ImageUsage::STORAGE | ImageUsage::SAMPLED | ImageUsage::COPY;
    Ok(Image::new(device, "picture", ImageDesc::new(size, format).with_usage(usage))?)
}
