//! Culls instances and then clusters for a batch of views, with no CPU work for each draw.

mod depth_pyramid;

use bytemuck::Zeroable;
use pyrolith_assets::Cluster;
use pyrolith_gpu::AdapterKind;
use pyrolith_graph::{Bindings, BufferHandle, Dispatch, Graph};

pub(crate) use self::depth_pyramid::DepthPyramid;
use crate::frame::{FrameContext, RasterMode, ViewBatch, VisibleClusters};
use crate::shaders::{
    self, CHUNK_TRIANGLES, CULL_GROUP, Compact, CountCandidates, CountVisible, CullClusters,
    CullInputs, CullInstances, IndirectWork, MAX_WORKGROUPS, VisibleCluster,
};
use crate::world::SceneBindings;
use crate::{Error, Result};

/// What views are drawn for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PassKind {
    Picture,
    Shadows,
}

/// The views to cull for. Unlike those of a [`ViewBatch`], they may differ in size.
#[derive(Clone, Copy)]
pub(crate) struct CullViews {
    pub kind: PassKind,
    /// The rasterizer that the lists are for.
    pub mode: RasterMode,
    pub rows: BufferHandle,
    pub count: u32,
    pub max_instances: u32,
    /// The error that a level of detail may have, in pixels, or 0 for full detail.
    pub lod_error: f32,
}

impl CullViews {
    pub fn of_picture(views: ViewBatch, mode: RasterMode, lod_error: f32) -> Self {
        let ViewBatch { rows, count, max_instances, .. } = views;
        Self { kind: PassKind::Picture, mode, rows, count, max_instances, lod_error }
    }

    fn chunk_triangles(&self) -> u32 {
        match self.mode {
            RasterMode::Hardware => CHUNK_TRIANGLES,
            RasterMode::Compute => Cluster::MAX_TRIANGLES as u32,
        }
    }

    /// Fails if the pairs or the candidates could be too many to number.
    pub fn check(&self, scene: &SceneBindings) -> Result<()> {
        let per_view = scene.cluster_count.max(self.max_instances.into());
        match i32::try_from(per_view * u64::from(self.count)) {
            Ok(_) => Ok(()),
            Err(_) => Err(Error::TooMuchGeometry),
        }
    }
}

/// One phase of culling: the lists of chunks to rasterize, and the clusters of all phases so far.
#[derive(Clone, Copy)]
pub(crate) struct CullPhase {
    pub views: CullViews,
    pub visible: VisibleClusters,
    /// The indirect arguments of the commands that rasterize the lists.
    pub work: BufferHandle,
    scene: SceneBindings,
    group_offsets: BufferHandle,
    pair_offsets: BufferHandle,
    passed: BufferHandle,
}

/// The first phase, which leaves out what `occluders` hide. `views` must have been [checked](CullViews::check).
pub(crate) fn cull(
    frame: &mut FrameContext,
    views: CullViews,
    occluders: Option<DepthPyramid>,
) -> CullPhase {
    let capacity = max_candidates(views, &frame.scene).min(frame.capacities.visible_clusters);
    let clusters = frame.graph.buffer::<VisibleCluster>("visible clusters", capacity.into());
    let phase = CullPhase::new(frame.graph, views, frame.scene, clusters, capacity);
    phase.add_passes(frame, occluders, None);
    phase
}

/// The second phase, for what the `first` left out and `occluders` do not hide.
pub(crate) fn cull_remaining(
    frame: &mut FrameContext,
    first: CullPhase,
    occluders: DepthPyramid,
) -> CullPhase {
    let VisibleClusters { clusters, capacity, .. } = first.visible;
    let phase = CullPhase::new(frame.graph, first.views, frame.scene, clusters, capacity);
    phase.add_passes(frame, Some(occluders), Some(first));
    phase
}

fn max_candidates(views: CullViews, scene: &SceneBindings) -> u32 {
    (scene.cluster_count as u32 * views.count).max(1)
}

impl CullPhase {
    fn new(
        graph: &mut Graph,
        views: CullViews,
        scene: SceneBindings,
        clusters: BufferHandle,
        capacity: u32,
    ) -> Self {
        let pairs = u64::from(views.max_instances * views.count);
        let chunk_capacity = capacity * (Cluster::MAX_TRIANGLES as u32 / views.chunk_triangles());
        let candidate_groups = max_candidates(views, &scene).div_ceil(CULL_GROUP);
        Self {
            views,
            visible: VisibleClusters {
                clusters,
                chunks: graph.buffer::<u32>("chunks", chunk_capacity.into()),
                capacity,
                chunk_capacity,
            },
            work: graph.buffer::<IndirectWork>("indirect work", 1),
            scene,
            group_offsets: graph
                .buffer::<[u32; 4]>("group offsets", pairs.div_ceil(CULL_GROUP.into())),
            pair_offsets: graph.buffer::<u32>("pair offsets", pairs),
            passed: graph.buffer::<[u8; CULL_GROUP as usize / 8]>(
                "passed candidates",
                candidate_groups.into(),
            ),
        }
    }

    fn add_passes(
        self,
        frame: &mut FrameContext,
        occluders: Option<DepthPyramid>,
        previous: Option<Self>,
    ) {
        let Self { views, visible, work, scene, group_offsets, pair_offsets, passed } = self;
        let is_software = frame.device.adapter().kind == AdapterKind::Software;
        let few_clusters = if is_software { 128 } else { 4096 };
        let (graph, list_sizes) = (&mut *frame.graph, frame.list_sizes);
        let pair_groups = (views.max_instances * views.count).div_ceil(CULL_GROUP);
        let candidate_groups = max_candidates(views, &scene).div_ceil(CULL_GROUP);
        let group_counts = graph.buffer::<[u32; 4]>("group counts", candidate_groups.into());
        let words = candidate_groups * (CULL_GROUP / 32);
        let pair_ranges = graph.buffer::<[u32; 2]>("pairs of candidates", words.into());
        let variant = [scene.needs.geometry_features];
        let each_pair =
            Dispatch::groups([pair_groups.min(MAX_WORKGROUPS), 1, 1]).specialized(variant);
        let each_candidate = Dispatch::indirect(work, 0).specialized(variant);
        let once = Dispatch::groups([1, 1, 1]);

        graph.compute_shader("cull instances", each_pair, move |pass| {
            pass.write(group_offsets);
            pass.write(pair_offsets);
            CullInstances {
                cull: self.inputs(pass),
                depth_pyramid: occluders.map_or(Zeroable::zeroed(), |pyramid| pyramid.read(pass)),
                awaits_materials: scene.awaits_materials.into(),
                padding: 0,
            }
        });
        graph.compute_shader("cull instances", once, move |pass| CountCandidates {
            group_offsets: pass.write(group_offsets),
            work: pass.write(work),
            group_count: pair_groups,
            padding: 0,
        });
        graph.compute_shader("cull clusters", each_candidate, move |pass| CullClusters {
            cull: self.inputs(pass),
            depth_pyramid: occluders.map_or(Zeroable::zeroed(), |pyramid| pyramid.read(pass)),
            work: pass.read(work),
            passed: pass.write(passed),
            pair_ranges: pass.write(pair_ranges),
            group_counts: pass.write(group_counts),
            drawn_offsets: previous.map_or(Zeroable::zeroed(), |phase| phase.offsets(pass)),
            drawn: previous.map(|phase| pass.read(phase.passed)).unwrap_or_default(),
        });
        graph.compute_shader("cull clusters", once, move |pass| {
            let work = pass.write(work);
            CountVisible {
                work,
                previous: previous.map_or(work, |phase| pass.read(phase.work)),
                group_counts: pass.write(group_counts),
                list_sizes: pass.write_shared(list_sizes),
                chunk_capacity: visible.chunk_capacity,
                has_previous: previous.is_some().into(),
                few_clusters,
                padding: 0,
            }
        });
        graph.compute_shader("cull clusters", each_candidate, move |pass| Compact {
            cull: self.inputs(pass),
            visible: visible.write(pass),
            work: pass.read(work),
            passed: pass.read(passed),
            pair_ranges: pass.read(pair_ranges),
            group_counts: pass.read(group_counts),
        });
    }

    fn inputs(&self, pass: &mut Bindings) -> CullInputs {
        let Self { views, scene, .. } = self;
        CullInputs {
            scene: scene.read(pass),
            views: pass.read(views.rows),
            offsets: self.offsets(pass),
            // Lavapipe may read it even where `lod_error` is 0, so it is never null.
            lod_geometries: pass.read(scene.lod_geometries.unwrap_or(scene.geometries)),
            pairs_per_view: views.max_instances,
            pair_count: views.max_instances * views.count,
            is_shadow_pass: (views.kind == PassKind::Shadows).into(),
            lod_error: views.lod_error,
            chunk_shift: views.chunk_triangles().ilog2(),
            padding: 0,
        }
    }

    fn offsets(&self, pass: &mut Bindings) -> shaders::CandidateOffsets {
        shaders::CandidateOffsets {
            group_offsets: pass.read(self.group_offsets),
            pair_offsets: pass.read(self.pair_offsets),
        }
    }
}
