//! Finds the lights that reach each cluster of each view.

use bytemuck::Zeroable;
use pyrolith_graph::Dispatch;

use crate::frame::{FrameContext, LightGrid, ViewBatch};
use crate::shaders::{self, AssignLights, LIGHT_SLICES, LIGHT_TILE};

/// Returns `None` if no light has a range.
pub(crate) fn cluster_lights(frame: &mut FrameContext, views: ViewBatch) -> Option<LightGrid> {
    let constants = grid_constants(views.size(), views.max_ranged_lights);
    let shaders::LightGrid { cell_count, words, .. } = constants;
    if words == 0 {
        return None;
    }
    let bytes = grid_bytes(views.size(), views.max_ranged_lights) * u64::from(views.count);
    let masks = frame.graph.buffer::<u8>("light masks", bytes);
    let lights = frame.scene.lights;
    let each_word = Dispatch::threads([cell_count, words, views.count]);
    frame.graph.compute_shader("cluster lights", each_word, move |pass| AssignLights {
        views: views.read(pass),
        lights: pass.read(lights),
        grid: shaders::LightGrid { masks: pass.write(masks), ..constants },
    });
    Some(LightGrid { masks, constants })
}

/// The memory that the grid of one view takes.
pub(crate) fn grid_bytes(view_size: [u32; 2], ranged_lights: u32) -> u64 {
    let grid = grid_constants(view_size, ranged_lights);
    4 * u64::from(grid.cell_count) * u64::from(grid.words)
}

fn grid_constants(view_size: [u32; 2], ranged_lights: u32) -> shaders::LightGrid {
    let [across, down] = view_size.map(|side| side.div_ceil(LIGHT_TILE));
    shaders::LightGrid {
        words: ranged_lights.div_ceil(32),
        tiles_across: across,
        cell_count: LIGHT_SLICES + across * down,
        ..Zeroable::zeroed()
    }
}
