//! Shades the visibility buffer in compute, with one pipeline for each material class.

mod layers;

use bytemuck::Zeroable;
use pyrolith_gpu::Format;
use pyrolith_graph::{Dispatch, ImageHandle};
use smallvec::SmallVec;

pub(crate) use self::layers::shade_layers;
use crate::Background;
use crate::frame::{FrameContext, Illumination, VisibilityBuffer};
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    BIN_ROW_TILES, Bin, ClassBins, ClassifyTiles, MAX_CLASSES, PaintBackground, SHADE_TILE_HEIGHT,
    SHADE_TILE_WIDTH, Shade,
};

/// Returns the premultiplied, exposed, linear light of opaque surfaces and the background.
pub(crate) fn shade_opaque(
    frame: &mut FrameContext,
    VisibilityBuffer { views, visible, pixels, .. }: VisibilityBuffer,
    illumination: Illumination,
) -> ImageHandle {
    let (graph, scene) = (&mut *frame.graph, frame.scene);
    let color = graph.image("scene colour", views.image_desc(Format::Rgba16Float));
    let [width, height] = views.size();
    let capacity =
        width.div_ceil(SHADE_TILE_WIDTH) * height.div_ceil(SHADE_TILE_HEIGHT) * views.count;
    let classes = scene.needs.classes;
    let class_bins = move |bins, tiles| ClassBins { bins, tiles, capacity, classes };

    let used: SmallVec<[_; MAX_CLASSES as usize]> = frame.assets.classes.in_use(classes).collect();
    let mut binned = None;
    if used.len() > 1 {
        let empty = Bin { dispatch: [BIN_ROW_TILES, 0, 1], tile_count: 0 };
        let bins = graph.upload("class bins", &[empty; MAX_CLASSES as usize][..used.len()]);
        let tiles =
            graph.buffer::<[u32; 2]>("binned tiles", u64::from(capacity) * used.len() as u64);
        graph.compute_shader("classify tiles", views.each_pixel(), move |pass| ClassifyTiles {
            views: views.read(pass),
            scene: scene.read(pass),
            visible: visible.read(pass),
            binned: class_bins(pass.write(bins), pass.write(tiles)),
            pixels: pass.read(pixels),
        });
        binned = Some((bins, tiles));
    }

    for (bin, class) in (0..).zip(used) {
        let dispatch = match binned {
            Some((bins, _)) => Dispatch::indirect(bins, u64::from(bin) * size_of::<Bin>() as u64),
            None => views.each_pixel(),
        };
        let features = class.features | scene.needs.geometry_features;
        let dispatch =
            dispatch.specialized([features, illumination.options(), binned.is_some().into()]);
        frame.compute_materials(
            "shade",
            MaterialFilter::Class(&class.shaders),
            dispatch,
            move |pass| Shade {
                views: views.read(pass),
                scene: scene.read(pass),
                visible: visible.read(pass),
                illumination: illumination.read(pass),
                binned: match binned {
                    Some((bins, tiles)) => class_bins(pass.read(bins), pass.read(tiles)),
                    None => ClassBins::zeroed(),
                },
                pixels: pass.read(pixels),
                bin,
                color: pass.store_shared(color),
            },
        );
    }

    let shows_environment = frame.settings.background == Background::Environment;
    if shows_environment || views.sees_ground {
        let dispatch = views.each_pixel().specialized([0, illumination.options()]);
        frame.graph.compute_shader("paint background", dispatch, move |pass| PaintBackground {
            views: views.read(pass),
            illumination: illumination.read(pass),
            pixels: pass.read(pixels),
            shows_environment: shows_environment.into(),
            color: pass.store(color),
        });
    }
    color
}
