//! Motion vectors: how far each pixel's surface has moved since the last frame.

use pyrolith_gpu::Format;
use pyrolith_graph::ImageHandle;

use crate::Result;
use crate::frame::{FrameContext, Views, VisibilityBuffer};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{LIST_LAYERED, WriteMotionVectors};

/// Images of motion in pixels, with the root of the depth in blue.
#[derive(Clone, Copy)]
pub(crate) struct MotionVectors {
    pub previous: ImageHandle,
    pub current: ImageHandle,
}

/// The layers of `visibility` must be sorted. Unless the scene has changed since the last frame, only
/// the cameras have moved.
pub(crate) fn motion_vectors(
    frame: &mut FrameContext,
    views: Views,
    visibility: VisibilityBuffer,
    has_scene_changed: bool,
) -> Result<MotionVectors> {
    let batch = visibility.views;
    let previous_views = views.through_motion_cameras(frame, batch)?;
    let [previous, current] =
        frame.history_image_pair("motion vectors", batch.image_desc(Format::Rgba16Float))?;
    let (motions, motion_count) = frame.world.import_motions(frame.graph);
    let scene = frame.scene;
    let features = scene.needs.geometry_features | scene.needs.layered_features;
    let dispatch = batch.each_pixel().specialized([features, visibility.layers.is_some().into()]);
    let materials = MaterialFilter::Coverage(1 << LIST_LAYERED);
    frame.compute_materials("measure motion", materials, dispatch, move |pass| {
        WriteMotionVectors {
            views: batch.read(pass),
            previous_views: previous_views.read(pass),
            scene: scene.read(pass),
            visible: visibility.visible.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            splats: visibility.read_splats(pass),
            motions: pass.read(motions),
            motion_count: if has_scene_changed { motion_count } else { 0 },
            vectors: pass.store(current),
        }
    });
    Ok(MotionVectors { previous, current })
}
