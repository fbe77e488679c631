//! Culls instances and then clusters against an array of views, with no CPU work for each draw.

mod depth_pyramid;

use bytemuck::Zeroable;
use pyrolith_assets::Cluster;
use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Bindings, BufferHandle, Dispatch, Graph};

pub(crate) use self::depth_pyramid::DepthPyramid;
use self::depth_pyramid::DepthPyramidBindings;
use crate::frame::FrameContext;
use crate::shaders::{
    self, CHUNK_TRIANGLES, CULL_GROUP, Candidates, Compact, CountCandidates, CountVisible,
    CullClusters, CullInstances, IndirectWork, MAX_WORKGROUPS, View, VisibleCluster, VisibleSet,
};
use crate::world::SceneBindings;
use crate::{Error, Result};

const CHUNKS_PER_CLUSTER: u32 = Cluster::MAX_TRIANGLES as u32 / CHUNK_TRIANGLES;

/// What views are drawn for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PassKind {
    Picture,
    Shadows,
}

/// What all rounds of culling for the same views share.
#[derive(Clone, Copy)]
pub(crate) struct Culling {
    pub kind: PassKind,
    pub view_count: usize,
    scene: SceneBindings,
    list_sizes: BufferHandle,
    views: BufferHandle,
    clusters: BufferHandle,
    capacity: u32,
    pair_count: u32,
    most_candidates: u32,
    lod_error: f32,
}

/// One round's lists of chunks to rasterize, with the clusters of all rounds so far.
#[derive(Clone, Copy)]
pub(crate) struct Visible {
    pub culling: Culling,
    pub work: BufferHandle,
    chunks: BufferHandle,
    offsets: CandidateOffsets,
    passed: BufferHandle,
    is_occlusion_culled: bool,
}

/// [`Bindings::read`] or [`Bindings::write`].
type Access<'a> = fn(&mut Bindings<'a>, BufferHandle) -> BufferAddress;

#[derive(Clone, Copy)]
struct CandidateOffsets {
    group_offsets: BufferHandle,
    pair_offsets: BufferHandle,
}

impl CandidateOffsets {
    fn bind<'a>(&self, pass: &mut Bindings<'a>, access: Access<'a>) -> shaders::CandidateOffsets {
        let (group_offsets, pair_offsets) =
            (access(pass, self.group_offsets), access(pass, self.pair_offsets));
        shaders::CandidateOffsets { group_offsets, pair_offsets }
    }
}

/// What one round leaves out, beside what no view holds.
#[derive(Clone, Copy, Default)]
struct Skip {
    behind: Option<DepthPyramidBindings>,
    drawn_by: Option<Visible>,
}

impl Culling {
    pub fn new(frame: &mut FrameContext, views: &[View], kind: PassKind) -> Result<Self> {
        let in_all_views = |count: u64| {
            let total = i32::try_from(count * views.len() as u64);
            total.map(i32::cast_unsigned).map_err(|_| Error::TooMuchGeometry)
        };
        let most_candidates = in_all_views(frame.scene.cluster_count)?.max(1);
        // Each cluster has a slot, and another if a user's pass asks for the hidden ones too.
        let capacity = (2 * most_candidates).min(frame.capacities.visible_clusters);
        Ok(Self {
            kind,
            view_count: views.len(),
            scene: frame.scene,
            list_sizes: frame.list_sizes,
            views: frame.graph.upload("views", views),
            clusters: frame.graph.buffer::<VisibleCluster>("visible clusters", capacity.into()),
            capacity,
            pair_count: in_all_views(frame.scene.instance_count.into())?,
            most_candidates,
            lod_error: frame.lod_error(kind),
        })
    }

    /// The first round. It leaves out what `depth_pyramid` hide.
    pub fn first(self, frame: &mut FrameContext, depth_pyramid: Option<&DepthPyramid>) -> Visible {
        let behind = depth_pyramid.map(|depth_pyramid| depth_pyramid.import(frame));
        self.round(&mut frame.graph, None, Skip { behind, drawn_by: None })
    }

    fn round(self, graph: &mut Graph, previous: Option<Visible>, skip: Skip) -> Visible {
        let (pair_groups, groups) =
            (self.pair_count.div_ceil(CULL_GROUP), self.most_candidates.div_ceil(CULL_GROUP));
        let visible = Visible {
            culling: self,
            work: graph.buffer::<IndirectWork>("raster work", 1),
            chunks: graph
                .buffer::<[u32; CHUNKS_PER_CLUSTER as usize]>("chunks", self.capacity.into()),
            offsets: CandidateOffsets {
                group_offsets: graph
                    .buffer::<[u32; 4]>("candidates before each group", pair_groups.into()),
                pair_offsets: graph
                    .buffer::<u32>("candidates before each instance", self.pair_count.into()),
            },
            passed: graph
                .buffer::<[u8; CULL_GROUP as usize / 8]>("passed candidates", groups.into()),
            is_occlusion_culled: skip.behind.is_some(),
        };
        let group_counts = graph.buffer::<[u32; 4]>("room before each group", groups.into());
        let (Self { scene, views, list_sizes, .. }, Visible { work, passed, .. }) = (self, visible);
        let drawn = skip.drawn_by.map(|drawn| (drawn.offsets, drawn.passed));
        let (previous, behind) = (previous.map(|previous| previous.work), skip.behind);

        let each_pair = Dispatch::groups([pair_groups.min(MAX_WORKGROUPS), 1, 1]);
        let (each_candidate, once) = (Dispatch::indirect(work, 0), Dispatch::groups([1, 1, 1]));
        graph.compute_shader("cull instances", each_pair, move |pass| CullInstances {
            depth_pyramid: DepthPyramidBindings::read(behind, pass),
            scene: scene.read(pass),
            candidates: visible.candidates(pass, Bindings::write),
            views: pass.read(views),
            awaits_materials: scene.awaits_materials.into(),
            padding: 0,
        });
        graph.compute_shader("cull instances", once, move |pass| CountCandidates {
            candidates: visible.candidates(pass, Bindings::write),
            work: pass.write(work),
        });
        graph.compute_shader("cull clusters", each_candidate, move |pass| CullClusters {
            depth_pyramid: DepthPyramidBindings::read(behind, pass),
            scene: scene.read(pass),
            candidates: visible.candidates(pass, Bindings::read),
            views: pass.read(views),
            work: pass.read(work),
            passed: pass.write(passed),
            group_counts: pass.write(group_counts),
            drawn_offsets: drawn.map_or(Zeroable::zeroed(), |(n, _)| n.bind(pass, Bindings::read)),
            drawn: drawn.map(|(_, passed)| pass.read(passed)).unwrap_or_default(),
        });
        graph.compute_shader("cull clusters", once, move |pass| {
            let work = pass.write(work);
            CountVisible {
                work,
                previous: previous.map_or(work, |previous| pass.read(previous)),
                group_counts: pass.write(group_counts),
                list_sizes: pass.write_shared(list_sizes),
                chunk_capacity: self.capacity * CHUNKS_PER_CLUSTER,
                has_previous: previous.is_some().into(),
            }
        });
        graph.compute_shader("cull clusters", each_candidate, move |pass| Compact {
            scene: scene.read(pass),
            candidates: visible.candidates(pass, Bindings::read),
            visible: visible.bind(pass, Bindings::write),
            views: pass.read(views),
            work: pass.read(work),
            passed: pass.read(passed),
            group_counts: pass.read(group_counts),
        });
        visible
    }
}

impl Visible {
    /// A further round, for what this one left out and `depth_pyramid` do not hide. `None` if this one
    /// left nothing out.
    pub fn rest(self, frame: &mut FrameContext, depth_pyramid: &DepthPyramid) -> Option<Self> {
        self.is_occlusion_culled.then(|| {
            let skip = Skip { behind: Some(depth_pyramid.import(frame)), drawn_by: Some(self) };
            self.culling.round(&mut frame.graph, Some(self), skip)
        })
    }

    /// A round that lists all that is in view, hidden or not.
    pub fn with_hidden(self, graph: &mut Graph) -> Self {
        if self.is_occlusion_culled {
            self.culling.round(graph, Some(self), Skip::default())
        } else {
            self
        }
    }

    pub fn read(&self, pass: &mut Bindings) -> VisibleSet {
        self.bind(pass, Bindings::read)
    }

    fn bind<'a>(&self, pass: &mut Bindings<'a>, access: Access<'a>) -> VisibleSet {
        let Culling { views, clusters, capacity, .. } = self.culling;
        VisibleSet {
            views: pass.read(views),
            clusters: access(pass, clusters),
            chunks: access(pass, self.chunks),
            cluster_capacity: capacity,
            chunk_capacity: capacity * CHUNKS_PER_CLUSTER,
        }
    }

    fn candidates<'a>(&self, pass: &mut Bindings<'a>, access: Access<'a>) -> Candidates {
        Candidates {
            offsets: self.offsets.bind(pass, access),
            instance_count: self.culling.scene.instance_count,
            pair_count: self.culling.pair_count,
            is_shadow_pass: (self.culling.kind == PassKind::Shadows).into(),
            lod_error: self.culling.lod_error,
        }
    }
}

impl FrameContext<'_> {
    /// How many pixels a coarser surface may stray by. 0 for full detail.
    pub(crate) fn lod_error(&self, kind: PassKind) -> f32 {
        match kind {
            _ if !self.scene.has_lod || !self.settings.level_of_detail => 0.0,
            PassKind::Picture if self.settings.samples <= 1 => 1.0,
            // Several samples resolve finer things, and a shadow's error must be paid for with bias.
            _ => 0.5,
        }
    }
}
