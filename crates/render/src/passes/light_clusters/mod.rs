//! Finds the lights that reach each cluster of the view.

use glam::Vec3;
use pyrolith_gpu::BufferAddress;
use pyrolith_graph::{Bindings, BufferHandle, Dispatch};

use crate::frame::FrameContext;
use crate::frame::views::depth_range;
use crate::shaders::{AssignLights, LIGHT_SLICES, LIGHT_TILE, LightGrid, View};

#[derive(Clone, Copy)]
pub(crate) struct LightClusters {
    masks: BufferHandle,
    layout: LightGrid,
}

impl LightClusters {
    pub fn read(&self, pass: &mut Bindings) -> LightGrid {
        LightGrid { masks: pass.read(self.masks), ..self.layout }
    }
}

/// `None` if no light has a range.
pub(crate) fn cluster_lights(frame: &mut FrameContext, view: View) -> Option<LightClusters> {
    let (scene, lights) = (frame.scene, frame.world.lights());
    let light_count = lights.table.rows().len() as u32;
    let words = (light_count - lights.unranged_count).div_ceil(32);
    if words == 0 {
        return None;
    }
    let [across, down] = view.size.map(|side| side.div_ceil(LIGHT_TILE));
    let cell_count = LIGHT_SLICES + across * down;
    let [start, end] = depth_range(lights.reach, Vec3::from(view.eye), Vec3::from(view.forward));
    let layout = LightGrid {
        masks: BufferAddress::default(),
        words,
        tiles_across: across,
        start: start.max(0.0),
        span: (end - start.max(0.0)).max(f32::MIN_POSITIVE),
    };
    let masks = frame.graph.buffer::<u32>("light masks", u64::from(cell_count) * u64::from(words));
    let each_word = Dispatch::threads([cell_count, words, 1]);
    frame.graph.compute_shader("cluster lights", each_word, move |pass| AssignLights {
        view,
        scene: scene.read(pass),
        cells: LightGrid { masks: pass.write(masks), ..layout },
        cell_count,
        light_count,
    });
    Some(LightClusters { masks, layout })
}
