//! Where one camera's real-time frames go. A viewport is a batch of one view.

use pyrolith_assets::internal::edit_count;
use pyrolith_gpu::{
    self as gpu, CommandList, Device, Format, Image, ImageDesc, ImageShape, ImageUsage, Layout,
    Submission,
};
use pyrolith_graph::{Graph, ImageHandle};
use pyrolith_scene::{Camera, ChangeCursor, Changes, DebugLine, Scene};

use crate::frame::jitter::Sample;
use crate::frame::temporal::{TemporalState, render_scale};
use crate::frame::{Crop, FrameContext, History, MAX_VIEW_SIZE, Picture, ViewDesc, Views};
use crate::passes::path_tracer::PathWork;
use crate::passes::shadows::Shadows;
use crate::pipeline::{
    Extensions, FrameJob, FrameRequest, FrameScheduler, FrameTargets, ShaderRevision, render_views,
};
use crate::{BuiltIn, Error, FrameReport, Hdr, Result, Settings};

/// The latest picture of one camera, and whatever else carries over between its frames.
pub struct Viewport {
    size: [u32; 2],
    scale: f32,
    hdr: Option<Hdr>,
    last_frame: Option<ViewHistory>,
}

/// What a viewport's frame leaves for the next.
struct ViewHistory {
    device: Device,
    picture: Image,
    resources: History,
    temporal_state: Option<TemporalState>,
    /// The samples on the film, if paths were traced.
    path_samples: Option<u32>,
    /// What the picture shows. It is `None` if part of that was still streaming in.
    inputs: Option<FrameInputs>,
}

/// All that a picture depends on.
struct FrameInputs {
    cursor: ChangeCursor,
    edit_count: u64,
    shader_revision: ShaderRevision,
    camera: Camera,
    settings: Settings,
    debug_lines: Vec<DebugLine>,
    scale: f32,
}

impl Viewport {
    /// A viewport of `size` pixels. It takes no memory until it is drawn to.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, scale: 1.0, hdr: None, last_frame: None }
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Changes its size, which drops its picture.
    pub fn resize(&mut self, size: [u32; 2]) {
        if size != self.size {
            self.size = size;
            self.last_frame = None;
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
            self.hdr = hdr;
            self.last_frame = None;
        }
    }

    /// Whether it has a picture, and no asset in that was still streaming in.
    pub fn is_whole(&self) -> bool {
        self.last_frame.as_ref().is_some_and(|last| last.inputs.is_some())
    }

    /// Whether it is whole, and anti-aliasing has converged or paths have all their samples, so that
    /// drawing the same again would add nothing.
    pub fn is_settled(&self) -> bool {
        let Some(ViewHistory { inputs: Some(inputs), temporal_state, path_samples, .. }) =
            &self.last_frame
        else {
            return false;
        };
        path_samples.is_none_or(|samples| samples >= inputs.settings.path.samples)
            && temporal_state.as_ref().is_none_or(TemporalState::is_settled)
    }

    /// Whether it is settled and shows just this, so that a frame can be left out.
    pub fn shows(&self, scene: &Scene, camera: &Camera, settings: &Settings) -> bool {
        let Some(ViewHistory { inputs: Some(inputs), .. }) = &self.last_frame else { return false };
        let mut cursor = inputs.cursor;
        self.is_settled()
            && scene.changes_since(&mut cursor) == Changes::Entities(&[])
            && inputs.edit_count == edit_count()
            && inputs.shader_revision.is_current()
            && (&inputs.camera, &inputs.settings, inputs.scale) == (camera, settings, self.scale)
            && inputs.debug_lines == scene.debug_lines()
    }

    pub(crate) fn scale(&self) -> f32 {
        self.scale
    }

    /// The description of a picture of `size` pixels in the viewport's format. It holds sRGB levels,
    /// although that format is linear.
    pub(crate) fn picture_desc(&self, size: [u32; 2]) -> ImageDesc {
        let format = if self.hdr.is_some() { Format::Rgba16Float } else { Format::Rgba8Unorm };
        ImageDesc::new(size, format).with_shape(ImageShape::Array(1))
    }

    pub(crate) fn picture(&self) -> Result<&Image> {
        self.last_frame.as_ref().map(|last| &last.picture).ok_or(Error::NothingDrawn)
    }

    /// Submits a frame, to which `show` may add passes that read the picture. The viewport changes
    /// only if that succeeds.
    pub(crate) fn draw(
        &mut self,
        scheduler: &mut FrameScheduler,
        job: FrameJob,
        camera: &Camera,
        submit: impl FnOnce(CommandList) -> gpu::Result<Submission>,
        mut show: impl FnMut(&mut Graph, ImageHandle),
    ) -> Result<Option<FrameReport>> {
        let previous = self.last_frame.as_ref().filter(|last| last.device == *scheduler.device());
        let mut resources = previous.map(|last| last.resources.clone()).unwrap_or_default();
        let (next, report) =
            scheduler.submit(job, &mut resources, submit, |frame, extensions| {
                let (next, picture) = self.describe(frame, extensions, camera, previous)?;
                show(frame.graph, picture);
                Ok(next)
            })?;
        resources.drop_unused();
        self.last_frame = Some(ViewHistory { resources, ..next });
        Ok(report)
    }

    fn describe(
        &self,
        frame: &mut FrameContext,
        Extensions { passes, shader_revision }: &Extensions,
        camera: &Camera,
        previous: Option<&ViewHistory>,
    ) -> Result<(ViewHistory, ImageHandle)> {
        let settings = frame.settings;
        let picture = match previous {
            Some(previous) => previous.picture.clone(),
            None => self.new_picture(frame.device)?,
        };
        let inputs = frame.world.current_at().map(|(cursor, edit_count)| FrameInputs {
            cursor,
            edit_count,
            shader_revision: shader_revision.clone(),
            camera: *camera,
            settings: settings.clone(),
            debug_lines: frame.debug_lines.to_vec(),
            scale: self.scale,
        });
        let mut view =
            ViewDesc { camera: *camera, motion_camera: *camera, contents: frame.whole_scene() };
        let is_replaced = passes.replaces(BuiltIn::AntiAliasing, settings);
        let scale = render_scale(settings, is_replaced);
        let size = self.size.map(|side| (side as f32 * scale).ceil() as u32);
        let (mut sample, mut temporal, mut temporal_state) = (Sample::CENTER, None, None);
        let mut paths = None;
        let mut shadows = Shadows::planned(frame);
        if let Some(plan) = &mut shadows {
            plan.add_view(frame, &view, size)?;
        }
        if settings.traces_paths() {
            let held =
                previous.map_or(0, |previous| previous.reusable_path_samples(inputs.as_ref()));
            paths = Some(PathWork {
                rows: 0..self.size[1],
                samples: held..held + 1,
                has_guides: false,
            });
        } else {
            let is_multisampled = settings.samples > 1 && !frame.scene.has_only_splats();
            if is_multisampled || frame.traces_rays || scale < 1.0 {
                let state = temporal_state.insert(
                    match previous.and_then(|previous| previous.temporal_state.clone()) {
                        Some(state) => state,
                        None => TemporalState::new(frame, camera, shader_revision.count),
                    },
                );
                view.motion_camera = state.camera();
                let next = state.advance(frame, camera, shader_revision.count, is_replaced);
                (sample, temporal) = (next.0, Some(next.1));
            }
        }

        let target =
            frame.graph.import_image("picture", &picture, Layout::Undefined, Layout::General);
        let path_samples = paths.as_ref().map(|paths| paths.samples.end);
        let request = FrameRequest {
            views: Views::Described(&[view]),
            crop: Crop::whole(size),
            sample,
            shadows: shadows.as_ref(),
            keeps_shadows: false,
            culls_occluded: paths.is_none(),
            paths,
            temporal,
            upscaled_size: (scale < 1.0).then_some(self.size),
            worlds: None,
            targets: FrameTargets {
                color: Some(Picture::Image(target)),
                hdr: self.hdr,
                ..FrameTargets::default()
            },
        };
        render_views(frame, passes, &request)?;
        let device = frame.device.clone();
        let resources = History::default();
        Ok((
            ViewHistory { device, picture, resources, temporal_state, path_samples, inputs },
            target,
        ))
    }

    fn new_picture(&self, device: &Device) -> Result<Image> {
        let (size, limit) = (self.size, MAX_VIEW_SIZE.min(device.adapter().max_image_size));
        if !size.iter().all(|side| (1..=limit).contains(side)) {
            return Err(Error::InvalidSize { size, limit });
        }
        let usage = ImageUsage::STORAGE | ImageUsage::SAMPLED | ImageUsage::COPY;
        Ok(Image::new(device, "picture", self.picture_desc(size).with_usage(usage))?)
    }
}

impl std::fmt::Debug for Viewport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Viewport")
            .field("size", &self.size)
            .field("scale", &self.scale)
            .field("hdr", &self.hdr)
            .finish_non_exhaustive()
    }
}

impl ViewHistory {
    /// The samples on the film that a frame with these `inputs` can add to. Any change to the light drops them.
    fn reusable_path_samples(&self, inputs: Option<&FrameInputs>) -> u32 {
        let (Some(old), Some(new), Some(samples)) = (&self.inputs, inputs, self.path_samples)
        else {
            return 0;
        };
        let is_same = (old.cursor, old.edit_count) == (new.cursor, new.edit_count)
            && (&old.camera, &old.settings) == (&new.camera, &new.settings)
            && old.shader_revision.count == new.shader_revision.count;
        if is_same { samples } else { 0 }
    }
}
