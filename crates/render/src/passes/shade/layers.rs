//! Lays blended and transmissive surfaces over the opaque ones.

use pyrolith_graph::ImageHandle;

use crate::frame::tiles::tile_margin;
use crate::frame::{FrameContext, Illumination, VisibilityBuffer};
use crate::passes::display::backdrop;
use crate::passes::mip_pyramid::pyramid_of;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{BehindLayers, FEATURE_TRANSMISSION, LIST_LAYERED, NONE, ShadeLayers};

/// Shades the sorted layers. Returns the colour behind all glass, and the complete colour. If the views
/// are tiles, `overview` is a pyramid of the colour behind glass in the whole image.
pub(crate) fn shade_layers(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    illumination: Illumination,
    opaque: ImageHandle,
    overview: Option<ImageHandle>,
) -> [ImageHandle; 2] {
    let VisibilityBuffer { views, visible, layers: Some(layers), .. } = visibility else {
        return [opaque; 2];
    };
    let scene = frame.scene;
    let backdrop = backdrop(frame.settings);
    let tile_margin = tile_margin(frame.settings) as f32;
    let linear_sampler = frame.linear_sampler();
    let mut shade_over = |behind: ImageHandle, features: u32| {
        let pyramid = (features & FEATURE_TRANSMISSION != 0).then(|| pyramid_of(frame, behind));
        let color = frame.graph.image("layered colour", frame.graph.image_desc(behind));
        let variant = [features | scene.needs.geometry_features, illumination.options()];
        let dispatch = views.each_pixel().specialized(variant);
        let materials = MaterialFilter::Shading(LIST_LAYERED);
        frame.compute_materials("shade layers", materials, dispatch, move |pass| ShadeLayers {
            views: views.read(pass),
            scene: scene.read(pass),
            visible: visible.read(pass),
            illumination: illumination.read(pass),
            layers: layers.read(pass),
            behind: BehindLayers {
                backdrop,
                color: pass.sample(behind),
                pyramid: pyramid.map_or(NONE, |pyramid| pass.sample(pyramid)),
                overview: overview.map_or(NONE, |overview| pass.sample(overview)),
                linear_sampler,
                tile_margin,
                padding: 0,
            },
            color: pass.store(color),
            padding: 0,
        });
        color
    };
    let behind_glass = match scene.needs.blended_features {
        Some(features) => shade_over(opaque, features),
        None => opaque,
    };
    if !scene.needs.has_glass() {
        return [behind_glass; 2];
    }
    [behind_glass, shade_over(behind_glass, scene.needs.layered_features)]
}
