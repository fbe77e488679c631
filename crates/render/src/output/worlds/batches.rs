//! Cuts the views of many worlds into batches, and describes each batch's frames.

use std::ops::Range;

use pyrolith_assets::Cluster;
use pyrolith_gpu::Buffer;
use pyrolith_scene::Scene;

use crate::frame::jitter::Sample;
use crate::frame::{Crop, FrameContext, Picture, Plane, RasterMode, max_batch_views};
use crate::many_worlds::{Layout, ShapedCameras, Worlds, invalid};
use crate::output::capture::{Readback, ReadbackPool};
use crate::passes::aov::AovTargets;
use crate::passes::bvh::WorldTlases;
use crate::passes::cull::DepthPyramid;
use crate::passes::pose_worlds::{CudaInputs, WorldBatch, pose_worlds};
use crate::passes::shadows::{FittedShadows, Shadows};
use crate::passes::{indirect, light_clusters, splats};
use crate::pipeline::{FrameRequest, FrameTargets, render_views, shades_to_display};
use crate::shaders::{
    BvhNode, CHUNK_TRIANGLES, FEATURE_ONE_TEXTURE, Instance, InstanceShading, LIST_LAYERED, Light,
    MAX_SLOTS, Material, Motion, VisibleCluster, bits,
};
use crate::world::TlasPlan;
use crate::{Channel, Error, Passes, Result, Settings};

/// A pixel takes only its word of the visibility buffer where shading is fused. Otherwise it takes
/// images too, and more with layers.
const FUSED_BYTES_PER_PIXEL: u64 = 8;
const BYTES_PER_PIXEL: u64 = 64;
const LAYER_BYTES_PER_PIXEL: u64 = 64;
/// The list of tiles starts with room for one in this many pixels, and then grows as it is filled.
const PIXELS_PER_TILE: u64 = 128;

/// All that one call is to draw.
#[derive(Clone, Copy)]
pub(super) struct WorldsJob<'a> {
    pub scene: &'a Scene,
    pub worlds: &'a Worlds,
    pub cameras: &'a ShapedCameras,
    pub cuda_inputs: &'a CudaInputs<'a>,
    pub settings: &'a Settings,
    pub size: [u32; 2],
    pub channels: &'a [Channel],
    /// It draws this many of the first views.
    pub view_count: usize,
    /// Roughly the most memory that a batch takes, unless one view needs more.
    pub batch_bytes: u64,
}

impl WorldsJob<'_> {
    pub fn wants_picture(&self) -> bool {
        self.channels.iter().any(|channel| !channel.is_ground_truth())
    }

    pub fn samples(&self) -> u32 {
        if self.wants_picture() { self.settings.samples.max(1) } else { 1 }
    }

    /// The frames of each batch.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = Sample> + use<> {
        Sample::of_still(self.samples(), self.settings.gi)
    }
}

/// Where the results go.
pub(super) enum Destination<'a> {
    /// Each batch is read back to buffers of its own.
    Host(&'a mut ReadbackPool),
    /// Each channel has one buffer for all views, and the host need not see it.
    Device(&'a [Buffer]),
}

/// What all of a job's frames upload.
struct Tables {
    /// The revision of the scene that they were made for. A frame that is recorded again may have another.
    revision: u64,
    layout: Layout,
    labels: Vec<[u32; 2]>,
    tlas: Option<TlasPlan>,
}

impl Tables {
    fn new(
        &FrameContext { world, assets, traces_rays, .. }: &FrameContext,
        job: &WorldsJob,
    ) -> Result<Self> {
        let WorldsJob { scene, worlds, cameras, settings, .. } = *job;
        let layout = Layout::new(scene, worlds, cameras, settings, world, assets)?;
        let mut labels = Vec::new();
        if job.channels.iter().any(|channel| matches!(channel, Channel::Id | Channel::Class)) {
            labels = layout.labels(&world.label_rows(&scene.labels()));
        }
        let rays = world.ray_scene().filter(|_| traces_rays);
        let tlas = rays.map(|rays| layout.tlas_plan(rays, world, assets));
        Ok(Self { revision: world.revision(), layout, labels, tlas })
    }
}

/// The batches of a job. They are all of one size, so that they share one plan of the graph and its memory.
pub(super) struct Batches {
    tables: Tables,
    pub shadows: Option<FittedShadows>,
    view_count: usize,
    views_per_batch: usize,
    /// Whether the list of clusters has room for all that the views could see.
    holds_all_clusters: bool,
    /// Whether a frame is right even if a list overflows, so that the host need not check it.
    pub is_safe: bool,
}

impl Batches {
    pub fn new(frame: &mut FrameContext, passes: &Passes, job: &WorldsJob) -> Result<Self> {
        let FrameContext { world, assets, .. } = *frame;
        let problems = assets.material_shaders.problems(world.shader_uses());
        if !problems.is_empty() {
            return Err(Error::Material(problems.join("\n")));
        }
        if world.has_billboards() {
            return Err(invalid(
                "scene",
                "has billboards, which can face only one camera. Remove them",
            ));
        }
        if !passes.is_empty() {
            let problem =
                "cannot run on worlds, whose cameras only the GPU knows. Use another renderer";
            return Err(invalid("passes", problem));
        }
        let WorldsJob { cameras, view_count, .. } = *job;
        let tables = Tables::new(frame, job)?;
        let layout = &tables.layout;
        (frame.scene.cluster_count, frame.scene.splats) =
            (layout.cluster_count, layout.clouds.totals);
        let shadows = Shadows::fitted(frame, job.size).filter(|_| job.wants_picture());

        let maps = u64::from(shadows.map_or(0, |shadows| shadows.maps_per_view()));
        let chunks = match frame.raster_mode {
            RasterMode::Compute => 1,
            RasterMode::Hardware => Cluster::MAX_TRIANGLES / CHUNK_TRIANGLES as usize,
        };
        let cluster_bytes =
            (1 + maps) * layout.cluster_count * (size_of::<VisibleCluster>() + 4 * chunks) as u64;
        let view_bytes = cluster_bytes
            + pixel_bytes(frame, job)
            + splats::bytes_per_view(frame, job.size)
            + table_bytes(&tables) / cameras.per_world as u64
            + (1 + maps) * 8 * layout.instances.len() as u64
            + shadows.map_or(0, |shadows| shadows.bytes_per_view());
        let by_slots = u64::from(MAX_SLOTS) / (maps.max(1) * layout.cluster_count).max(1);
        let by_lines = i32::MAX as u64 / (6 * frame.debug_lines.len() as u64).max(1);
        let most = (job.batch_bytes / view_bytes).min(by_slots).min(by_lines) as usize;
        let most = most.min(max_batch_views(frame.device.adapter())).max(1);
        // Whole worlds keep the batches alike.
        let unit = if most >= cameras.per_world { cameras.per_world.min(view_count) } else { 1 };
        let units = view_count.div_ceil(unit);
        let holds_all_clusters = cluster_bytes <= job.batch_bytes && by_slots > 0;
        Ok(Self {
            shadows,
            view_count,
            views_per_batch: (units.div_ceil(units.div_ceil(most / unit)) * unit).min(view_count),
            holds_all_clusters,
            is_safe: holds_all_clusters && !frame.scene.needs.uses_list(LIST_LAYERED),
            tables,
        })
    }

    pub fn count(&self) -> usize {
        self.view_count.div_ceil(self.views_per_batch)
    }

    /// The views of a batch. The last one overlaps the one before, unless the views divide evenly.
    pub fn views(&self, batch: usize) -> Range<usize> {
        let end = ((batch + 1) * self.views_per_batch).min(self.view_count);
        end - self.views_per_batch..end
    }

    /// Adds the passes of one sample of a batch. Returns what the last reads back, if it is for the host.
    pub fn describe(
        &mut self,
        frame: &mut FrameContext,
        passes: &Passes,
        job: &WorldsJob,
        (batch, sample): (usize, Sample),
        destination: &mut Destination,
    ) -> Result<Option<Readback>> {
        if self.tables.revision != frame.world.revision() {
            self.tables = Tables::new(frame, job)?;
        }
        let (views, size) = (self.views(batch), job.size);
        self.size_lists(frame, size, destination);
        // Worlds are drawn so many times that a pipeline of their own pays.
        let needs = &mut frame.scene.needs;
        needs.geometry_features |= bits([(FEATURE_ONE_TEXTURE, !needs.has_other_textures)]);
        if sample.light_index == 0 {
            frame.history.remove(DepthPyramid::HISTORY_KEY);
        }
        let wanted = job.channels.iter().enumerate();
        let wanted = wanted.filter(|(_, channel)| sample.is_last() || !channel.is_ground_truth());
        let plane_of = |(index, &channel): (usize, &Channel)| {
            let bytes = channel.bytes(size) as u64;
            let (buffer, offset) = match destination {
                Destination::Host(_) => {
                    (frame.graph.buffer::<u8>("plane", bytes * views.len() as u64), 0)
                }
                Destination::Device(buffers) => (
                    frame.graph.import_buffer("plane", &buffers[index]),
                    bytes * views.start as u64,
                ),
            };
            (channel, Plane { buffer, offset })
        };
        let planes: Vec<_> = wanted.map(plane_of).collect();
        let find = |channel| planes.iter().find(|plane| plane.0 == channel).map(|plane| plane.1);

        let batch = WorldBatch {
            worlds: job.worlds,
            cameras: job.cameras,
            layout: &self.tables.layout,
            cuda_inputs: job.cuda_inputs,
            views: views.clone(),
            size,
            wants_motion: find(Channel::Motion).is_some(),
        };
        let (placed, next_pose) = pose_worlds(frame, &batch, sample.jitter)?;
        let mut targets = FrameTargets {
            color: find(Channel::Color).map(Picture::Plane),
            linear: find(Channel::Linear).map(Picture::Plane),
            ..FrameTargets::default()
        };
        if planes.iter().any(|(channel, _)| channel.is_ground_truth()) {
            let labels = frame.graph.upload("labels", &self.tables.labels);
            targets.aovs = Some(AovTargets::new(&planes, labels, next_pose));
        }
        let shadows = self.shadows.map(Shadows::Fitted);
        let request = FrameRequest {
            views: placed,
            crop: Crop::whole(size),
            sample,
            shadows: shadows.as_ref(),
            keeps_shadows: false,
            culls_occluded: sample.summed_count > 1,
            paths: None,
            temporal: None,
            upscaled_size: None,
            worlds: self
                .tables
                .tlas
                .as_ref()
                .map(|plan| WorldTlases { plan, count: batch.worlds().len() as u32 }),
            targets,
        };
        render_views(frame, passes, &request)?;

        let (Destination::Host(pool), true) = (destination, sample.is_last()) else {
            return Ok(None);
        };
        let mut readback = Readback { planes: Vec::new(), counts: None };
        for (channel, plane) in planes {
            let buffer = pool.take(frame.device, (channel.bytes(size) * views.len()) as u64)?;
            frame.graph.read_back_buffer(plane.buffer, &buffer);
            readback.planes.push((channel, buffer));
        }
        Ok(Some(readback))
    }

    fn size_lists(&self, frame: &mut FrameContext, size: [u32; 2], destination: &Destination) {
        frame.scene.cluster_count = self.tables.layout.cluster_count;
        frame.draws_overflow = self.is_safe && matches!(destination, Destination::Device(_));
        if self.holds_all_clusters {
            frame.capacities.visible_clusters = MAX_SLOTS;
        }
        let pixels = u64::from(size[0] * size[1]) * self.views_per_batch as u64;
        frame.capacities.tiles = frame.capacities.tiles.max((pixels / PIXELS_PER_TILE) as u32);
    }
}

/// Estimates the memory that one view's images take.
fn pixel_bytes(frame: &FrameContext, job: &WorldsJob) -> u64 {
    let settings = job.settings;
    let is_fused = shades_to_display(frame)
        && job.samples() == 1
        && !settings.ambient_occlusion
        && settings.ground.is_none()
        && frame.raster_mode == RasterMode::Compute
        && !job.channels.contains(&Channel::Linear);
    let has_layers = frame.scene.needs.uses_list(LIST_LAYERED);
    let per_pixel = (if is_fused { FUSED_BYTES_PER_PIXEL } else { BYTES_PER_PIXEL })
        + u64::from(has_layers) * LAYER_BYTES_PER_PIXEL
        + indirect::bytes_per_pixel(frame);
    let lights = frame.world.lights().set();
    per_pixel * u64::from(job.size[0] * job.size[1])
        + light_clusters::grid_bytes(job.size, lights.count - lights.unranged_count)
}

/// The memory that one world's tables take.
fn table_bytes(Tables { layout, tlas, .. }: &Tables) -> u64 {
    let instance = size_of::<Instance>() + size_of::<InstanceShading>() + size_of::<Motion>();
    let bytes = layout.instances.len() * instance
        + layout.materials.len() * size_of::<Material>()
        + layout.lights.len() * size_of::<Light>()
        + tlas
            .as_ref()
            .map_or(0, |tlas| (tlas.topology.len() + tlas.slots.len()) * size_of::<BvhNode>());
    bytes as u64
}
