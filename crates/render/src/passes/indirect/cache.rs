//! The radiance cache of a viewport, which a few long paths keep up to date for the many short ones.

use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

use crate::Result;
use crate::frame::FrameContext;
use crate::frame::temporal::Temporal;
use crate::shaders::{self, CacheEntry, DetectChange, ResolveCache};

const NAME: &str = "resolve radiance cache";
/// One path starts in each square of this many pixels, and the grid of paths has these sides at least and at most.
const PIXELS_PER_PATH: u32 = 6;
const GRID_SIDES: [u32; 2] = [64, 320];
const ENTRIES_PER_PATH: u32 = 16;
/// A cell is as wide as this many paths are apart, so that it has a few samples from each frame.
const PATHS_PER_CELL: f32 = 8.0;
/// A cell's mean spans this many frames while the light settles, and this many afterwards.
const SETTLING_FRAMES: f32 = 4.0;
const STILL_FRAMES: f32 = 48.0;

#[derive(Clone, Copy)]
pub(super) struct RadianceCache {
    entries: BufferHandle,
    sums: BufferHandle,
    /// The workgroups of 8 × 8 paths that update it, and the sums that they write.
    pub update_groups: [u32; 2],
    pub changes: BufferHandle,
    /// This holds the fraction of the pixels' history that is still right.
    pub retention: BufferHandle,
    capacity: u32,
    relative_cell_size: f32,
    temporal: Temporal,
}

impl RadianceCache {
    /// The cache of a view of `size` pixels, whose cells are placed relative to an `anchor`.
    pub fn from_history(
        frame: &mut FrameContext,
        size: [u32; 2],
        anchor: [f32; 3],
        temporal: Temporal,
    ) -> Result<Self> {
        let [least, most] = GRID_SIDES;
        let update_groups =
            size.map(|side| (side / PIXELS_PER_PATH).clamp(least, most).div_ceil(8));
        let group_count = update_groups[0] * update_groups[1];
        let capacity = (64 * group_count * ENTRIES_PER_PATH).next_power_of_two();
        let bytes = size_of::<CacheEntry>() as u64 * u64::from(capacity);
        let [x, y, z] = anchor.map(|value| u64::from(value.to_bits()));
        let mut kept_buffer = |key, bytes| -> Result<_> {
            let (buffer, is_valid) = frame.history_buffer(key, bytes, x << 32 ^ y << 16 ^ z)?;
            if !is_valid || temporal.weight == 1 {
                frame.graph.clear(buffer);
            }
            Ok(buffer)
        };
        Ok(Self {
            entries: kept_buffer("radiance cache", bytes)?,
            sums: kept_buffer("sums of the cache", bytes)?,
            retention: kept_buffer("retention", 4)?,
            update_groups,
            changes: frame.graph.buffer::<[f32; 4]>("changes of light", group_count.into()),
            capacity,
            relative_cell_size: PATHS_PER_CELL / (64.0 * group_count as f32).sqrt(),
            temporal,
        })
    }

    /// Adds what this frame's paths have deposited, for the next frame to read.
    pub fn resolve(self, frame: &mut FrameContext) {
        let Self { changes, retention, update_groups: [columns, rows], temporal, .. } = self;
        frame.graph.compute_shader(NAME, Dispatch::groups([1; 3]), move |pass| DetectChange {
            changes: pass.read(changes),
            retention: pass.write(retention),
            change_count: columns * rows,
            may_have_changed: temporal.is_light_settling.into(),
        });
        let span = if temporal.is_light_settling { SETTLING_FRAMES } else { STILL_FRAMES };
        frame.graph.compute_shader(NAME, Dispatch::threads([self.capacity, 1, 1]), move |pass| {
            ResolveCache {
                cache: self.write(pass),
                retention: pass.read(retention),
                decay: 1.0 - span.recip(),
                padding: 0,
            }
        });
    }

    pub fn write(&self, pass: &mut Bindings) -> shaders::RadianceCache {
        let Self { entries, sums, capacity, relative_cell_size, .. } = *self;
        let (entries, sums) = (pass.write(entries), pass.write(sums));
        shaders::RadianceCache { entries, sums, capacity, relative_cell_size }
    }
}
