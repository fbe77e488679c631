//! What a call for captures comes to: jobs, and the frames that each batch of them takes.

use pyrolith_gpu::AdapterKind;
use pyrolith_scene::internal::SceneExt;
use pyrolith_scene::{Label, Scene};

use super::path_steps::PathSteps;
use crate::frame::jitter::Sample;
use crate::frame::tiles::{Tile, tile_margin, tile_side, tiles};
use crate::{Request, Settings, Shot};

/// All that is to be drawn. A job is one tile of one shot.
pub(super) struct Plan<'a> {
    pub scene: &'a Scene,
    pub shots: &'a [Shot],
    /// The settings have the exposure that was metered.
    pub settings: Settings,
    pub request: &'a Request<'a>,
    pub tiles: Vec<Tile>,
    pub labels: Vec<Label>,
    adapter: AdapterKind,
    traces_among_splats: bool,
}

/// One frame of a batch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The whole image at a reduced size, before the first of its tiles.
    Overview,
    /// One of the [steps](PathSteps) of path tracing.
    Paths(u32),
    /// One sample of the picture. The last also writes the ground truth.
    Sample(Sample),
}

/// An integrated GPU gathers indirect light for this many pixels squared at a time, so that its watchdog does not reset it.
const SLOW_GATHER_SIDE: u32 = 512;

fn gathers_slowly(settings: &Settings, adapter: AdapterKind) -> bool {
    adapter == AdapterKind::Integrated && settings.gi && !settings.traces_paths()
}

impl<'a> Plan<'a> {
    pub fn new(
        scene: &'a Scene,
        shots: &'a [Shot],
        mut settings: Settings,
        request: &'a Request<'a>,
        adapter: AdapterKind,
    ) -> Self {
        if gathers_slowly(&settings, adapter) {
            settings.tile_size = settings.tile_size.min(SLOW_GATHER_SIDE);
        }
        let traces_among_splats = settings.traces_paths() && scene.has_splats();
        if traces_among_splats && settings.path.aperture > 0.0 {
            tracing::warn!("the aperture is ignored, since Gaussian splats have no depth of field");
        }
        if scene.has_only_splats() {
            // Splats are filtered, and are drawn the same for each sample.
            settings.samples = 1;
        }
        let tiles = tiles(request.size, tile_side(&settings), tile_margin(&settings));
        let labels = if request.wants_aovs() { scene.labels() } else { Vec::new() };
        Self { scene, shots, settings, request, tiles, labels, adapter, traces_among_splats }
    }

    pub fn job_count(&self) -> usize {
        self.shots.len() * self.tiles.len()
    }

    pub fn job(&self, job: usize) -> (&Shot, &Tile) {
        (&self.shots[job / self.tiles.len()], &self.tiles[job % self.tiles.len()])
    }

    pub fn is_tiled(&self) -> bool {
        self.tiles.len() > 1
    }

    /// The most jobs that the batch which starts at `first_job` may take, whatever the scene.
    pub fn max_views(&self, first_job: usize) -> usize {
        if self.is_tiled() {
            // Tiles differ in size, and each is large enough to fill the GPU.
            return 1;
        }
        let remaining = self.job_count() - first_job;
        if gathers_slowly(&self.settings, self.adapter) {
            let [width, height] = self.request.size;
            return remaining.min((SLOW_GATHER_SIDE.pow(2) / (width * height)).max(1) as usize);
        }
        if !self.is_traced() {
            return remaining;
        }
        remaining.min(PathSteps::max_views(self.adapter, self.request.size, &self.settings.path))
    }

    /// The frames of the batch that starts at `first_job`, in order, and their number.
    pub fn stages(&self, first_job: usize) -> (impl Iterator<Item = Stage> + use<>, u64) {
        let has_overview = self.is_tiled()
            && self.request.wants_picture()
            && first_job.is_multiple_of(self.tiles.len());
        let steps = if self.is_traced() { self.path_steps(first_job).count() } else { 0 };
        let samples = Sample::of_still(
            self.samples(),
            self.settings.gi && self.settings.debug_view.is_none() && !self.is_traced(),
        );
        let count = u64::from(has_overview) + u64::from(steps) + samples.len() as u64;
        let stages = (has_overview.then_some(Stage::Overview).into_iter())
            .chain((0..steps).map(Stage::Paths))
            .chain(samples.map(Stage::Sample));
        (stages, count)
    }

    /// How many samples the display pass adds up. The path tracer adds up its own, but those do not
    /// smooth the outlines of meshes before splats.
    pub fn samples(&self) -> u32 {
        let is_summed = self.is_rasterized() || (self.is_traced() && self.traces_among_splats);
        if is_summed { self.settings.samples.max(1) } else { 1 }
    }

    pub fn path_steps(&self, first_job: usize) -> PathSteps {
        let size = self.job(first_job).1.crop.size;
        PathSteps::new(self.adapter, size, self.max_views(first_job), &self.settings.path)
    }

    pub fn is_traced(&self) -> bool {
        self.request.wants_picture() && self.settings.traces_paths()
    }

    pub fn is_rasterized(&self) -> bool {
        self.request.wants_picture() && !self.settings.traces_paths()
    }
}
