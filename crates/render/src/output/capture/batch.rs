//! The views that are drawn together, with one frame for each sample.

use std::ops::Range;

use pyrolith_gpu::{Format, ImageDesc, ImageShape};

use super::plan::{Plan, Stage};
use super::readback::{Readback, ReadbackPool};
use crate::frame::jitter::Sample;
use crate::frame::tiles::tile_side;
use crate::frame::{
    Crop, FrameContext, Picture, Plane, ViewContents, ViewDesc, Views, max_batch_views,
};
use crate::passes::aov::AovTargets;
use crate::passes::cull::DepthPyramid;
use crate::passes::path_tracer::PathWork;
use crate::passes::shadows::Shadows;
use crate::passes::statistics::{self, StatisticsTarget};
use crate::passes::{indirect, light_clusters, skinning, splats};
use crate::pipeline::{
    FrameRequest, FrameTargets, OVERVIEW_BEHIND_GLASS, OVERVIEW_COLOR, render_views,
};
use crate::shaders::{Fragment, LIST_LAYERED, MAX_SLOTS};
use crate::world::NextPose;
use crate::{Channel, Error, Passes, Result};

/// Roughly the most memory that a batch takes on the GPU, unless one view needs more.
const BATCH_BYTES: u64 = 512 << 20;
const BYTES_PER_PIXEL: u64 = 96;
/// The list of fragments has room for half as many again as were needed.
const BYTES_PER_FRAGMENT: f32 = 1.5 * size_of::<Fragment>() as f32;
/// A batch of several views that needs more fragments than this is cut, and the list does not grow for it.
pub(super) const MAX_BATCH_FRAGMENTS: u32 = (BATCH_BYTES / size_of::<Fragment>() as u64) as u32;
/// A visible cluster takes a row and its chunks.
const BYTES_PER_CLUSTER: u64 = 64;
/// A user's pass is added once for each view, so the graph grows with a batch that has any.
const MAX_VIEWS_WITH_USERS_PASSES: usize = 32;

/// The views of consecutive jobs.
pub(super) struct CaptureBatch {
    pub jobs: Range<usize>,
    views: Vec<ViewDesc>,
    shadows: Option<Shadows>,
}

/// What a batch's last frame leaves behind.
pub(super) struct BatchOutput {
    pub readback: Readback,
    /// The frame reads its buffers, so it must live until the frame is recorded.
    _next_pose: Option<NextPose>,
}

impl CaptureBatch {
    /// Takes as many jobs from `first_job` on as fit.
    pub fn gather(
        frame: &FrameContext,
        passes: &Passes,
        plan: &Plan,
        first_job: usize,
        depth_complexity: f32,
    ) -> Result<Self> {
        let problems = frame.assets.material_shaders.problems(frame.world.shader_uses());
        if !problems.is_empty() {
            return Err(Error::Material(problems.join("\n")));
        }
        let contents = frame.whole_scene();
        let crop = plan.job(first_job).1.crop;
        let mut bytes_per_view = view_bytes(frame, &contents, crop.size, depth_complexity);
        let bytes_per_map = culling_bytes(frame);
        let mut shadows =
            match (plan.request.wants_picture(), passes.is_empty() && !plan.is_tiled()) {
                (false, _) => None,
                (true, true) => Shadows::for_stills(frame, crop.size),
                // A user's pass may ask for the shadow at any point, and tiles must agree at their seams.
                (true, false) => Shadows::planned(frame),
            };
        let mut maps_per_view = 1;
        if let Some(Shadows::Fitted(fitted)) = &shadows {
            maps_per_view = fitted.maps_per_view().into();
            bytes_per_view += fitted.bytes_per_view() + maps_per_view * bytes_per_map;
        }
        let max_views = plan.max_views(first_job).min(max_views(frame, passes, maps_per_view));
        let mut views = Vec::new();
        for job in first_job..first_job + max_views {
            let mut bytes = (views.len() as u64 + 1) * bytes_per_view;
            let mut is_full = false;
            if let Some(Shadows::Planned(plan)) = &shadows {
                bytes += plan.bytes() + plan.map_count() as u64 * bytes_per_map;
                is_full = plan.is_full(frame);
            }
            if (is_full || bytes > BATCH_BYTES) && !views.is_empty() {
                break;
            }
            let shot = plan.job(job).0;
            let view = ViewDesc { camera: shot.camera, motion_camera: shot.next_camera, contents };
            if let Some(shadows) = &mut shadows {
                shadows.add_view(frame, &view, crop.image_size)?;
            }
            views.push(view);
        }
        Ok(Self { jobs: first_job..first_job + views.len(), views, shadows })
    }

    /// The most lights in any view that have found no room for their shadow maps.
    pub fn unshadowed_lights(&self) -> usize {
        self.shadows.as_ref().map_or(0, Shadows::unshadowed_lights)
    }

    /// Adds the passes of one of its frames. The last one has an output.
    pub fn describe(
        &self,
        frame: &mut FrameContext,
        passes: &Passes,
        plan: &Plan,
        stage: Stage,
        readbacks: &mut ReadbackPool,
    ) -> Result<Option<BatchOutput>> {
        let crop = plan.job(self.jobs.start).1.crop;
        let mut request = FrameRequest {
            views: Views::Described(&self.views),
            crop,
            sample: Sample::CENTER,
            shadows: self.shadows.as_ref(),
            keeps_shadows: plan.samples() > 1 || self.views.len() < plan.job_count(),
            culls_occluded: false,
            paths: None,
            temporal: None,
            upscaled_size: None,
            worlds: None,
            targets: FrameTargets::default(),
        };
        let has_guides = plan.settings.path.denoise;
        match stage {
            Stage::Overview => {
                frame.history.remove(OVERVIEW_BEHIND_GLASS);
                frame.history.remove(OVERVIEW_COLOR);
                let has_glass = frame.scene.needs.has_glass() && plan.is_rasterized();
                let reaches_beyond_margins = plan.settings.bloom || has_glass;
                request.targets.overview =
                    reaches_beyond_margins && plan.settings.debug_view.is_none();
                request.crop = Crop::whole(overview_size(plan));
            }
            Stage::Paths(step) => {
                let [rows, samples] = plan.path_steps(self.jobs.start).get(step);
                request.paths = Some(PathWork { rows, samples, has_guides });
            }
            Stage::Sample(sample) => {
                if sample.light_index == 0 {
                    // A pyramid of other views would be harmless, but could settle ties another way.
                    frame.history.remove(DepthPyramid::HISTORY_KEY);
                }
                if plan.is_traced() {
                    let traced = plan.settings.path.samples.max(1);
                    request.paths =
                        Some(PathWork { rows: 0..0, samples: traced..traced, has_guides });
                }
                request.sample = sample;
                request.culls_occluded = plan.samples() > 1;
                request.targets.color =
                    self.picture(frame, plan, Channel::Color, Format::Rgba8Unorm);
                request.targets.linear =
                    self.picture(frame, plan, Channel::Linear, Format::Rgba32Float);
                if request.sample.is_last() {
                    return self.finish(frame, passes, plan, request, readbacks).map(Some);
                }
            }
        }
        render_views(frame, passes, &request)?;
        Ok(None)
    }

    /// Draws the last sample with the ground truth and the statistics, and reads everything back.
    fn finish(
        &self,
        frame: &mut FrameContext,
        passes: &Passes,
        plan: &Plan,
        request: FrameRequest,
        readbacks: &mut ReadbackPool,
    ) -> Result<BatchOutput> {
        let size = request.crop.size;
        let plane_bytes = |channel: Channel| (channel.bytes(size) * self.views.len()) as u64;
        let planes: Vec<(Channel, Plane)> = (plan.request.channels.iter())
            .filter(|channel| channel.is_ground_truth())
            .map(|&channel| {
                let buffer = frame.graph.buffer::<u8>("ground truth", plane_bytes(channel));
                (channel, Plane { buffer, offset: 0 })
            })
            .collect();
        let mut next_pose = None;
        if plan.request.channels.contains(&Channel::Motion) {
            let FrameContext { world, assets, device, .. } = *frame;
            let (snapshot, rotation) =
                (plan.request.next_pose, self.views[0].motion_camera.rotation);
            next_pose = Some(world.next_pose(
                plan.scene,
                &plan.labels,
                snapshot,
                rotation,
                assets,
                device,
            )?);
        }
        let mut targets = request.targets;
        if plan.request.wants_aovs() {
            let labels = frame.graph.upload("labels", &frame.world.label_rows(&plan.labels));
            let motions = next_pose.as_ref().map(|pose| {
                skinning::deform(frame, &pose.deformations);
                frame.graph.upload("next pose", &pose.motions)
            });
            targets.aovs = Some(AovTargets::new(&planes, labels, motions));
        }
        let [corner, kept_size] = plan.job(self.jobs.start).1.kept_part();
        let count_words = statistics::words_per_view(kept_size);
        let count_bytes = (4 * count_words * self.views.len()) as u64;
        if plan.request.wants_statistics && plan.request.wants_picture() {
            let counts = frame.graph.buffer::<u8>("pixel counts", count_bytes);
            targets.statistics = Some(StatisticsTarget { counts, corner, size: kept_size });
        }
        render_views(frame, passes, &FrameRequest { targets, ..request })?;

        let mut readback = Readback { planes: Vec::new(), counts: None };
        for (channel, image) in [(Channel::Color, targets.color), (Channel::Linear, targets.linear)]
        {
            let Some(Picture::Image(image)) = image else { continue };
            let buffer = readbacks.take(frame.device, plane_bytes(channel))?;
            frame.graph.read_back_image(image, &buffer);
            readback.planes.push((channel, buffer));
        }
        for &(channel, plane) in &planes {
            let buffer = readbacks.take(frame.device, plane_bytes(channel))?;
            frame.graph.read_back_buffer(plane.buffer, &buffer);
            readback.planes.push((channel, buffer));
        }
        if let Some(StatisticsTarget { counts, .. }) = targets.statistics {
            let buffer = readbacks.take(frame.device, count_bytes)?;
            frame.graph.read_back_buffer(counts, &buffer);
            readback.counts = Some((buffer, count_words));
        }
        Ok(BatchOutput { readback, _next_pose: next_pose })
    }

    /// An image for a picture `channel`, if that is wanted.
    fn picture(
        &self,
        frame: &mut FrameContext,
        plan: &Plan,
        channel: Channel,
        format: Format,
    ) -> Option<Picture> {
        let size = plan.job(self.jobs.start).1.crop.size;
        let desc =
            ImageDesc::new(size, format).with_shape(ImageShape::Array(self.views.len() as u32));
        plan.request
            .channels
            .contains(&channel)
            .then(|| Picture::Image(frame.graph.image("picture", desc)))
    }
}

/// The most views that this scene and these passes allow in a batch, memory aside.
fn max_views(frame: &FrameContext, passes: &Passes, maps_per_view: u64) -> usize {
    if frame.world.has_billboards() {
        // Billboards face one camera at a time, and cast their shadows so.
        return 1;
    }
    // However much of the scene the views see, their clusters must have slots and their lines vertices.
    let by_slots = u64::from(MAX_SLOTS) / (frame.scene.cluster_count * maps_per_view).max(1);
    let by_lines = i32::MAX as usize / (6 * frame.debug_lines.len()).max(1);
    let by_passes = if passes.is_empty() { usize::MAX } else { MAX_VIEWS_WITH_USERS_PASSES };
    max_batch_views(frame.device.adapter())
        .min(by_slots as usize)
        .min(by_lines)
        .min(by_passes)
        .max(1)
}

/// Estimates the memory that one view's images and lists take.
fn view_bytes(
    frame: &FrameContext,
    contents: &ViewContents,
    size: [u32; 2],
    depth_complexity: f32,
) -> u64 {
    let ranged_lights = contents.lights.count - contents.lights.unranged_count;
    let mut bytes_per_pixel = BYTES_PER_PIXEL + indirect::bytes_per_pixel(frame);
    if frame.scene.needs.uses_list(LIST_LAYERED) {
        bytes_per_pixel += (BYTES_PER_FRAGMENT * depth_complexity) as u64;
    }
    bytes_per_pixel * u64::from(size[0] * size[1])
        + light_clusters::grid_bytes(size, ranged_lights)
        + culling_bytes(frame)
        + splats::bytes_per_view(frame, size)
}

/// Estimates the memory that culling takes for one view or one shadow map.
fn culling_bytes(frame: &FrameContext) -> u64 {
    let clusters = frame.scene.cluster_count.min(frame.capacities.visible_clusters.into());
    BYTES_PER_CLUSTER * clusters + 8 * u64::from(frame.scene.instance_count)
}

/// The whole image, reduced to the size of one tile.
fn overview_size(plan: &Plan) -> [u32; 2] {
    let size = plan.request.size;
    let longest = size[0].max(size[1]);
    size.map(|side| (side * tile_side(&plan.settings)).div_ceil(longest))
}
