//! Shades the visibility buffer in compute, with one pipeline for each material class.

mod layers;

use bytemuck::Zeroable;
use pyrolith_gpu::Format;
use pyrolith_graph::{Dispatch, ImageHandle};
use smallvec::SmallVec;

pub(crate) use self::layers::shade_layers;
use crate::frame::tiles::tile_margin;
use crate::frame::{FrameContext, Illumination, Picture, VisibilityBuffer};
use crate::passes::aov::AovTargets;
use crate::passes::display::display_transform;
use crate::resident::material_shaders::MaterialFilter;
use crate::shaders::{
    BIN_ROW_TILES, Bin, ClassBins, ClassifyTiles, MAX_CLASSES, OUTPUT_LIGHT, OUTPUT_PICTURE,
    OUTPUT_PICTURE_AND_AOVS, PaintBackground, SHADE_TILE_HEIGHT, SHADE_TILE_WIDTH, Shade,
};
use crate::{Background, Hdr};

/// The results that shading writes itself, where no pass comes between it and the display.
#[derive(Clone, Copy)]
pub(crate) struct FusedTargets {
    pub picture: Picture,
    pub hdr: Option<Hdr>,
    /// Motion must not be among them.
    pub aovs: Option<AovTargets>,
}

/// Returns the premultiplied, exposed, linear light of opaque surfaces and the background.
pub(crate) fn shade_opaque(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    illumination: Illumination,
) -> ImageHandle {
    let VisibilityBuffer { views, pixels, .. } = visibility;
    let color = frame.graph.image("scene colour", views.image_desc(Format::Rgba16Float));
    let targets = FusedTargets { picture: Picture::Image(color), hdr: None, aovs: None };
    shade_classes(frame, visibility, illumination, OUTPUT_LIGHT, targets);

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

/// Shades opaque surfaces and the background straight to `targets`. The views must see no ground.
pub(crate) fn shade_and_display(
    frame: &mut FrameContext,
    visibility: VisibilityBuffer,
    illumination: Illumination,
    targets: FusedTargets,
) {
    let output = if targets.aovs.is_some() { OUTPUT_PICTURE_AND_AOVS } else { OUTPUT_PICTURE };
    shade_classes(frame, visibility, illumination, output, targets);
}

fn shade_classes(
    frame: &mut FrameContext,
    VisibilityBuffer { views, visible, pixels, .. }: VisibilityBuffer,
    illumination: Illumination,
    output: u32,
    targets: FusedTargets,
) {
    let (graph, scene) = (&mut *frame.graph, frame.scene);
    let [width, height] = views.size();
    let capacity =
        width.div_ceil(SHADE_TILE_WIDTH) * height.div_ceil(SHADE_TILE_HEIGHT) * views.count;
    let classes = scene.needs.classes;
    let class_bins = move |bins, tiles| ClassBins { bins, tiles, capacity, classes };

    let mut used: SmallVec<[_; MAX_CLASSES as usize]> =
        frame.assets.classes.in_use(classes).collect();
    // Textures that a material lacks cost less than classifying does.
    if let [first, second] = used[..]
        && first.features ^ second.features == scene.texture_features
        && first.shaders == second.shaders
    {
        used.remove(usize::from(first.features > second.features));
    }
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

    let transform = display_transform(frame.settings, targets.hdr);
    let shows_environment = frame.settings.background == Background::Environment;
    let max_reach = tile_margin(frame.settings) as f32;
    for (bin, class) in (0..).zip(used) {
        let dispatch = match binned {
            Some((bins, _)) => Dispatch::indirect(bins, u64::from(bin) * size_of::<Bin>() as u64),
            None => views.each_pixel(),
        };
        let features = class.features | scene.needs.geometry_features;
        let variant = [features, illumination.options(), binned.is_some().into(), output];
        let materials = MaterialFilter::Class { class, options: illumination.options() };
        frame.compute_materials("shade", materials, dispatch.specialized(variant), move |pass| {
            Shade {
                views: views.read(pass),
                scene: scene.read(pass),
                visible: visible.read(pass),
                illumination: illumination.read(pass),
                binned: match binned {
                    Some((bins, tiles)) => class_bins(pass.read(bins), pass.read(tiles)),
                    None => ClassBins::zeroed(),
                },
                pixels: pass.read(pixels),
                color: targets.picture.write(pass),
                transform,
                planes: targets.aovs.map_or(Zeroable::zeroed(), |aovs| aovs.write(pass)),
                bin,
                shows_environment: shows_environment.into(),
                max_reach,
                padding: 0,
            }
        });
    }
}
