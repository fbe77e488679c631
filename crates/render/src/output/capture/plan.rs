//! What a call for captures comes to: jobs, and frames for each.

use pyrolith_gpu::AdapterKind;
use pyrolith_scene::{Label, Scene};

use super::path_steps::PathSteps;
use crate::output::capture::tiles::Tile;
use crate::{Request, Settings, Shot};

/// All that is to be drawn. A job is one tile of one shot.
pub(super) struct Plan<'a> {
    pub scene: &'a Scene,
    pub shots: &'a [Shot],
    /// With the exposure that was metered.
    pub settings: Settings,
    pub request: &'a Request<'a>,
    pub tiles: Vec<Tile>,
    pub labels: Vec<Label>,
    pub adapter: AdapterKind,
}

impl Plan<'_> {
    pub fn job_count(&self) -> usize {
        self.shots.len() * self.tiles.len()
    }

    pub fn job(&self, job: usize) -> (&Shot, &Tile) {
        (&self.shots[job / self.tiles.len()], &self.tiles[job % self.tiles.len()])
    }

    /// How many a job takes: one for each sample, or those that trace paths and one that shows them.
    pub fn frames(&self, job: usize) -> u32 {
        self.steps(job).map_or(self.samples(), |steps| steps.count().saturating_add(1))
    }

    /// Those that are displayed one by one.
    pub fn samples(&self) -> u32 {
        if self.is_rasterized() { self.settings.samples.max(1) } else { 1 }
    }

    pub fn steps(&self, job: usize) -> Option<PathSteps> {
        self.is_traced()
            .then(|| PathSteps::new(self.adapter, self.job(job).1.crop.size, &self.settings.path))
    }

    pub fn is_traced(&self) -> bool {
        self.is_lit() && self.settings.traces_paths()
    }

    pub fn is_rasterized(&self) -> bool {
        self.is_lit() && !self.is_traced()
    }

    pub fn is_lit(&self) -> bool {
        self.request.pictures().next().is_some()
    }
}
