//! Lays blended and transmissive surfaces over the opaque ones.

use pyrolith_graph::{BufferHandle, ImageHandle};

use crate::frame::tiles::tile_margin;
use crate::frame::{FrameContext, Illumination, SceneColor, SplatLayer, VisibilityBuffer};
use crate::passes::display::display_transform;
use crate::passes::mip_pyramid::pyramid_of;
use crate::passes::splats::flatten;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    BehindLayers, DisplayTransform, FEATURE_TRANSMISSION, LIST_LAYERED, NONE, ShadeLayers,
};

/// Shades the sorted layers, between their `veils` of splats. Returns the colour behind all glass, and the
/// complete colour. If the views are tiles, `overview` is a pyramid of the colour behind glass in the whole image.
pub(crate) fn shade_layers(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    illumination: Illumination,
    opaque: SceneColor,
    veils: Option<BufferHandle>,
    overview: Option<ImageHandle>,
) -> [SceneColor; 2] {
    let VisibilityBuffer { views, visible, layers: Some(layers), .. } = visibility else {
        return [opaque; 2];
    };
    let scene = frame.scene;
    let DisplayTransform { backdrop, curve, .. } = display_transform(frame.settings, None);
    let tile_margin = tile_margin(frame.settings) as f32;
    let linear_sampler = frame.linear_sampler();
    let mut shade_over = |behind: SceneColor, features: u32| {
        let refracts = features & FEATURE_TRANSMISSION != 0;
        let refracted = if refracts { flatten(frame, behind) } else { behind.light };
        let pyramid = refracts.then(|| pyramid_of(frame, refracted));
        let desc = frame.graph.image_desc(behind.light);
        let color = frame.graph.image("layered colour", desc);
        let splats = (behind.splats).map(|splats| SplatLayer {
            color: frame.graph.image("layered splats", desc),
            ..splats
        });
        let features = features | scene.needs.geometry_features;
        let variant = [features, illumination.options(), splats.is_some().into()];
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
                color: pass.sample(refracted),
                pyramid: pyramid.map_or(NONE, |pyramid| pass.sample(pyramid)),
                overview: overview.map_or(NONE, |overview| pass.sample(overview)),
                linear_sampler,
                tile_margin,
                padding: 0,
            },
            veils: veils.map(|veils| pass.read(veils)).unwrap_or_default(),
            splats_behind: SplatLayer::read(behind.splats, pass),
            light_behind: pass.sample(behind.light),
            curve,
            color: pass.store(color),
            splat_color: splats.map_or(NONE, |splats| pass.store(splats.color)),
        });
        SceneColor { light: color, splats }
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
