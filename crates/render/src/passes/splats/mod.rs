//! Gaussian splats. They are sorted by depth, listed for each tile, and blended in compute.

mod bin;
mod radix_sort;

use pyrolith_gpu::Format;
use pyrolith_graph::{Dispatch, ImageHandle};

pub(crate) use self::bin::{BinnedSplats, bin_splats, bytes_per_view};
use crate::frame::{
    BlendedSplats, FrameContext, Illumination, SceneColor, SplatLayer, VisibilityBuffer,
};
use crate::passes::display::display_transform;
use crate::shaders::{
    BlendSplats, CompositeSplats, FlattenSplats, OPTION_FOG, OPTION_SHADOWS, SplatSurface,
};

/// Blends the splats that lie in front of the opaque surfaces of `visibility`. Its layers must be sorted.
pub(crate) fn blend(
    frame: &mut FrameContext,
    binned: BinnedSplats,
    visibility: VisibilityBuffer,
) -> BlendedSplats {
    let (views, graph) = (binned.views, &mut *frame.graph);
    let color = graph.image("splat colour", views.image_desc(Format::Rgba16Float));
    let layer = SplatLayer { color, is_linear: binned.is_linear };
    let surfaces = graph.buffer::<SplatSurface>("splat surfaces", views.pixel_count());
    let fragments = visibility.layers.map(|layers| u64::from(layers.capacity) + 1);
    let veils = fragments.map(|count| graph.buffer::<[u32; 2]>("veils", count));
    let [across, down] = bin::tile_grid(views.size());
    let variant = [frame.scene.cluster_count > 0, veils.is_some()].map(u32::from);
    let each_tile = Dispatch::groups([across, down, views.count]).specialized(variant);
    graph.compute_shader("blend splats", each_tile, move |pass| BlendSplats {
        views: views.read(pass),
        slots: binned.slots.read(pass),
        projected: pass.read(binned.projected),
        slopes: pass.read(binned.slopes),
        entries: binned.tiles.entries.read(pass),
        tile_starts: pass.read(binned.tiles.starts),
        by_depth: binned.by_depth.read(pass),
        sorted_rectangles: pass.read(binned.tiles.sorted_rectangles),
        listed_counts: pass.read(binned.tiles.listed_counts),
        pixels: pass.read(visibility.pixels),
        layers: visibility.read_layers(pass),
        veils: veils.map(|veils| pass.write(veils)).unwrap_or_default(),
        surfaces: pass.write(surfaces),
        layer: layer.store(pass),
    });
    BlendedSplats { layer, veils, surfaces }
}

/// Lays the splats over the `opaque` light. They and their veils take the shadows and the fog.
pub(crate) fn composite(
    frame: &mut FrameContext,
    BlendedSplats { layer: blended, veils, surfaces }: BlendedSplats,
    visibility: VisibilityBuffer,
    illumination: Illumination,
    opaque: ImageHandle,
) -> SceneColor {
    let (views, graph) = (visibility.views, &mut *frame.graph);
    let desc = views.image_desc(Format::Rgba16Float);
    let light = graph.image("light behind splats", desc);
    let is_shaded = illumination.options() & (OPTION_SHADOWS | OPTION_FOG) != 0;
    let shaded = is_shaded.then(|| graph.image("shaded splats", desc));
    let curve = display_transform(frame.settings, None).curve;
    let dispatch = views.each_pixel().specialized([0, illumination.options()]);
    graph.compute_shader("composite splats", dispatch, move |pass| CompositeSplats {
        views: views.read(pass),
        illumination: illumination.read(pass),
        surfaces: pass.read(surfaces),
        layers: visibility.read_layers(pass),
        veils: veils.map(|veils| pass.write(veils)).unwrap_or_default(),
        blended: SplatLayer::read(Some(blended), pass),
        shaded: shaded.map_or(0, |shaded| pass.store(shaded)),
        curve,
        opaque: pass.sample(opaque),
        light: pass.store(light),
    });
    let splats = SplatLayer { color: shaded.unwrap_or(blended.color), ..blended };
    SceneColor { light, splats: Some(splats) }
}

/// Returns `color` as light alone, which the tone curve shows in about the same colours.
pub(crate) fn flatten(frame: &mut FrameContext, color: SceneColor) -> ImageHandle {
    if color.splats.is_none() {
        return color.light;
    }
    let desc = frame.graph.image_desc(color.light);
    let flattened = frame.graph.image("light with splats", desc);
    let curve = display_transform(frame.settings, None).curve;
    let each_pixel = Dispatch::threads([desc.size[0], desc.size[1], desc.layers()]);
    frame.graph.compute_shader("flatten splats", each_pixel, move |pass| FlattenSplats {
        size: desc.size,
        splats: SplatLayer::read(color.splats, pass),
        light: pass.sample(color.light),
        flattened: pass.store(flattened),
        curve,
        padding: 0,
    });
    flattened
}
