//! The frame, from poses to pictures. Stills and viewports both draw through it.

use pyrolith_gpu::ImageDesc;

use super::hooks::{BuiltIn, Hooks, Passes, Point};
use crate::frame::jitter::Sample;
use crate::frame::temporal::Temporal;
use crate::frame::{
    BlendedSplats, Crop, FrameContext, Illumination, IndirectLight, Picture, SceneColor, ViewBatch,
    Views, VisibilityBuffer,
};
use crate::passes::aov::{self, AovTargets};
use crate::passes::bvh::{self, WorldTlases};
use crate::passes::display::{self, DisplayInput, Encoding};
use crate::passes::indirect::indirect_light;
use crate::passes::overlay::{self, Overlay};
use crate::passes::path_tracer::{self, PathWork};
use crate::passes::raster::{self, Shortcuts};
use crate::passes::shade::{self, FusedTargets};
use crate::passes::shadows::Shadows;
use crate::passes::splats::{self, BinnedSplats};
use crate::passes::statistics::{self, StatisticsTarget};
use crate::passes::taa::{self, Upscaler};
use crate::passes::{debug_view, gtao, light_clusters, mip_pyramid, motion, skinning};
use crate::shaders::{LIST_LAYERED, OPTION_TRACED_GLASS, bits};
use crate::{Background, Hdr, Result};

/// The history's keys for pyramids of a whole image. Its tiles read them for what reaches beyond their margins.
pub(crate) const OVERVIEW_BEHIND_GLASS: &str = "overview behind glass";
pub(crate) const OVERVIEW_COLOR: &str = "overview";

/// One sample of a batch of views.
pub(crate) struct FrameRequest<'a> {
    pub views: Views<'a>,
    pub crop: Crop,
    pub sample: Sample,
    pub shadows: Option<&'a Shadows>,
    /// Whether later frames may need the same shadow maps.
    pub keeps_shadows: bool,
    /// Whether frames of the same views come before or after, whose depths can cull each other.
    pub culls_occluded: bool,
    /// The paths to trace, if they take the place of rasterized light.
    pub paths: Option<PathWork>,
    /// What a real-time frame knows of those before it, unless it has no use for that.
    pub temporal: Option<Temporal>,
    /// The size of the targets, if the views are drawn smaller. It needs `temporal`.
    pub upscaled_size: Option<[u32; 2]>,
    /// The worlds that rays traverse, if there are many.
    pub worlds: Option<WorldTlases<'a>>,
    pub targets: FrameTargets,
}

/// What a frame is to write.
#[derive(Clone, Copy, Default)]
pub(crate) struct FrameTargets {
    /// The picture, encoded for display.
    pub color: Option<Picture>,
    pub hdr: Option<Hdr>,
    /// The picture's linear light.
    pub linear: Option<Picture>,
    pub aovs: Option<AovTargets>,
    pub statistics: Option<StatisticsTarget>,
    /// Whether the light goes to the history, as the overview for later tiles.
    pub overview: bool,
}

impl FrameTargets {
    fn need_light(&self) -> bool {
        self.color.is_some() || self.linear.is_some() || self.overview
    }
}

/// Adds one frame's passes to the graph. Each pass covers all views of the batch.
pub(crate) fn render_views(
    frame: &mut FrameContext,
    passes: &Passes,
    request: &FrameRequest,
) -> Result<()> {
    let FrameRequest { sample, targets, .. } = *request;
    let settings = frame.settings;

    // Geometry: skinning, and the acceleration structures that follow it.
    skinning::deform(frame, frame.world.deformations());
    let views = request.views.batch(frame, request.crop, sample.jitter)?;
    let rays = bvh::fit(frame, views, request.worlds)?;

    // Paths. A still traces them over many frames, and only the last has targets. The first goes on to
    // rasterize, so that a list which is going to overflow does so before the work.
    if let Some(rays) = rays
        && let Some(paths) = &request.paths
    {
        path_tracer::trace(frame, views, rays, paths.clone())?;
    }
    let starts_paths = request.paths.as_ref().is_some_and(PathWork::is_first);
    if !targets.need_light() && targets.aovs.is_none() && !starts_paths {
        return Ok(());
    }

    // Visibility: culling and rasterization.
    let shortcuts = Shortcuts {
        lod_error: lod_error(frame, request),
        occlusion_culling: request.culls_occluded && settings.occlusion_culling,
    };
    let mut visibility = raster::rasterize(frame, views, shortcuts)?;
    let upscaler =
        request.upscaled_size.map(|size| Upscaler::new(frame, request.views, views, size));
    let upscaler = upscaler.transpose()?;
    if targets.need_light() {
        raster::sort_layers(frame, visibility);
    }

    // Splats: projection, sorting, and blending in front of the opaque surfaces.
    let binned =
        splats::bin_splats(frame, request.views, views, upscaler.map(Upscaler::footprint))?;
    let blended =
        binned.filter(|_| targets.need_light()).map(|all| splats::blend(frame, all, visibility));
    visibility.splats = blended.map(|blended| blended.surfaces);

    // Ground truth.
    let mut fused = fused_targets(frame, passes, request, views);
    write_ground_truth(frame, request, visibility, binned, fused.as_mut())?;
    if !targets.need_light() {
        return Ok(());
    }

    // Motion vectors.
    let mut history = None;
    if let Some(temporal) = request.temporal
        && (settings.samples > 1 || request.upscaled_size.is_some())
    {
        let motion =
            motion::motion_vectors(frame, request.views, visibility, temporal.has_scene_changed)?;
        history = Some((motion, temporal));
    }

    // Indirect light.
    let mut indirect = [None; 2];
    let has_traced_glass = traces_glass(frame, passes);
    if let Some(mut rays) = rays
        && !settings.traces_paths()
        && (settings.gi || !passes.replaces(BuiltIn::AmbientOcclusion, settings))
    {
        rays.options |= bits([(OPTION_TRACED_GLASS, has_traced_glass)]);
        indirect =
            indirect_light(frame, request.views, visibility, rays, sample, request.temporal)?;
    }
    if sample.is_warm_up {
        return Ok(());
    }

    // Shading.
    let mut illumination = Illumination::new(frame, views);
    illumination.footprint = upscaler.map_or(1.0, Upscaler::footprint);
    let [on_opaque, on_layers] = indirect;
    (illumination.indirect, illumination.has_traced_glass) = (on_opaque, has_traced_glass);
    let mut hooks = Hooks::new(passes, request.views.described(), visibility, illumination);
    let mut color;
    if let Some(paths) = &request.paths
        && frame.scene.is_all_traceable()
    {
        color = path_tracer::resolve_film(frame, views, paths.samples.end)?.into();
    } else if let Some(debug_view) = settings.debug_view {
        hooks.illumination.grid = light_clusters::cluster_lights(frame, views);
        color =
            debug_view::show_debug_view(frame, debug_view, visibility, hooks.illumination).into();
    } else {
        prepare_direct_light(frame, request, &mut hooks)?;
        if let Some(fused) = fused {
            shade::shade_and_display(frame, visibility, hooks.illumination, fused);
            count_pixels(frame, visibility, targets);
            return Ok(());
        }
        let behind_glass;
        [behind_glass, color] = shade_surfaces(frame, passes, &hooks, on_layers, blended)?;
        if targets.overview {
            let behind_glass = splats::flatten(frame, behind_glass);
            mip_pyramid::keep_pyramid_of(frame, behind_glass, OVERVIEW_BEHIND_GLASS)?;
            return mip_pyramid::keep_pyramid_of(frame, color.light, OVERVIEW_COLOR);
        }
        if let Some(paths) = &request.paths {
            let traced = path_tracer::resolve_film(frame, views, paths.samples.end)?;
            color = path_tracer::composite_rasterized(frame, visibility, traced, color);
        }
    }

    // Temporal anti-aliasing or upscaling. All that follows has the size of the targets.
    if let (Some((motion, temporal)), Some(upscaler)) = (history, upscaler) {
        color = upscaler.resolve(frame, color, motion, temporal)?;
        let (enlarged, motion) = upscaler.enlarge(frame, visibility, motion.current);
        (hooks.visibility, hooks.motion) = (enlarged, Some(motion));
        (hooks.illumination.occlusion, hooks.illumination.indirect) = (None, None);
        hooks.illumination.grid = light_clusters::cluster_lights(frame, enlarged.views);
    } else if let Some((motion, temporal)) = history {
        hooks.motion = Some(motion.current);
        color = match hooks.replace(frame, BuiltIn::AntiAliasing, Some(color.light))? {
            Some(replaced) => replaced.into(),
            None => taa::resolve(frame, views, color, motion, temporal)?,
        };
    }

    // Display.
    color.light = hooks.run(frame, Point::BeforeDisplay, color.light)?;
    display_color(frame, request, &hooks, color)?;
    count_pixels(frame, visibility, targets);
    Ok(())
}

/// Ground truth shares the picture's visibility only if that is one sample at full detail. Fused shading then writes it.
fn write_ground_truth(
    frame: &mut FrameContext,
    request: &FrameRequest,
    mut visibility: VisibilityBuffer,
    binned: Option<BinnedSplats>,
    fused: Option<&mut FusedTargets>,
) -> Result<()> {
    let Some(aovs) = request.targets.aovs else { return Ok(()) };
    if request.sample.summed_count > 1 || lod_error(frame, request) > 0.0 {
        let centered = request.views.without_jitter(frame, visibility.views)?;
        visibility = raster::rasterize(frame, centered, Shortcuts::NONE)?;
    } else if let Some(fused) = fused
        && aovs.next_pose.is_none()
    {
        fused.aovs = Some(aovs);
        return Ok(());
    }
    if let (None, Some(binned)) = (visibility.splats, binned) {
        // The layers may not be sorted, and the splats' surfaces do not depend on them.
        let opaque = VisibilityBuffer { layers: None, ..visibility };
        visibility.splats = Some(splats::blend(frame, binned, opaque).surfaces);
    }
    aov::write_aovs(frame, request.views, visibility, aovs)
}

fn lod_error(frame: &FrameContext, request: &FrameRequest) -> f32 {
    if request.targets.need_light() { frame.picture_lod_error() } else { 0.0 }
}

/// Whether paths take the place of screen-space refraction in solid glass. They leave no alpha to see a
/// transparent background through, and they cannot meet points, lines, splats or what a user's pass has drawn.
fn traces_glass(frame: &FrameContext, passes: &Passes) -> bool {
    frame.settings.gi
        && frame.settings.background != Background::Transparent
        && frame.scene.is_all_traceable()
        && !passes.draws_behind_layers(frame.settings)
}

/// Adds shadows, light clusters and ambient occlusion to the illumination.
fn prepare_direct_light(
    frame: &mut FrameContext,
    request: &FrameRequest,
    hooks: &mut Hooks,
) -> Result<()> {
    let (settings, visibility) = (frame.settings, hooks.visibility);
    if let Some(shadows) = request.shadows {
        hooks.illumination.shadows =
            Some(shadows.draw(frame, visibility, request.keeps_shadows)?);
    }
    hooks.illumination.grid = light_clusters::cluster_lights(frame, visibility.views);
    let can_occlude = visibility.views.has_environment && !frame.scene.has_only_splats();
    if settings.ambient_occlusion && can_occlude && !settings.gi {
        let occlusion = match hooks.replace(frame, BuiltIn::AmbientOcclusion, None)? {
            Some(replaced) => replaced,
            None => gtao::ambient_occlusion(frame, visibility, request.sample.index),
        };
        hooks.illumination.occlusion = Some(occlusion);
    }
    Ok(())
}

/// Shades the opaque surfaces, and then the splats and the layers. Returns the colour behind all glass, and the complete colour.
fn shade_surfaces(
    frame: &mut FrameContext,
    passes: &Passes,
    hooks: &Hooks,
    on_layers: Option<IndirectLight>,
    blended: Option<BlendedSplats>,
) -> Result<[SceneColor; 2]> {
    let Hooks { visibility, mut illumination, .. } = *hooks;
    let opaque = match hooks.replace(frame, BuiltIn::Shading, None)? {
        Some(replaced) => replaced,
        None => shade::shade_opaque(frame, visibility, illumination),
    };
    let opaque = hooks.run(frame, Point::AfterOpaque, opaque)?;
    // What was found for the opaque surfaces does not hold for those in front of them.
    (illumination.occlusion, illumination.indirect) = (None, on_layers);
    let behind_layers = match blended {
        Some(blended) => splats::composite(frame, blended, visibility, illumination, opaque),
        None => opaque.into(),
    };
    let veils = blended.and_then(|blended| blended.veils);
    let overview = frame.kept_image(OVERVIEW_BEHIND_GLASS);
    let [behind_glass, mut color] =
        shade::shade_layers(frame, visibility, illumination, behind_layers, veils, overview);
    if passes.reads_all_light(frame.settings) {
        color = splats::flatten(frame, color).into();
    }
    color.light = hooks.run(frame, Point::AfterLayers, color.light)?;
    Ok([behind_glass, color])
}

/// Applies bloom and the tone map, adds up a still's samples, and lays the overlay on top.
fn display_color(
    frame: &mut FrameContext,
    request: &FrameRequest,
    hooks: &Hooks,
    color: SceneColor,
) -> Result<()> {
    let FrameRequest { sample, targets, .. } = *request;
    let (settings, views) = (frame.settings, hooks.visibility.views);
    let mut input = DisplayInput { views, sample, color, bloom: None };
    if settings.bloom && settings.debug_view.is_none() {
        let overview = frame.kept_image(OVERVIEW_COLOR);
        input.bloom = Some(overview.unwrap_or_else(|| mip_pyramid::pyramid_of(frame, color.light)));
    }
    if let Some(linear) = targets.linear {
        display::display(frame, input, Overlay::default(), Encoding::Linear, linear)?;
    }
    if let Some(picture) = targets.color {
        let mut overlay = Overlay::default();
        if sample.is_last() && overlay::has_overlay(frame) {
            let centered = request.views.without_jitter(frame, views)?;
            overlay = overlay::draw_overlay(frame, centered, hooks.visibility);
        }
        let encoding = Encoding::Srgb(targets.hdr);
        if let Picture::Image(picture) = picture
            && sample.is_last()
            && hooks.has_any(frame, Point::AfterDisplay)
        {
            let ImageDesc { format, .. } = frame.graph.image_desc(picture);
            let displayed = frame.graph.image("displayed colour", views.image_desc(format));
            display::display(frame, input, overlay, encoding, Picture::Image(displayed))?;
            hooks.run_into(frame, Point::AfterDisplay, displayed, picture)?;
        } else {
            display::display(frame, input, overlay, encoding, picture)?;
        }
    }
    Ok(())
}

/// The picture that shading can write by itself, since no pass needs the light in between.
fn fused_targets(
    frame: &FrameContext,
    passes: &Passes,
    request: &FrameRequest,
    views: ViewBatch,
) -> Option<FusedTargets> {
    let FrameTargets { color, hdr, linear, overview, .. } = request.targets;
    let is_direct = request.sample.summed_count == 1
        && request.paths.is_none()
        && request.temporal.is_none()
        && linear.is_none()
        && !overview
        && !views.sees_ground
        && passes.is_empty()
        && shades_to_display(frame);
    is_direct.then_some(FusedTargets { picture: color?, hdr, aovs: None })
}

/// Whether the scene and the settings need no pass between the shading of opaque surfaces and the display.
pub(crate) fn shades_to_display(frame: &FrameContext) -> bool {
    !frame.settings.bloom
        && frame.settings.debug_view.is_none()
        && !frame.scene.needs.uses_list(LIST_LAYERED)
        && !frame.scene.has_splats()
        && !overlay::has_overlay(frame)
}

fn count_pixels(frame: &mut FrameContext, visibility: VisibilityBuffer, targets: FrameTargets) {
    if let Some(target) = targets.statistics
        && let Some(picture) = targets.color.or(targets.linear).and_then(Picture::image)
    {
        statistics::count_pixels(frame, visibility, picture, target);
    }
}
