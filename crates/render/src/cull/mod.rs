//! Culls instances and then clusters against an array of views, with no CPU work for each draw.

use pyrolith_assets::Cluster;
use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

use crate::frame::Frame;
use crate::shaders::{
    CHUNK_TRIANGLES, CULL_GROUP, Candidates, Compact, CountCandidates, CountVisible, CullClusters,
    CullInstances, MAX_WORKGROUPS, View, VisibleCluster, VisibleSet, Work,
};
use crate::{Error, Result};

const CHUNKS_PER_CLUSTER: u32 = Cluster::MAX_TRIANGLES as u32 / CHUNK_TRIANGLES;

/// What views are drawn for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Picture,
    Shadows,
}

/// The clusters that some view sees, and the lists of chunks to rasterize.
#[derive(Clone, Copy)]
pub(crate) struct Visible {
    pub work: BufferHandle,
    pub purpose: Purpose,
    pub view_count: usize,
    views: BufferHandle,
    clusters: BufferHandle,
    chunks: BufferHandle,
    capacity: u32,
}

impl Visible {
    pub fn read(&self, pass: &mut Bindings) -> VisibleSet {
        self.bind(pass, Bindings::read)
    }

    fn bind<'a>(&self, pass: &mut Bindings<'a>, access: Access<'a>) -> VisibleSet {
        VisibleSet {
            views: pass.read(self.views),
            clusters: access(pass, self.clusters),
            chunks: access(pass, self.chunks),
            cluster_capacity: self.capacity,
            chunk_capacity: self.capacity * CHUNKS_PER_CLUSTER,
        }
    }
}

/// [`Bindings::read`] or [`Bindings::write`].
type Access<'a> = fn(&mut Bindings<'a>, BufferHandle) -> BufferAddress;

#[derive(Clone, Copy)]
struct Pairs {
    before_group: BufferHandle,
    before_pair: BufferHandle,
    instance_count: u32,
    count: u32,
    purpose: Purpose,
}

impl Pairs {
    fn bind<'a>(&self, pass: &mut Bindings<'a>, access: Access<'a>) -> Candidates {
        Candidates {
            before_group: access(pass, self.before_group),
            before_pair: access(pass, self.before_pair),
            instance_count: self.instance_count,
            pair_count: self.count,
            are_for_shadows: (self.purpose == Purpose::Shadows).into(),
            padding: 0,
        }
    }
}

pub(crate) fn cull(frame: &mut Frame, views: &[View], purpose: Purpose) -> Result<Visible> {
    let Frame { graph, scene, demand, .. } = frame;
    let (scene, demand) = (*scene, *demand);
    let in_all_views = |count: u64| {
        let total = i32::try_from(count * views.len() as u64);
        total.map(i32::cast_unsigned).map_err(|_| Error::TooMuchGeometry)
    };
    let pair_count = in_all_views(scene.instance_count.into())?;
    let most_candidates = in_all_views(scene.cluster_count)?.max(1);
    let (pair_groups, groups) =
        (pair_count.div_ceil(CULL_GROUP), most_candidates.div_ceil(CULL_GROUP));

    let pairs = Pairs {
        before_group: graph.buffer::<[u32; 4]>("candidates before each group", pair_groups.into()),
        before_pair: graph.buffer::<u32>("candidates before each instance", pair_count.into()),
        instance_count: scene.instance_count,
        count: pair_count,
        purpose,
    };
    let passed = graph.buffer::<[u8; CULL_GROUP as usize / 8]>("passed candidates", groups.into());
    let room = graph.buffer::<[u32; 4]>("room before each group", groups.into());
    let capacity = most_candidates.min(frame.capacities.visible_clusters);
    let visible = Visible {
        work: graph.buffer::<Work>("raster work", 1),
        purpose,
        view_count: views.len(),
        views: graph.upload("views", views),
        clusters: graph.buffer::<VisibleCluster>("visible clusters", capacity.into()),
        chunks: graph.buffer::<[u32; CHUNKS_PER_CLUSTER as usize]>("chunks", capacity.into()),
        capacity,
    };

    let each_pair = Dispatch::groups([pair_groups.min(MAX_WORKGROUPS), 1, 1]);
    let each_candidate = Dispatch::indirect(visible.work, 0);
    let once = Dispatch::groups([1, 1, 1]);
    graph.compute("cull instances", each_pair, move |pass| CullInstances {
        scene: scene.read(pass),
        candidates: pairs.bind(pass, Bindings::write),
        views: pass.read(visible.views),
        awaits_materials: scene.awaits_materials.into(),
        padding: 0,
    });
    graph.compute("cull instances", once, move |pass| CountCandidates {
        candidates: pairs.bind(pass, Bindings::write),
        work: pass.write(visible.work),
    });
    graph.compute("cull clusters", each_candidate, move |pass| CullClusters {
        scene: scene.read(pass),
        candidates: pairs.bind(pass, Bindings::read),
        views: pass.read(visible.views),
        work: pass.read(visible.work),
        passed: pass.write(passed),
        room: pass.write(room),
    });
    graph.compute("cull clusters", once, move |pass| CountVisible {
        work: pass.write(visible.work),
        room: pass.write(room),
        demand: pass.write(demand),
        chunk_capacity: capacity * CHUNKS_PER_CLUSTER,
        padding: 0,
    });
    graph.compute("cull clusters", each_candidate, move |pass| Compact {
        scene: scene.read(pass),
        candidates: pairs.bind(pass, Bindings::read),
        visible: visible.bind(pass, Bindings::write),
        work: pass.read(visible.work),
        passed: pass.read(passed),
        room: pass.read(room),
    });
    Ok(visible)
}
