//! Where one camera's real-time frames go.

use glam::Vec2;
use pyrolith_assets::internal::edit_count;
use pyrolith_gpu::{Device, Format, Image, ImageDesc, ImageUsage, Layout};
use pyrolith_graph::ImageHandle;
use pyrolith_scene::{Camera, ChangeCursor, Changes, DebugLine, Scene};

use crate::cull::Occluders;
use crate::display::{Picture, Sample, display};
use crate::extending::Edition;
use crate::frame::{Frame, Lit};
use crate::overlay::overlay;
use crate::path_tracer::{self, Film};
use crate::raster::MAX_VIEW_SIZE;
use crate::shaders::CameraView;
use crate::shadows::ShadowPlan;
use crate::temporal::History;
use crate::view::Crop;
use crate::{Error, Hdr, Point, Result, Settings};

/// The latest picture of one camera, and whatever else carries over between its frames.
pub struct Viewport {
    size: [u32; 2],
    scale: f32,
    hdr: Option<Hdr>,
    drawn: Option<Drawn>,
}

/// What a frame leaves behind.
pub(crate) struct Drawn {
    device: Device,
    picture: Image,
    history: Option<History>,
    occluders: Option<Occluders>,
    /// With how many samples it holds.
    film: Option<(Film, u32)>,
    /// What it shows, unless part of that was still on its way to the GPU.
    subject: Option<Subject>,
}

struct Subject {
    cursor: ChangeCursor,
    edit_count: u64,
    edition: Edition,
    camera: Camera,
    settings: Settings,
    debug_lines: Vec<DebugLine>,
    scale: f32,
}

impl Viewport {
    /// A viewport of `size` pixels. It takes no memory until it is drawn to.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, scale: 1.0, hdr: None, drawn: None }
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Changes its size, which drops its picture.
    pub fn resize(&mut self, size: [u32; 2]) {
        if size != self.size {
            (self.size, self.drawn) = (size, None);
        }
    }

    /// Sets how many pixels a point of text and lines takes, which is 1 at first.
    pub fn set_scale(&mut self, pixels_per_point: f32) {
        self.scale = pixels_per_point.clamp(0.0, 16.0).max(0.1);
    }

    /// The luminances of its pictures, if they have a high dynamic range.
    pub fn hdr(&self) -> Option<Hdr> {
        self.hdr
    }

    /// Lets highlights pass white, for a window in an HDR [colour space](pyrolith_gpu::ColorSpace).
    /// Anywhere else they are clipped. A change drops its picture.
    pub fn set_hdr(&mut self, hdr: Option<Hdr>) {
        if hdr != self.hdr {
            (self.hdr, self.drawn) = (hdr, None);
        }
    }

    /// Whether it has a picture from which nothing is missing for being still on its way to the GPU.
    pub fn is_whole(&self) -> bool {
        self.drawn.as_ref().is_some_and(|drawn| drawn.subject.is_some())
    }

    /// Whether it is whole and anti-aliasing has converged, or paths have all their samples, so that drawing the same again would add nothing.
    pub fn is_settled(&self) -> bool {
        self.drawn.as_ref().is_some_and(|Drawn { subject, history, film, .. }| {
            let has_samples = |shown: &Subject| {
                film.as_ref().is_none_or(|(_, count)| *count >= shown.settings.path.samples)
            };
            subject.as_ref().is_some_and(has_samples)
                && history.as_ref().is_none_or(History::is_settled)
        })
    }

    /// Whether it is settled and shows just this, so that a frame can be left out.
    pub fn shows(&self, scene: &Scene, camera: &Camera, settings: &Settings) -> bool {
        let subject = self.drawn.as_ref().and_then(|drawn| drawn.subject.as_ref());
        subject.filter(|_| self.is_settled()).is_some_and(|shown| {
            scene.changes_since(&mut { shown.cursor }) == Changes::Entities(&[])
                && (shown.edit_count, shown.scale) == (edit_count(), self.scale)
                && (&shown.camera, &shown.settings) == (camera, settings)
                && shown.edition.is_current()
                && shown.debug_lines == scene.debug_lines()
        })
    }

    pub(crate) fn scale(&self) -> f32 {
        self.scale
    }

    /// That of its picture, and of anything that the picture is painted on.
    pub(crate) fn format(&self) -> Format {
        if self.hdr.is_some() { Format::Rgba16Float } else { Format::Rgba8Unorm }
    }

    pub(crate) fn picture(&self) -> Result<&Image> {
        self.drawn.as_ref().map(|drawn| &drawn.picture).ok_or(Error::NothingDrawn)
    }

    /// Adds one frame's passes. Returns the picture, and what to [keep](Self::keep) once they are submitted.
    pub(crate) fn draw(&self, frame: &mut Frame, camera: &Camera) -> Result<(ImageHandle, Drawn)> {
        let (size, earlier) =
            (self.size, self.drawn.as_ref().filter(|drawn| drawn.device == *frame.device));
        let picture = match earlier {
            Some(earlier) => earlier.picture.clone(),
            None => new_picture(frame.device, size, self.format())?,
        };
        let mut drawn = Drawn {
            device: frame.device.clone(),
            picture,
            history: None,
            occluders: None,
            film: None,
            subject: None,
        };
        let lit = match frame.settings.traces_paths() {
            true => drawn.trace(frame, camera, earlier)?,
            false => drawn.rasterize(frame, camera, earlier)?,
        };
        let view = lit.inputs.camera;
        let color = frame.run_passes(Point::BeforeDisplay, &lit.inputs, lit.color)?;
        let steady = CameraView::new(camera, Crop::whole(size), Vec2::ZERO, frame.settings)?;
        let overlay = overlay(frame, steady, lit.seen);
        let target =
            frame.graph.import_image("picture", &drawn.picture, Layout::Undefined, Layout::General);
        frame.finish_picture(&lit.inputs, target, |frame, image| {
            let picture = Picture { image, hdr: self.hdr };
            display(frame, view, Sample::ONLY, color, None, overlay, picture);
        })?;

        drawn.subject = frame.mirror.current_at().map(|(cursor, edit_count)| Subject {
            cursor,
            edit_count,
            edition: frame.edition.clone(),
            camera: *camera,
            settings: frame.settings.clone(),
            debug_lines: frame.debug_lines.to_vec(),
            scale: self.scale,
        });
        Ok((target, drawn))
    }

    pub(crate) fn keep(&mut self, drawn: Option<Drawn>) {
        self.drawn = drawn;
    }
}

impl Drawn {
    fn rasterize(
        &mut self,
        frame: &mut Frame,
        camera: &Camera,
        earlier: Option<&Self>,
    ) -> Result<Lit> {
        let size = self.picture.desc().size;
        self.history = match earlier.and_then(|earlier| earlier.history.as_ref()) {
            _ if frame.settings.samples <= 1 => None,
            Some(history) => Some(history.clone()),
            None => Some(History::new(frame, camera, size)?),
        };
        let (sample, jitter) = self.history.as_ref().map_or((0, Vec2::ZERO), History::next_sample);
        let view = CameraView::new(camera, Crop::whole(size), jitter, frame.settings)?;
        let shadows =
            ShadowPlan::new(frame, camera, size)?.map(|plan| plan.draw(frame)).transpose()?;
        self.occluders = earlier.and_then(|earlier| earlier.occluders.clone());
        let lit = frame.light(view, sample, shadows, None, &mut self.occluders)?;
        self.history.as_mut().map_or(Ok(lit), |history| history.resolve(frame, camera, view, lit))
    }

    /// Adds one sample to the earlier ones, unless anything has changed.
    fn trace(&mut self, frame: &mut Frame, camera: &Camera, earlier: Option<&Self>) -> Result<Lit> {
        let size = self.picture.desc().size;
        let is_same = earlier.and_then(|earlier| earlier.subject.as_ref()).is_some_and(|shown| {
            frame.mirror.current_at() == Some((shown.cursor, shown.edit_count))
                && (&shown.camera, &shown.settings) == (camera, frame.settings)
                && shown.edition.count == frame.edition.count
        });
        let (film, count) = match earlier.and_then(|earlier| earlier.film.clone()) {
            Some((film, count)) => (film, if is_same { count } else { 0 }),
            None => (Film::new(frame.device, size, false)?, 0),
        };
        let view = CameraView::new(camera, Crop::whole(size), Vec2::ZERO, frame.settings)?;
        path_tracer::trace(frame, view, &film, 0..size[1], count..count + 1);
        let color = film.develop(frame, count + 1);
        self.film = Some((film, count + 1));
        frame.culls_occluded = false;
        frame.lit_by(view, color)
    }
}

/// An 8-bit level from the bits of a 16-bit float.
pub(crate) fn level_of_half(bits: u16) -> u8 {
    // In a 32-bit float's places, the exponent lacks 127 - 15.
    let magnitude = f32::from_bits(u32::from(bits & 0x7FFF) << 13) * 2f32.powi(112);
    if bits >> 15 == 0 { (magnitude * 255.0).round() as u8 } else { 0 }
}

/// In 8 and 16 bits it holds sRGB values, in a format that does not know.
fn new_picture(device: &Device, size: [u32; 2], format: Format) -> Result<Image> {
    let limit = MAX_VIEW_SIZE.min(device.adapter().max_image_size);
    if !size.iter().all(|side| (1..=limit).contains(side)) {
        return Err(Error::InvalidSize { size, limit });
    }
    let usage = ImageUsage::STORAGE | ImageUsage::SAMPLED | ImageUsage::COPY;
    Ok(Image::new(device, "picture", ImageDesc::new(size, format).with_usage(usage))?)
}
