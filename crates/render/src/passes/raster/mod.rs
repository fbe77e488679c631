//! Two interchangeable rasterizers, each from visible clusters to a buffer of depths and ids.

mod compute;
mod hardware;

use std::mem::offset_of;

use bytemuck::Zeroable;
use pyrolith_gpu::{Adapter, Feature};
use pyrolith_graph::{Bindings, BufferHandle};

use crate::frame::FrameContext;
use crate::passes::cull::{Culling, DepthPyramid, PassKind, Visible};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    self, ChunkList, FEATURE_TRANSMISSION, Fragment, IndirectWork, LIST_LAYERED, LIST_MASKED,
    LIST_OPAQUE, RasterTarget, View,
};
use crate::{Error, Rasterizer, Result};

/// The longest side of a view, which keeps it well inside the compute rasterizer's guard band.
pub(crate) const MAX_VIEW_SIZE: u32 = 8192;

/// With fewer clusters, a second round of culling costs more than drawing them all.
const CLUSTERS_WORTH_OCCLUDING: u64 = 1024;

/// A rasterizer that the adapter can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RasterMode {
    Hardware,
    Compute,
}

impl RasterMode {
    pub fn choose(wanted: Rasterizer, adapter: &Adapter) -> Result<Self> {
        match (wanted, adapter.supports(Feature::Int64Atomics)) {
            (Rasterizer::Compute, false) => Err(Error::NoComputeRasterizer(adapter.name.clone())),
            (Rasterizer::Hardware, _) | (_, false) => Ok(Self::Hardware),
            (_, true) => Ok(Self::Compute),
        }
    }
}

/// What each pixel of the picture shows.
#[derive(Clone, Copy)]
pub(crate) struct VisibilityBuffer {
    pub visible: Visible,
    /// The depth and id of the nearest opaque surface.
    pub pixels: BufferHandle,
    /// What is in front of it, if the scene has blended or transmissive surfaces.
    pub layers: Option<Layers>,
}

impl VisibilityBuffer {
    /// All zero if there are none.
    pub fn read_layers(&self, pass: &mut Bindings) -> shaders::Layers {
        self.layers.map_or(Zeroable::zeroed(), |layers| layers.read(pass))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Layers {
    heads: BufferHandle,
    fragments: BufferHandle,
    capacity: u32,
}

impl Layers {
    pub fn read(&self, pass: &mut Bindings) -> shaders::Layers {
        let (heads, fragments) = (pass.read(self.heads), pass.read(self.fragments));
        shaders::Layers { heads, fragments, capacity: self.capacity, padding: 0 }
    }

    pub fn write(&self, pass: &mut Bindings) -> shaders::Layers {
        let (heads, fragments) = (pass.write(self.heads), pass.write(self.fragments));
        shaders::Layers { heads, fragments, capacity: self.capacity, padding: 0 }
    }
}

#[derive(Clone, Copy)]
struct Target {
    pixels: BufferHandle,
    size: [u32; 2],
    layers: Option<Layers>,
    list_sizes: BufferHandle,
}

impl Target {
    fn write(&self, pass: &mut Bindings) -> RasterTarget {
        RasterTarget {
            pixels: pass.write(self.pixels),
            size: self.size,
            layers: self.layers.map_or(Zeroable::zeroed(), |layers| layers.write(pass)),
            list_sizes: pass.write_shared(self.list_sizes),
        }
    }
}

/// Culls the scene for `view`, and draws it to a new visibility buffer.
///
/// The first round draws what the last frame's `depth_pyramid` do not hide. The result gives new ones, and
/// a second round draws what those no longer hide: Haar and Aaltonen, "GPU-Driven Rendering
/// Pipelines", 2015.
pub(crate) fn rasterize(
    frame: &mut FrameContext,
    view: View,
    depth_pyramid: &mut Option<DepthPyramid>,
) -> Result<VisibilityBuffer> {
    let (size, area) = (view.size, u64::from(view.size[0] * view.size[1]));
    let pixels = frame.graph.buffer::<u64>("visibility", area);
    let target = Target { pixels, size, layers: None, list_sizes: frame.list_sizes };
    let occludes = frame.culls_occluded && frame.scene.cluster_count >= CLUSTERS_WORTH_OCCLUDING;
    let previous = depth_pyramid.take().filter(|_| occludes);

    let first = Culling::new(frame, &[view], PassKind::Picture)?.first(frame, previous.as_ref());
    let mut nearest = Nearest::new(frame, PassKind::Picture, target);
    nearest.draw(frame, first);
    *depth_pyramid =
        occludes.then(|| DepthPyramid::new(frame, view, pixels, previous)).transpose()?;
    let second = depth_pyramid.as_ref().and_then(|depth_pyramid| first.rest(frame, depth_pyramid));
    second.into_iter().for_each(|second| nearest.draw(frame, second));

    let layers = frame.scene.uses_list(LIST_LAYERED).then(|| {
        let capacity = frame.capacities.fragments;
        let heads = frame.graph.buffer::<u32>("first layers", area);
        let new = || frame.graph.buffer::<Fragment>("layers", u64::from(capacity) + 1);
        let fragments = *frame.fragments.get_or_insert_with(new);
        frame.graph.clear(heads);
        let layers = Layers { heads, fragments, capacity };
        let target = Target { layers: Some(layers), ..target };
        for visible in [first].into_iter().chain(second) {
            match frame.method {
                RasterMode::Hardware => hardware::draw_layers(frame, visible, target),
                RasterMode::Compute => compute::draw(frame, visible, LIST_LAYERED, target),
            }
        }
        layers
    });
    Ok(VisibilityBuffer { visible: second.unwrap_or(first), pixels, layers })
}

/// Draws every view into its rectangle of `depths`, which has a word for each of `size` pixels.
pub(crate) fn rasterize_depth(
    frame: &mut FrameContext,
    views: &[View],
    depths: BufferHandle,
    size: [u32; 2],
) -> Result<()> {
    let visible = Culling::new(frame, views, PassKind::Shadows)?.first(frame, None);
    let target = Target { pixels: depths, size, layers: None, list_sizes: frame.list_sizes };
    Nearest::new(frame, PassKind::Shadows, target).draw(frame, visible);
    Ok(())
}

/// Keeps the nearest surface in each pixel of a target, over one or more rounds.
struct Nearest {
    target: Target,
    /// Opaque triangles go first, so that the masks which they hide need no test.
    lists: [Option<u32>; 2],
    attachments: Option<hardware::Attachments>,
}

impl Nearest {
    fn new(frame: &mut FrameContext, kind: PassKind, target: Target) -> Self {
        let masks_layers = kind == PassKind::Shadows && frame.scene.uses_list(LIST_LAYERED);
        let is_used = |list| frame.scene.uses_list(list) || list == LIST_MASKED && masks_layers;
        let lists = [LIST_OPAQUE, LIST_MASKED].map(|list| is_used(list).then_some(list));
        let attachments = (frame.method == RasterMode::Hardware && lists != [None; 2])
            .then(|| hardware::Attachments::new(frame, kind, target.size));
        if attachments.is_none() {
            frame.graph.clear(target.pixels);
        }
        Self { target, lists, attachments }
    }

    fn draw(&mut self, frame: &mut FrameContext, visible: Visible) {
        let lists = self.lists.into_iter().flatten();
        match &mut self.attachments {
            Some(attachments) => attachments.draw(frame, visible, lists, self.target),
            None => lists.for_each(|list| compute::draw(frame, visible, list, self.target)),
        }
    }
}

/// The specialization constants of `raster.glsl`.
fn variant(frame: &FrameContext, visible: Visible, list: u32) -> [u32; 3] {
    let needed = match visible.culling.kind {
        PassKind::Picture => frame.scene.shape_features,
        PassKind::Shadows => frame.scene.layered_features & FEATURE_TRANSMISSION,
    };
    [
        list,
        frame.scene.texture_features | needed,
        (visible.culling.kind == PassKind::Shadows).into(),
    ]
}

/// The materials whose holes are cut while `list` is rasterized.
fn reach(visible: Visible, list: u32) -> MaterialFilter<'static> {
    MaterialFilter::Coverage(match (list, visible.culling.kind) {
        (LIST_OPAQUE, _) => 0,
        (_, PassKind::Picture) => 1 << list,
        (_, PassKind::Shadows) => 1 << LIST_MASKED | 1 << LIST_LAYERED,
    })
}

/// Where in [`IndirectWork`] a list's `field` is.
fn argument_offset(list: u32, field: usize) -> u64 {
    (offset_of!(IndirectWork, lists) + list as usize * size_of::<ChunkList>() + field) as u64
}
