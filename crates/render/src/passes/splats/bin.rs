//! Projects a batch's splats, and lists those of each tile from near to far.
//!
//! The splats are sorted by depth before they are listed for their tiles, so the longer list is sorted
//! by its few bits of tile alone.

use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

use super::radix_sort::KeyLists;
use crate::frame::{FrameContext, ViewBatch, Views};
use crate::shaders::{
    self, CountSplatTiles, DEPTH_KEY_BITS, FindSplatTiles, ListSplatTiles, MAX_WORKGROUPS, NONE,
    ProjectSplats, ProjectedSplat, SPLAT_GROUP, SPLAT_TILE,
};
use crate::{Error, Result};

/// The projected splats of more would pass 4 GiB.
const MAX_SPLATS: u64 = 1 << 27;
/// The list of a view grows no longer than this, unless that is less than two entries for each splat.
const MAX_ENTRIES: u64 = 1 << 26;
/// A list has at least this many entries for each splat and for each tile, and more once frames need them.
const ENTRIES_PER_SPLAT: u64 = 3;
const ENTRIES_PER_TILE: u64 = 256;
/// The variance of the low-pass filter that clouds are trained with, in square pixels.
const DILATION: f32 = 0.3;

/// The splats of each tile of a batch.
#[derive(Clone, Copy)]
pub(crate) struct BinnedSplats {
    pub(super) views: ViewBatch,
    pub(super) is_linear: bool,
    pub(super) slots: CloudSlots,
    pub(super) projected: BufferHandle,
    pub(super) slopes: BufferHandle,
    pub(super) by_depth: KeyLists,
    pub(super) tiles: TileLists,
}

#[derive(Clone, Copy)]
pub(super) struct CloudSlots {
    rows: BufferHandle,
    count: u32,
    capacity: u32,
}

impl CloudSlots {
    pub fn read(self, pass: &mut Bindings) -> shaders::CloudSlots {
        let Self { rows, count, capacity } = self;
        shaders::CloudSlots { rows: pass.read(rows), count, capacity }
    }
}

/// The list cannot overflow. It holds the nearest splats, and each tile searches the rest itself.
#[derive(Clone, Copy)]
pub(super) struct TileLists {
    pub entries: KeyLists,
    pub starts: BufferHandle,
    pub sorted_rectangles: BufferHandle,
    pub listed_counts: BufferHandle,
}

/// Returns `None` if the scene has no splats. `batch` is that of `views`. If it is to be upscaled, the
/// output's pixels are `footprint` of its own wide.
pub(crate) fn bin_splats(
    frame: &mut FrameContext,
    views: Views,
    batch: ViewBatch,
    footprint: Option<f32>,
) -> Result<Option<BinnedSplats>> {
    let scene = frame.scene;
    let Some((rows, count)) = scene.cloud_slots else { return Ok(None) };
    if scene.splats.count > MAX_SPLATS {
        return Err(Error::TooManySplats { count: scene.splats.count, limit: MAX_SPLATS });
    }
    // Splats are filtered already, so only upscaling has a use for jitter.
    let views = if footprint.is_some() { batch } else { views.without_jitter(frame, batch)? };
    let slots = CloudSlots { rows, count, capacity: scene.splats.count as u32 };
    let (graph, total) = (&mut *frame.graph, scene.splats.count * u64::from(views.count));
    let keys = KeyLists::new(graph, slots.capacity, views.count);
    let projected = graph.buffer::<ProjectedSplat>("projected splats", total);
    let slopes = graph.buffer::<[f32; 2]>("slopes of splats", total);
    let rectangles = graph.buffer::<[u32; 2]>("tiles of splats", total);
    let is_linear = !scene.splats.has_srgb;
    let groups = (slots.capacity / SPLAT_GROUP).min(MAX_WORKGROUPS);
    let each_splat = Dispatch::groups([groups, views.count, 1]);
    graph.compute_shader("project splats", each_splat, move |pass| ProjectSplats {
        views: views.read(pass),
        scene: scene.read(pass),
        slots: slots.read(pass),
        keys: keys.write(pass),
        projected: pass.write(projected),
        slopes: pass.write(slopes),
        rectangles: pass.write(rectangles),
        layer: shaders::SplatLayer { color: NONE, is_linear: is_linear.into() },
        dilation: DILATION * footprint.unwrap_or(1.0).powi(2),
        padding: 0,
    });
    let by_depth = keys.sorted(graph, "sort splats by depth", DEPTH_KEY_BITS);
    let tiles = list_tiles(frame, views.size(), by_depth, rectangles);
    Ok(Some(BinnedSplats { views, is_linear, slots, projected, slopes, by_depth, tiles }))
}

fn list_tiles(
    frame: &mut FrameContext,
    size: [u32; 2],
    by_depth: KeyLists,
    rectangles: BufferHandle,
) -> TileLists {
    const NAME: &str = "list splats of tiles";
    let (capacity, list_sizes) = (entry_capacity(frame, size) as u32, frame.list_sizes);
    let (graph, view_count) = (&mut *frame.graph, by_depth.view_count);
    let per_view = |count: u32| u64::from(count) * u64::from(view_count);
    let [tiles_across, tiles_down] = tile_grid(size);
    let tile_count = tiles_across * tiles_down;

    let sorted_rectangles =
        graph.buffer::<[u32; 2]>("sorted tiles of splats", per_view(by_depth.capacity));
    let block_counts = graph.buffer::<u64>("tiles of blocks", per_view(by_depth.block_count()));
    graph.compute_shader(NAME, by_depth.each_block(), move |pass| CountSplatTiles {
        by_depth: by_depth.read(pass),
        rectangles: pass.read(rectangles),
        sorted_rectangles: pass.write(sorted_rectangles),
        block_counts: pass.write(block_counts),
    });
    let unsorted = KeyLists::new(graph, capacity, view_count);
    let listed_counts = graph.buffer::<u32>("listed splats", view_count.into());
    graph.compute_shader(NAME, by_depth.each_block(), move |pass| ListSplatTiles {
        by_depth: by_depth.read(pass),
        sorted_rectangles: pass.read(sorted_rectangles),
        block_counts: pass.read(block_counts),
        entries: unsorted.write(pass),
        listed_counts: pass.write(listed_counts),
        list_sizes: pass.write_shared(list_sizes),
        tiles_across,
        padding: 0,
    });

    let entries =
        unsorted.sorted(graph, "sort splats by tile", tile_count.next_power_of_two().ilog2());
    let starts = graph.buffer::<u32>("first splats of tiles", per_view(tile_count + 1));
    let each_tile = Dispatch::threads([tile_count + 1, view_count, 1]);
    graph.compute_shader(NAME, each_tile, move |pass| FindSplatTiles {
        entries: entries.read(pass),
        tile_starts: pass.write(starts),
        tile_count,
        padding: 0,
    });
    TileLists { entries, starts, sorted_rectangles, listed_counts }
}

/// The tiles across and down a view.
pub(super) fn tile_grid(size: [u32; 2]) -> [u32; 2] {
    size.map(|side| side.div_ceil(SPLAT_TILE))
}

/// The entries that the list of one view has room for.
fn entry_capacity(frame: &FrameContext, size: [u32; 2]) -> u64 {
    let (splats, tiles) = (frame.scene.splats.count, tile_grid(size).map(u64::from));
    let tiles = tiles[0] * tiles[1];
    let least = ENTRIES_PER_SPLAT * splats + ENTRIES_PER_TILE * tiles;
    let wanted = least.max(frame.capacities.splat_entries.into());
    wanted.min(splats * tiles).min(MAX_ENTRIES.max(2 * splats))
}

/// Estimates the memory that the splats of one view of `size` pixels take.
pub(crate) fn bytes_per_view(frame: &FrameContext, size: [u32; 2]) -> u64 {
    // A splat has its slope, its rectangle and its key, of which the last two are moved to other lists.
    const PER_SPLAT: u64 = size_of::<ProjectedSplat>() as u64 + 8 + 2 * 16;
    const PER_ENTRY: u64 = 16;
    const PER_PIXEL: u64 = 48;
    match frame.scene.splats.count {
        0 => 0,
        count => {
            PER_SPLAT * count
                + PER_ENTRY * entry_capacity(frame, size)
                + PER_PIXEL * u64::from(size[0] * size[1])
        }
    }
}
