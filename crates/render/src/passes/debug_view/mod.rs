//! The debug views.

use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Dispatch, ImageHandle};

use crate::DebugView;
use crate::frame::FrameContext;
use crate::frame::views::depth_range;
use crate::passes::raster::VisibilityBuffer;
use crate::passes::shade::Illumination;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::*;

/// Returns what stands in for the scene's light.
pub(crate) fn show_debug_view(
    frame: &mut FrameContext,
    view: DebugView,
    camera: CameraView,
    visibility: VisibilityBuffer,
    illumination: Illumination,
) -> ImageHandle {
    let mode = match view {
        DebugView::Normals => DEBUG_NORMALS,
        DebugView::BaseColor => DEBUG_BASE_COLOR,
        DebugView::Roughness => DEBUG_ROUGHNESS,
        DebugView::Depth => DEBUG_DEPTH,
        DebugView::Clusters => DEBUG_CLUSTERS,
        DebugView::Wireframe => DEBUG_WIREFRAME,
        _ => DEBUG_LIGHT_COUNT,
    };
    let (scene, size) = (frame.scene, camera.view.size);
    let [near, far] =
        depth_range(frame.world.bounds(), camera.view.eye.into(), camera.view.forward.into());
    // A flat scene that faces the camera has no depth to spread over the levels.
    let depth_range = [near.max(0.0), far.max(near * 1.001)];
    let color = frame.graph.image("debug view", ImageDesc::new(size, Format::Rgba16Float));
    let features = scene.texture_features | scene.shape_features | FEATURE_SPECULAR_GLOSSINESS;
    let dispatch = Dispatch::pixels(size).specialized([features, illumination.options()]);
    frame.compute_materials("debug view", MaterialFilter::All, dispatch, move |pass| {
        ShowDebugView {
            camera,
            scene: scene.read(pass),
            visible: visibility.visible.read(pass),
            illumination: illumination.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            depth_range,
            mode,
            color: pass.store(color),
        }
    });
    color
}
