//! Two interchangeable rasterizers, each from visible clusters to a buffer of depths and ids.

mod compute;
mod hardware;

use std::mem::offset_of;

use bytemuck::Zeroable;
use pyrolith_graph::{Bindings, BufferHandle};
use smallvec::SmallVec;

use self::hardware::Attachments;
use crate::Result;
use crate::frame::{
    FrameContext, Layers, RasterMode, ViewBatch, VisibilityBuffer, max_batch_views,
};
use crate::passes::cull::{CullPhase, CullViews, DepthPyramid, PassKind, cull, cull_remaining};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    ChunkList, FEATURE_TRANSMISSION, IndirectWork, LIST_LAYERED, LIST_MASKED, LIST_OPAQUE,
    RasterInputs, RasterTarget, SortLayers, View,
};
use crate::world::SceneBindings;

/// With fewer clusters, a second phase of culling costs more than drawing them all.
const MIN_CLUSTERS_TO_OCCLUDE: u64 = 1024;

/// The ways in which a visibility pass may save work.
#[derive(Clone, Copy)]
pub(crate) struct Shortcuts {
    /// The error that a level of detail may have, in pixels, or 0 for full detail.
    pub lod_error: f32,
    pub occlusion_culling: bool,
}

impl Shortcuts {
    pub const NONE: Self = Self { lod_error: 0.0, occlusion_culling: false };
}

/// Culls the scene for a batch of views, and draws it to a new visibility buffer.
///
/// Occlusion culling has two phases. The first draws what the last frame's depths do not hide. The
/// second draws what the first one's depths no longer hide: Haar and Aaltonen, "GPU-Driven Rendering
/// Pipelines", 2015.
pub(crate) fn rasterize(
    frame: &mut FrameContext,
    views: ViewBatch,
    shortcuts: Shortcuts,
) -> Result<VisibilityBuffer> {
    let cull_views = CullViews::of_picture(views, frame.raster_mode, shortcuts.lod_error);
    cull_views.check(&frame.scene)?;
    let mut pyramid = None;
    let mut previous_depths = None;
    if shortcuts.occlusion_culling && frame.scene.cluster_count >= MIN_CLUSTERS_TO_OCCLUDE {
        let (kept, is_valid) = DepthPyramid::from_history(frame, views)?;
        pyramid = Some(kept);
        previous_depths = is_valid.then_some(kept);
    }

    let pixels = frame.graph.buffer::<u64>("visibility", views.pixel_count());
    let target = Target::new(frame, pixels);
    let mut attachments = None;
    if frame.raster_mode == RasterMode::Hardware && !depth_lists(frame, cull_views).is_empty() {
        attachments = Some(Attachments::new(frame, cull_views, views.size()));
    } else {
        frame.graph.clear(pixels);
    }
    let first = cull(frame, cull_views, previous_depths);
    draw_nearest(frame, first, target, attachments.as_mut());
    if let Some(pyramid) = pyramid {
        pyramid.build(frame, pixels);
    }
    let second = previous_depths.map(|rebuilt| cull_remaining(frame, first, rebuilt));
    if let Some(second) = second {
        draw_nearest(frame, second, target, attachments.as_mut());
    }

    let mut layers = None;
    if frame.scene.needs.uses_list(LIST_LAYERED) {
        let heads = frame.graph.buffer::<u32>("first layers", views.pixel_count());
        frame.graph.clear(heads);
        let capacity = frame.capacities.fragments;
        layers = Some(Layers { heads, fragments: frame.fragments, capacity });
        let target = Target { layers, ..target };
        for phase in [first].into_iter().chain(second) {
            match frame.raster_mode {
                RasterMode::Hardware => hardware::draw_layers(frame, phase, target, views.size()),
                RasterMode::Compute => compute::draw(frame, phase, LIST_LAYERED, target),
            }
        }
    }
    Ok(VisibilityBuffer {
        views,
        visible: second.unwrap_or(first).visible,
        pixels,
        layers,
        splats: None,
    })
}

/// Orders each pixel's layers from near to far.
pub(crate) fn sort_layers(frame: &mut FrameContext, visibility: VisibilityBuffer) {
    let VisibilityBuffer { views, layers: Some(layers), .. } = visibility else { return };
    frame.graph.compute_shader("sort layers", views.each_pixel(), move |pass| SortLayers {
        views: views.read(pass),
        layers: layers.write(pass),
    });
}

/// Draws shadow maps, each into its part of `depths`. `rows` holds the same `maps` on the GPU.
pub(crate) fn rasterize_depth(
    frame: &mut FrameContext,
    maps: &[View],
    rows: BufferHandle,
    depths: BufferHandle,
) -> Result<()> {
    let all = CullViews {
        kind: PassKind::Shadows,
        mode: frame.raster_mode,
        rows,
        count: maps.len() as u32,
        max_instances: maps.iter().map(|map| map.instance_count).max().unwrap_or(0),
        lod_error: frame.shadow_lod_error(),
    };
    if frame.raster_mode == RasterMode::Compute {
        return rasterize_depth_in_compute(frame, all, depths);
    }
    all.check(&frame.scene)?;
    let target = Target::new(frame, depths);
    // The layers of an attachment are all of one size.
    let mut by_size = SmallVec::<[View; 16]>::from_slice(maps);
    by_size.sort_unstable_by_key(|map| (map.size, map.first_pixel));
    let max_layers = max_batch_views(frame.device.adapter());
    for layers in by_size.chunk_by(|a, b| a.size == b.size).flat_map(|run| run.chunks(max_layers)) {
        let rows = frame.graph.upload("shadow views", layers);
        let views = CullViews { rows, count: layers.len() as u32, ..all };
        let mut attachments = Attachments::new(frame, views, layers[0].size);
        let phase = cull(frame, views, None);
        draw_nearest(frame, phase, target, Some(&mut attachments));
    }
    Ok(())
}

/// As [`rasterize_depth`], for maps whose sizes only the GPU knows. Every adapter can run it.
pub(crate) fn rasterize_depth_in_compute(
    frame: &mut FrameContext,
    maps: CullViews,
    depths: BufferHandle,
) -> Result<()> {
    maps.check(&frame.scene)?;
    frame.graph.clear(depths);
    let phase = cull(frame, maps, None);
    draw_nearest(frame, phase, Target::new(frame, depths), None);
    Ok(())
}

/// The buffers that a rasterizer writes, and the scene that it reads.
#[derive(Clone, Copy)]
struct Target {
    scene: SceneBindings,
    pixels: BufferHandle,
    layers: Option<Layers>,
    list_sizes: BufferHandle,
}

impl Target {
    fn new(frame: &FrameContext, pixels: BufferHandle) -> Self {
        Self { scene: frame.scene, pixels, layers: None, list_sizes: frame.list_sizes }
    }

    /// The inputs of a pass that draws to attachments only.
    fn read(&self, pass: &mut Bindings, phase: &CullPhase) -> RasterInputs {
        RasterInputs {
            scene: self.scene.read(pass),
            views: pass.read(phase.views.rows),
            visible: phase.visible.read(pass),
            work: pass.read(phase.work),
            target: Zeroable::zeroed(),
        }
    }

    /// The inputs of a pass that writes the buffers.
    fn write(&self, pass: &mut Bindings, phase: &CullPhase) -> RasterInputs {
        let target = RasterTarget {
            pixels: pass.write(self.pixels),
            layers: self.layers.map_or(Zeroable::zeroed(), |layers| layers.write(pass)),
            list_sizes: pass.write_shared(self.list_sizes),
        };
        RasterInputs { target, ..self.read(pass, phase) }
    }
}

/// Keeps the nearest surface in each pixel. With no `attachments` the compute rasterizer draws.
fn draw_nearest(
    frame: &mut FrameContext,
    phase: CullPhase,
    target: Target,
    attachments: Option<&mut Attachments>,
) {
    let lists = depth_lists(frame, phase.views);
    if let Some(attachments) = attachments {
        return attachments.draw(frame, phase, &lists, target);
    }
    for list in lists {
        compute::draw(frame, phase, list, target);
    }
}

/// The lists that write depth. Opaque triangles go first, so that the masks which they hide need no test.
fn depth_lists(frame: &FrameContext, views: CullViews) -> SmallVec<[u32; 2]> {
    let needs = frame.scene.needs;
    let mut lists = SmallVec::new();
    if needs.uses_list(LIST_OPAQUE) {
        lists.push(LIST_OPAQUE);
    }
    if needs.uses_list(LIST_MASKED)
        || (views.kind == PassKind::Shadows && needs.uses_list(LIST_LAYERED))
    {
        lists.push(LIST_MASKED);
    }
    lists
}

/// The specialization constants of `raster.glsl`.
fn variant(frame: &FrameContext, phase: &CullPhase, list: u32) -> [u32; 3] {
    let SceneBindings { needs, texture_features, .. } = frame.scene;
    let features = match phase.views.kind {
        PassKind::Picture => needs.geometry_features,
        PassKind::Shadows => needs.layered_features & FEATURE_TRANSMISSION,
    };
    [texture_features | features, list, (phase.views.kind == PassKind::Shadows).into()]
}

/// The materials whose alpha is tested while `list` is rasterized.
fn alpha_tested(phase: &CullPhase, list: u32) -> MaterialFilter<'static> {
    MaterialFilter::Coverage(match (list, phase.views.kind) {
        (LIST_OPAQUE, _) => 0,
        (_, PassKind::Picture) => 1 << list,
        (_, PassKind::Shadows) => 1 << LIST_MASKED | 1 << LIST_LAYERED,
    })
}

/// The offset in [`IndirectWork`] of a list's `field`.
fn argument_offset(list: u32, field: usize) -> u64 {
    (offset_of!(IndirectWork, lists) + list as usize * size_of::<ChunkList>() + field) as u64
}
