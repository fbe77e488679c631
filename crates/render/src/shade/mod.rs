//! Shades the visibility buffer in compute, with one pipeline for each material class.

use bytemuck::Zeroable;
use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{BufferHandle, Dispatch, ImageHandle};

use crate::cull::Visible;
use crate::frame::Frame;
use crate::shaders::{
    Bin, ClassBins, ClassifyTiles, SHADE_TILE_HEIGHT, SHADE_TILE_WIDTH, Shade, View,
};
use crate::{Environment, Settings};

/// Returns premultiplied, exposed, linear light.
pub(crate) fn shade(
    frame: &mut Frame,
    settings: &Settings,
    view: View,
    visible: Visible,
    pixels: BufferHandle,
) -> ImageHandle {
    let (graph, scene, size) = (&mut frame.graph, frame.scene, view.size);
    let color = graph.image("scene colour", ImageDesc::new(size, Format::Rgba16Float));
    let capacity = size[0].div_ceil(SHADE_TILE_WIDTH) * size[1].div_ceil(SHADE_TILE_HEIGHT);
    let classes = frame.classes.in_use();
    let class_bins = move |bins, tiles| ClassBins { bins, tiles, capacity, classes };

    let features = frame.classes.features_in_use();
    let binned = (features.len() > 1).then(|| {
        let empty = Bin { dispatch: [0, 1, 1], tile_count: 0 };
        let bins = graph.upload("class bins", &vec![empty; features.len()]);
        let tiles =
            graph.buffer::<u32>("binned tiles", u64::from(capacity) * features.len() as u64);
        graph.compute("classify tiles", Dispatch::pixels(size), move |pass| ClassifyTiles {
            scene: scene.read(pass),
            visible: visible.read(pass),
            binned: class_bins(pass.write(bins), pass.write(tiles)),
            pixels: pass.read(pixels),
            size,
        });
        (bins, tiles)
    });

    let exposure = settings.exposure.exp2();
    let ambient = if settings.environment == Environment::Studio { 0.6 } else { 0.0 };
    for (bin, features) in (0..).zip(features) {
        let dispatch = binned.map_or(Dispatch::pixels(size), |(bins, _)| {
            Dispatch::indirect(bins, u64::from(bin) * size_of::<Bin>() as u64)
        });
        let dispatch = dispatch.specialized([features, binned.is_some().into()]);
        graph.compute("shade", dispatch, move |pass| Shade {
            view,
            scene: scene.read(pass),
            visible: visible.read(pass),
            binned: binned
                .map_or(ClassBins::zeroed(), |(b, t)| class_bins(pass.read(b), pass.read(t))),
            pixels: pass.read(pixels),
            bin,
            color: pass.store(color),
            exposure,
            ambient,
        });
    }
    color
}
