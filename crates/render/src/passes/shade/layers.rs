//! Lays blended and transmissive surfaces over the opaque ones.

use pyrolith_graph::{Dispatch, ImageHandle};

use super::Illumination;
use crate::frame::FrameContext;
use crate::output::capture::tiles::tile_margin;
use crate::passes::display::backdrop;
use crate::passes::mip_pyramid::pyramid_of;
use crate::passes::raster::VisibilityBuffer;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    BehindLayers, CameraView, FEATURE_TRANSMISSION, LIST_LAYERED, NONE, ShadeLayers, SortLayers,
};

/// Returns what lies behind all glass, and the whole. `overview` is a pyramid of the former for the
/// whole image, if the view is only a tile of it.
pub(crate) fn shade_layers(
    frame: &mut FrameContext,
    camera: CameraView,
    visibility: VisibilityBuffer,
    illumination: Illumination,
    opaque: ImageHandle,
    overview: Option<ImageHandle>,
) -> [ImageHandle; 2] {
    let Some(layers) = visibility.layers else { return [opaque; 2] };
    let (scene, size) = (frame.scene, camera.view.size);
    frame.graph.compute_shader("sort layers", Dispatch::pixels(size), move |pass| SortLayers {
        layers: layers.write(pass),
        size,
    });

    let (backdrop, margin) = (backdrop(frame), tile_margin(frame.settings) as f32);
    // Occlusion was measured for the opaque surfaces behind.
    let illumination = illumination.without_occlusion();
    let mut shade = |features: u32, behind: ImageHandle| {
        let pyramid = (features & FEATURE_TRANSMISSION != 0).then(|| pyramid_of(frame, behind));
        let color = frame.graph.image("layered colour", frame.graph.image_desc(behind));
        let variant = [features | scene.shape_features, illumination.options()];
        let dispatch = Dispatch::pixels(size).specialized(variant);
        frame.compute_materials(
            "shade layers",
            MaterialFilter::Shading(LIST_LAYERED),
            dispatch,
            move |pass| ShadeLayers {
                camera,
                scene: scene.read(pass),
                visible: visibility.visible.read(pass),
                illumination: illumination.read(pass),
                layers: layers.read(pass),
                behind: BehindLayers {
                    backdrop,
                    opaque: pass.sample(behind),
                    pyramid: pyramid.map_or(NONE, |pyramid| pass.sample(pyramid)),
                    overview: overview.map_or(NONE, |overview| pass.sample(overview)),
                    margin,
                },
                color: pass.store(color),
                padding: 0,
            },
        );
        color
    };
    let behind_glass = scene.blended_features.map_or(opaque, |features| shade(features, opaque));
    let whole =
        if scene.has_glass() { shade(scene.layered_features, behind_glass) } else { behind_glass };
    [behind_glass, whole]
}
