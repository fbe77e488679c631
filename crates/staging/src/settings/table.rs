//! The table of settings. A row gives a setting its option, its Python keyword and its validation.
//!
//! After changing a row, run `./dev api`, which writes Python's type hints from this table.

use pyrolith_scene::{DebugView, Integrator, Rasterizer, ToneMap};

use super::{Choice, Kind, Range, Setting};

/// Every setting that the command or Python can change, in the order of `--help`.
pub static SETTINGS: &[Setting] = &[
    Setting::new("environment", Kind::Environment)
        .option(Some("env"))
        .value_name("FILE|sky|studio|none")
        .help("The surrounding light: an equirectangular .hdr or .exr, or a clear sky [default: studio]"),
    Setting::new("env_rotation", Kind::Number(Range::FINITE, |s, angle| s.env_rotation = angle))
        .value_name("DEGREES")
        .help("Turn the environment about +Y [default: 0]"),
    Setting::new("env_intensity", Kind::Number(Range::NON_NEGATIVE, |s, x| s.env_intensity = x))
        .value_name("X")
        .help("A factor on the environment's light [default: 1]"),
    Setting::new("sun", Kind::Direction(|s, sun| s.sun = sun))
        .value_name("AZIMUTH,ELEVATION")
        .help("Where the sun of --env sky stands, in degrees [default: -50,40]"),
    Setting::new("fog", Kind::Number(Range::NON_NEGATIVE, |s, density| s.fog = density))
        .per_length()
        .value_name("DENSITY")
        .help("Height fog: the share of light that it takes for each unit of length [default: 0]"),
    Setting::new("fog_height", Kind::Number(Range::FINITE, |s, height| s.fog_height = height))
        .length()
        .value_name("Y")
        .help("The height at which the fog has that density [default: 0]"),
    Setting::new("fog_falloff", Kind::Number(Range::POSITIVE, |s, rise| s.fog_falloff = rise))
        .length()
        .help("The rise over which the fog thins by a factor of e [default: 10]"),
    Setting::new("fog_color", Kind::Color(|s, color| s.fog_color = color))
        .value_name("#RRGGBB")
        .help("The fog's albedo [default: white]"),
    Setting::new("background", Kind::Background)
        .value_name("backdrop|environment|transparent|#RRGGBB")
        .help("What shows behind the model [default: a neutral backdrop, or the file or sky of --env]"),
    Setting::new("tonemap", Kind::Choice(TONE_MAPS))
        .help("The curve from scene light to display light [default: neutral]"),
    Setting::new("exposure", Kind::Exposure).value_name("auto|STOPS").help(
        "Brighten or darken, or meter the picture [default: 0; auto where that is mostly white or black]",
    ),
    Setting::new("samples", Kind::Integer(1..=65536, |s, n| [s.samples, s.path.samples] = [n; 2]))
        .value_name("N")
        .help("Samples for each pixel; a window adds them up over time [default: 16; 256 for paths]"),
    Setting::new("shadows", Kind::Switch(|s, on| s.shadows = on)).help("Shadows [default: on]"),
    Setting::new("shadow_distance", Kind::Optional(Range::POSITIVE, |s, d| s.shadow_distance = d))
        .length()
        .help("How far the sun's shadows reach [default: over the whole scene]"),
    // The command's `--ground` takes no height. It is `StagingOptions::ground`.
    Setting::new("ground", Kind::Optional(Range::FINITE, |s, height| s.ground = height)).option(None),
    Setting::new("ao", Kind::Switch(|s, on| s.ambient_occlusion = on))
        .help("Ambient occlusion [default: on]"),
    Setting::new("gi", Kind::Switch(|s, on| s.gi = on))
        .help("Global illumination: bounced light, glowing surfaces and reflections [default: off]"),
    Setting::new("render_scale", Kind::Number(Range::RENDER_SCALE, |s, x| s.render_scale = x))
        .value_name("X")
        .help("Draw a window's frames at X times their size, and upscale them over time [default: 1]"),
    Setting::new("point_size", Kind::PointSize)
        .value_name("auto|PIXELS")
        .help("How wide points are; auto sizes them by their spacing [default: auto]"),
    Setting::new("lod", Kind::Switch(|s, on| s.level_of_detail = on))
        .help("Coarser triangles where that errs by under a pixel [default: on]"),
    Setting::new("occlusion_culling", Kind::Switch(|s, on| s.occlusion_culling = on))
        .help("Skipping what is hidden [default: on]"),
    Setting::new("bloom", Kind::Switch(|s, on| s.bloom = on)).help("Bloom [default: off]"),
    Setting::new("dither", Kind::Switch(|s, on| s.dither = on))
        .help("Faint noise that hides the steps between 8-bit levels [default: on]"),
    Setting::new("debug_view", Kind::Choice(DEBUG_VIEWS))
        .help("Show a property of the surfaces in place of their light"),
    Setting::new("raster", Kind::Choice(RASTERIZERS))
        .help("Which rasterizer draws triangles [default: auto]"),
    Setting::new("check_graph", Kind::Flag(|s, on| s.check_graph = on))
        .help("Run the render graph in its slow checking mode, which must not change the picture"),
    Setting::new("integrator", Kind::Choice(INTEGRATORS))
        .help("A fast picture, or a physically correct one [default: raster, or a scene file's]"),
    Setting::new("bounces", Kind::Integer(0..=1024, |s, count| s.path.bounces = count))
        .path_tracer_only()
        .value_name("N")
        .help("How often light may bounce; 1 is direct light alone [default: 12]"),
    Setting::new("noise_seed", Kind::Integer(0..=u32::MAX, |s, seed| s.path.seed = seed))
        .path_tracer_only()
        .value_name("S")
        .help("The same seed gives the same noise [default: 0]"),
    Setting::new("clamp", Kind::Optional(Range::POSITIVE, |s, light| s.path.clamp = light))
        .path_tracer_only()
        .value_name("LIGHT")
        .help("Remove fireflies: the most that a path of two bounces or more may add"),
    Setting::new("aperture", Kind::Number(Range::NON_NEGATIVE, |s, d| s.path.aperture = d))
        .path_tracer_only()
        .length()
        .help("The diameter of the lens, for depth of field"),
    Setting::new("focus_distance", Kind::Optional(Range::POSITIVE, |s, d| s.path.focus_distance = d))
        .path_tracer_only()
        .length()
        .help("The distance that is sharp [default: that of --target, or of the model's centre]"),
    Setting::new("denoise", Kind::Flag(|s, on| s.path.denoise = on))
        .path_tracer_only()
        .help("Take the noise out of a still, with Open Image Denoise"),
];

const TONE_MAPS: &[Choice] = &[
    Choice::new("neutral", |s| s.tone_map = ToneMap::Neutral),
    Choice::new("aces", |s| s.tone_map = ToneMap::Aces),
    Choice::new("agx", |s| s.tone_map = ToneMap::Agx),
    Choice::new("linear", |s| s.tone_map = ToneMap::Linear),
];

const DEBUG_VIEWS: &[Choice] = &[
    Choice::new("normals", |s| s.debug_view = Some(DebugView::Normals)).aliases(&["normal"]),
    Choice::new("base_color", |s| s.debug_view = Some(DebugView::BaseColor))
        .aliases(&["base-colour"]),
    Choice::new("roughness", |s| s.debug_view = Some(DebugView::Roughness)),
    Choice::new("depth", |s| s.debug_view = Some(DebugView::Depth)),
    Choice::new("clusters", |s| s.debug_view = Some(DebugView::Clusters)),
    Choice::new("wireframe", |s| s.debug_view = Some(DebugView::Wireframe)),
    Choice::new("light_count", |s| s.debug_view = Some(DebugView::LightCount)),
];

const RASTERIZERS: &[Choice] = &[
    Choice::new("auto", |s| s.rasterizer = Rasterizer::Auto),
    Choice::new("hardware", |s| s.rasterizer = Rasterizer::Hardware),
    Choice::new("compute", |s| s.rasterizer = Rasterizer::Compute),
];

const INTEGRATORS: &[Choice] = &[
    Choice::new("raster", |s| s.integrator = Integrator::Raster),
    Choice::new("path", |s| s.integrator = Integrator::Path),
];
