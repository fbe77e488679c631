//! Views that are drawn side by side, with one frame for each sample.

use std::ops::Range;

use glam::Vec2;
use pyrolith_gpu::{self as gpu, Buffer, Format, ImageDesc, ImageUsage, Layout, Memory};
use pyrolith_graph::ImageHandle;
use pyrolith_scene::Camera;

use super::ReadbackPool;
use super::plan::Plan;
use super::readback::Readback;
use crate::frame::FrameContext;
use crate::frame::views::{Crop, jitter};
use crate::output::capture::tiles::{Tile, tile_side};
use crate::passes::aov::{self, AovTables};
use crate::passes::cull::{DepthPyramid, PassKind};
use crate::passes::display::{Sample, display};
use crate::passes::overlay::overlay;
use crate::passes::path_tracer::{self, Film};
use crate::passes::raster::{VisibilityBuffer, rasterize};
use crate::passes::shadows::{ShadowPlan, Shadows};
use crate::passes::{mip_pyramid, statistics};
use crate::shaders::{CameraView, View};
use crate::{Channel, Error, Point, Renderer, Result, Shot};

/// Roughly the most memory that a group takes on the GPU, unless one view needs more.
const GROUP_BYTES: u64 = 512 << 20;
const MAX_VIEWS: usize = 32;
const BYTES_PER_PIXEL: u64 = 96;

/// What one group hands on to the next.
#[derive(Default)]
pub(super) struct Shared {
    /// Those of the last group. Views around one model all have the same.
    atlases: Vec<ShadowPlan>,
    /// Pyramids of one whole shot, behind glass and complete, for what reaches beyond a tile's margin.
    overview: Option<(usize, [gpu::Image; 2])>,
}

pub(super) struct Group {
    pub first_job: usize,
    pub unshadowed_lights: usize,
    takes: Vec<ViewAccumulator>,
    /// The vertices of the next pose.
    posed: Vec<Buffer>,
}

/// What one job keeps between its samples.
#[derive(Default)]
struct ViewAccumulator {
    atlas: Option<usize>,
    depth_pyramid: Option<DepthPyramid>,
    sums: Vec<Buffer>,
    film: Option<Film>,
    readback: Readback,
}

impl Group {
    pub fn new(first_job: usize) -> Self {
        Self { first_job, unshadowed_lights: 0, takes: Vec::new(), posed: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.takes.len()
    }

    pub fn into_readbacks(self) -> impl Iterator<Item = Readback> {
        self.takes.into_iter().map(|take| take.readback)
    }

    /// Waits for the paths, if they are to be denoised.
    pub fn denoise(&mut self, renderer: &mut Renderer, plan: &Plan) -> Result<()> {
        let films = self.takes.iter_mut().flat_map(|take| &mut take.film);
        (films.filter(|_| plan.settings.path.denoise))
            .try_for_each(|film| film.denoise(renderer, &plan.settings, plan.tiles.len() > 1))
    }

    /// The first frame decides how many jobs the group takes.
    pub fn draw(
        &mut self,
        frame: &mut FrameContext,
        plan: &Plan,
        shared: &mut Shared,
        readbacks: &mut ReadbackPool,
        index: u32,
    ) -> Result<()> {
        if index == 0 {
            self.gather(frame, plan, shared)?;
        }
        match plan.steps(self.first_job) {
            Some(steps) if index < steps.count() => {
                self.takes[0].trace(frame, plan.job(self.first_job), steps.get(index))
            }
            Some(_) => self.draw_sample(frame, plan, shared, readbacks, 0),
            None => self.draw_sample(frame, plan, shared, readbacks, index),
        }
    }

    fn draw_sample(
        &mut self,
        frame: &mut FrameContext,
        plan: &Plan,
        shared: &mut Shared,
        readbacks: &mut ReadbackPool,
        index: u32,
    ) -> Result<()> {
        let count = plan.samples();
        // With one sample there are no earlier depths to cull by.
        frame.culls_occluded &= count > 1;
        let is_last = index + 1 == count;
        let aov_tables = (is_last && plan.request.wants_aovs())
            .then(|| self.annotate(frame, plan))
            .transpose()?;
        let atlases = shared.atlases.iter_mut().map(|atlas| atlas.keep(frame));
        let atlases = atlases.collect::<Result<Vec<_>>>()?;

        for (job, take) in (self.first_job..).zip(&mut self.takes) {
            let (Shot { camera, next_camera }, tile @ &Tile { crop, .. }) = plan.job(job);
            let shadows = take.atlas.map(|atlas| atlases[atlas]);
            let overview = shared.overview(frame, plan, job, shadows)?;
            let (mut pictures, mut visibility) = (Vec::new(), None);
            if plan.is_lit() {
                let lighting = Lighting { shadows, overview };
                visibility =
                    Some(take.draw_pictures(frame, plan, job, lighting, index, &mut pictures)?);
            }
            if let Some((visibility, &picture)) = visibility.zip(pictures.first())
                && is_last
                && plan.request.wants_statistics
            {
                let (counts, bytes) =
                    statistics::count(frame, visibility, picture, crop.size, tile.kept_part());
                let buffer = take.readback.counts.insert(readbacks.take(frame.device, bytes)?);
                frame.graph.read_back_buffer(counts, buffer);
            }
            for (channel, picture) in pictures.into_iter().filter(|_| is_last) {
                let buffer = readbacks.take(frame.device, channel.bytes(crop.size))?;
                frame
                    .graph
                    .read_back_image(picture, &take.readback.planes.push_mut((channel, buffer)).1);
            }
            let Some(aov_tables) = aov_tables else { continue };
            let steady = CameraView::new(camera, crop, Vec2::ZERO, frame.settings)?;
            // One sample at full detail is the very pass that ground truth would make.
            let is_exact = count == 1 && frame.lod_error(PassKind::Picture) == 0.0;
            let visibility = visibility
                .filter(|_| is_exact)
                .map_or_else(|| aov::rasterize_exactly(frame, steady.view), Ok)?;
            let views = (steady, View::new(next_camera, crop, Vec2::ZERO)?);
            for (channel, measured) in
                aov::measure(frame, views, visibility, aov_tables, &plan.request.channels)
            {
                let buffer = readbacks.take(frame.device, channel.bytes(crop.size))?;
                frame.graph.read_back_buffer(
                    measured,
                    &take.readback.planes.push_mut((channel, buffer)).1,
                );
            }
        }
        Ok(())
    }

    fn gather(&mut self, frame: &FrameContext, plan: &Plan, shared: &mut Shared) -> Result<()> {
        let problems = frame.world.material_shaders.problems();
        if !problems.is_empty() {
            return Err(Error::Material(problems.join("\n")));
        }
        // Billboards face one camera at a time, and cast their shadows so.
        let turns = frame.world.has_billboards();
        let most = if turns || plan.tiles.len() > 1 || plan.is_traced() { 1 } else { MAX_VIEWS };
        let mut previous = std::mem::take(&mut shared.atlases);
        previous.retain(|_| !turns);
        let mut bytes = 0;
        for job in (self.first_job..plan.job_count()).take(most) {
            let (shot, Tile { crop, .. }) = plan.job(job);
            bytes += view_bytes(frame, crop.size);
            if bytes > GROUP_BYTES && !self.takes.is_empty() {
                break;
            }
            let wanted = ShadowPlan::new(frame, &shot.camera, crop.image_size)?
                .filter(|_| plan.is_rasterized());
            let atlas = wanted.map(|wanted| {
                self.unshadowed_lights = self.unshadowed_lights.max(wanted.left_out);
                let place_in = |all: &[ShadowPlan]| all.iter().position(|own| own.is_like(&wanted));
                let (own, drawn) = (place_in(&shared.atlases), place_in(&previous));
                own.unwrap_or_else(|| {
                    bytes += wanted.bytes() + view_bytes(frame, [0; 2]);
                    shared.atlases.push(drawn.map_or(wanted, |drawn| previous.swap_remove(drawn)));
                    shared.atlases.len() - 1
                })
            });
            self.takes.push(ViewAccumulator { atlas, ..ViewAccumulator::default() });
        }
        Ok(())
    }

    fn annotate(&mut self, frame: &mut FrameContext, plan: &Plan) -> Result<AovTables> {
        let labels = frame.graph.upload("labels", &frame.world.label_rows(&plan.labels));
        if !plan.request.channels.contains(&Channel::Motion) {
            return Ok(AovTables { labels, next: None });
        }
        let rotation = plan.job(self.first_job).0.next_camera.rotation;
        let next =
            frame.world.next_pose(plan.scene, &plan.labels, plan.request.next_pose, rotation)?;
        next.deformations.add_to(&mut frame.graph, frame.scene);
        self.posed = next.buffers;
        Ok(AovTables { labels, next: Some(frame.graph.upload("next places", &next.rows)) })
    }
}

/// Its images, and its lists of clusters, large triangles and tiles.
fn view_bytes(frame: &FrameContext, size: [u32; 2]) -> u64 {
    let (lists, scene) = (frame.capacities, frame.scene);
    let clusters = (2 * scene.cluster_count).min(lists.visible_clusters.into());
    let entries = clusters
        + u64::from(lists.large_triangles)
        + u64::from(lists.tiles + scene.instance_count) / 8;
    BYTES_PER_PIXEL * u64::from(size[0] * size[1]) + 64 * entries
}

#[derive(Clone, Copy)]
struct Lighting {
    shadows: Option<Shadows>,
    overview: Option<[ImageHandle; 2]>,
}

impl ViewAccumulator {
    fn trace(
        &mut self,
        frame: &mut FrameContext,
        (shot, tile): (&Shot, &Tile),
        [rows, samples]: [Range<u32>; 2],
    ) -> Result<()> {
        let view = CameraView::new(&shot.camera, tile.crop, Vec2::ZERO, frame.settings)?;
        if self.film.is_none() {
            // The last frame rasterizes too. If its lists are to overflow, let that be before the work.
            frame.culls_occluded = false;
            rasterize(frame, view.view, &mut None)?;
        }
        let new = || Film::new(frame.device, tile.crop.size, frame.settings.path.denoise);
        let film = self.film.take().map_or_else(new, Ok)?;
        path_tracer::trace(frame, view, self.film.insert(film), rows, samples);
        Ok(())
    }

    /// Adds one sample to each picture, which holds the mean after the last.
    fn draw_pictures(
        &mut self,
        frame: &mut FrameContext,
        plan: &Plan,
        job: usize,
        Lighting { shadows, overview }: Lighting,
        index: u32,
        pictures: &mut Vec<(Channel, ImageHandle)>,
    ) -> Result<VisibilityBuffer> {
        let ((Shot { camera, .. }, &Tile { crop, .. }), count) = (plan.job(job), plan.samples());
        let view = CameraView::new(camera, crop, jitter(index, count), frame.settings)?;
        let [behind_glass, complete] = overview.map_or([None; 2], |both| both.map(Some));
        let shaded = match self
            .film
            .as_ref()
            .map(|film| film.develop(frame, frame.settings.path.samples.max(1)))
        {
            Some(color) => frame.lit_by(view, color)?,
            None => frame.light(view, index, shadows, behind_glass, &mut self.depth_pyramid)?,
        };
        let color = frame.run_passes(Point::BeforeDisplay, &shaded.inputs, shaded.color)?;
        for (number, channel) in plan.request.pictures().enumerate() {
            if index == 0 && count > 1 {
                let bytes = Channel::Linear.bytes(crop.size) as u64;
                self.sums.push(Buffer::new(frame.device, "sums", bytes, Memory::Device)?);
            }
            let sums = self.sums.get(number).map(|sums| frame.graph.import_buffer("sums", sums));
            let format =
                if channel == Channel::Color { Format::Rgba8Unorm } else { Format::Rgba32Float };
            let target = frame.graph.image("picture", ImageDesc::new(crop.size, format));
            let sample = Sample { index, count, sums };
            if index + 1 == count && channel == Channel::Color {
                let steady = CameraView::new(camera, crop, Vec2::ZERO, frame.settings)?;
                let overlay = overlay(frame, steady, shaded.visibility);
                frame.finish_picture(&shaded.inputs, target, |frame, picture| {
                    display(frame, view, sample, color, complete, overlay, picture);
                })?;
            } else {
                display(frame, view, sample, color, complete, None, target);
            }
            pictures.push((channel, target));
        }
        Ok(shaded.visibility)
    }
}

impl Shared {
    fn overview(
        &mut self,
        frame: &mut FrameContext,
        plan: &Plan,
        job: usize,
        shadows: Option<Shadows>,
    ) -> Result<Option<[ImageHandle; 2]>> {
        let reaches_far = frame.settings.bloom || frame.scene.has_glass() && plan.is_rasterized();
        if plan.tiles.len() == 1 || !reaches_far || !plan.is_lit() {
            return Ok(None);
        }
        let shot = job / plan.tiles.len();
        if let Some((_, drawn)) = self.overview.as_ref().filter(|(own, _)| *own == shot) {
            let import = |image| {
                frame.graph.import_image("overview", image, Layout::General, Layout::General)
            };
            return Ok(Some(drawn.each_ref().map(import)));
        }
        let [(first, a), (second, b)] =
            draw_overview(frame, &plan.shots[shot].camera, plan.request.size, shadows)?;
        self.overview = Some((shot, [first, second]));
        Ok(Some([a, b]))
    }
}

/// Draws the whole image at the size of one tile.
fn draw_overview(
    frame: &mut FrameContext,
    camera: &Camera,
    size: [u32; 2],
    shadows: Option<Shadows>,
) -> Result<[(gpu::Image, ImageHandle); 2]> {
    let longest = size[0].max(size[1]);
    let reduced = size.map(|side| (side * tile_side(frame.settings)).div_ceil(longest));
    let view = CameraView::new(camera, Crop::whole(reduced), Vec2::ZERO, frame.settings)?;
    let shaded = frame.light(view, 0, shadows, None, &mut None)?;
    let desc = mip_pyramid::desc(reduced).with_usage(ImageUsage::SAMPLED | ImageUsage::STORAGE);
    let mut keep = |color| {
        let image = gpu::Image::new(frame.device, "overview", desc)?;
        let kept = frame.graph.import_image("overview", &image, Layout::Undefined, Layout::General);
        mip_pyramid::fill(frame, kept, color);
        Ok::<_, Error>((image, kept))
    };
    Ok([keep(shaded.behind_glass)?, keep(shaded.color)?])
}
