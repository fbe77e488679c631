//! Shades the visibility buffer in compute, with one pipeline for each material class.

mod layers;

use bytemuck::Zeroable;
use pyrolith_gpu::{Format, ImageDesc};
use pyrolith_graph::{Dispatch, ImageHandle};
use smallvec::SmallVec;

pub(crate) use self::layers::shade_layers;
use crate::Background;
use crate::frame::FrameContext;
pub(crate) use crate::frame::illumination::Illumination;
use crate::passes::raster::VisibilityBuffer;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    Bin, CameraView, ClassBins, ClassifyTiles, MAX_CLASSES, PaintBackground, SHADE_TILE_HEIGHT,
    SHADE_TILE_WIDTH, Shade,
};

/// Returns the premultiplied, exposed, linear light of opaque surfaces and the background.
pub(crate) fn shade_opaque(
    frame: &mut FrameContext,
    camera: CameraView,
    VisibilityBuffer { visible, pixels, .. }: VisibilityBuffer,
    illumination: Illumination,
) -> ImageHandle {
    let (graph, scene, size) = (&mut frame.graph, frame.scene, camera.view.size);
    let color = graph.image("scene colour", ImageDesc::new(size, Format::Rgba16Float));
    let capacity = size[0].div_ceil(SHADE_TILE_WIDTH) * size[1].div_ceil(SHADE_TILE_HEIGHT);
    let classes = scene.classes;
    let class_bins = move |bins, tiles| ClassBins { bins, tiles, capacity, classes };

    let used: SmallVec<[_; MAX_CLASSES as usize]> = frame.world.classes.in_use(classes).collect();
    let binned = (used.len() > 1).then(|| {
        let empty = Bin { dispatch: [0, 1, 1], tile_count: 0 };
        let bins = graph.upload("class bins", &[empty; MAX_CLASSES as usize][..used.len()]);
        let tiles = graph.buffer::<u32>("binned tiles", u64::from(capacity) * used.len() as u64);
        graph.compute_shader("classify tiles", Dispatch::pixels(size), move |pass| ClassifyTiles {
            scene: scene.read(pass),
            visible: visible.read(pass),
            binned: class_bins(pass.write(bins), pass.write(tiles)),
            pixels: pass.read(pixels),
            size,
        });
        (bins, tiles)
    });

    for (bin, class) in (0..).zip(used) {
        let dispatch = binned.map_or(Dispatch::pixels(size), |(bins, _)| {
            Dispatch::indirect(bins, u64::from(bin) * size_of::<Bin>() as u64)
        });
        let variant = [
            class.features | scene.shape_features,
            illumination.options(),
            binned.is_some().into(),
        ];
        let (reach, dispatch) =
            (MaterialFilter::Class(&class.shaders), dispatch.specialized(variant));
        frame.compute_materials("shade", reach, dispatch, move |pass| Shade {
            camera,
            illumination: illumination.read(pass),
            scene: scene.read(pass),
            visible: visible.read(pass),
            binned: binned
                .map_or(ClassBins::zeroed(), |(b, t)| class_bins(pass.read(b), pass.read(t))),
            pixels: pass.read(pixels),
            bin,
            color: pass.store_shared(color),
        });
    }

    let shows_environment = frame.settings.background == Background::Environment;
    if shows_environment || camera.height_above_ground > 0.0 {
        let dispatch = Dispatch::pixels(size).specialized([0, illumination.options()]);
        frame.graph.compute_shader("paint background", dispatch, move |pass| PaintBackground {
            camera,
            scene: scene.read(pass),
            illumination: illumination.read(pass),
            pixels: pass.read(pixels),
            shows_environment: shows_environment.into(),
            color: pass.store(color),
        });
    }
    color
}
