//! Lays blended and transmissive surfaces over the opaque ones.

use pyrolith_graph::{Dispatch, ImageHandle};

use super::Illumination;
use crate::display::backdrop;
use crate::frame::Frame;
use crate::pyramid::pyramid_of;
use crate::raster::Seen;
use crate::shaders::{BehindLayers, CameraView, NONE, ShadeLayers, SortLayers};

/// `overview` is a pyramid of the whole opaque image, if the view is only a tile of it.
pub(crate) fn shade_layers(
    frame: &mut Frame,
    camera: CameraView,
    seen: Seen,
    illumination: Illumination,
    opaque: ImageHandle,
    overview: Option<ImageHandle>,
) -> ImageHandle {
    let Some(layers) = seen.layers else { return opaque };
    let (scene, size) = (frame.scene, camera.view.size);
    frame.graph.compute("sort layers", Dispatch::pixels(size), move |pass| SortLayers {
        layers: layers.write(pass),
        size,
    });

    let pyramid = scene.has_glass().then(|| pyramid_of(frame, opaque));
    let (backdrop, margin) = (backdrop(frame), frame.settings.tile_margin() as f32);
    // Occlusion was measured for the opaque surfaces behind.
    let illumination = illumination.without_occlusion();
    let variant = [scene.layered_features | scene.shape_features, illumination.options()];
    let color = frame.graph.image("layered colour", frame.graph.image_desc(opaque));
    let dispatch = Dispatch::pixels(size).specialized(variant);
    frame.graph.compute("shade layers", dispatch, move |pass| ShadeLayers {
        camera,
        scene: scene.read(pass),
        visible: seen.visible.read(pass),
        illumination: illumination.read(pass),
        layers: layers.read(pass),
        behind: BehindLayers {
            backdrop,
            opaque: pass.sample(opaque),
            pyramid: pyramid.map_or(NONE, |pyramid| pass.sample(pyramid)),
            overview: overview.map_or(NONE, |overview| pass.sample(overview)),
            margin,
        },
        color: pass.store(color),
        padding: 0,
    });
    color
}
