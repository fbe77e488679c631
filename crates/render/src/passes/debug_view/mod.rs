//! The debug views.

use pyrolith_gpu::Format;
use pyrolith_graph::ImageHandle;

use crate::DebugView;
use crate::frame::{FrameContext, Illumination, VisibilityBuffer};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::*;

/// Returns the image that stands in for the scene's light.
pub(crate) fn show_debug_view(
    frame: &mut FrameContext,
    debug_view: DebugView,
    visibility: VisibilityBuffer,
    illumination: Illumination,
) -> ImageHandle {
    let mode = match debug_view {
        DebugView::Normals => DEBUG_NORMALS,
        DebugView::BaseColor => DEBUG_BASE_COLOR,
        DebugView::Roughness => DEBUG_ROUGHNESS,
        DebugView::Depth => DEBUG_DEPTH,
        DebugView::Clusters => DEBUG_CLUSTERS,
        DebugView::Wireframe => DEBUG_WIREFRAME,
        _ => DEBUG_LIGHT_COUNT,
    };
    let (scene, views) = (frame.scene, visibility.views);
    let color = frame.graph.image("debug view", views.image_desc(Format::Rgba16Float));
    let features =
        scene.texture_features | scene.needs.geometry_features | FEATURE_SPECULAR_GLOSSINESS;
    let dispatch = views.each_pixel().specialized([features, illumination.options()]);
    frame.compute_materials("debug view", MaterialFilter::All, dispatch, move |pass| {
        ShowDebugView {
            views: views.read(pass),
            scene: scene.read(pass),
            visible: visibility.visible.read(pass),
            illumination: illumination.read(pass),
            layers: visibility.read_layers(pass),
            pixels: pass.read(visibility.pixels),
            splats: visibility.read_splats(pass),
            mode,
            color: pass.store(color),
        }
    });
    color
}
