//! The commands and their options.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};
use pyrolith::assets::Limit;
use pyrolith::glam::DVec3;
use pyrolith::gpu::PresentOptions;
use pyrolith::render::{Background, Hdr};

use crate::values::{
    self, ColorSpace, DebugView, PresentMode, Rasterizer, Switch, ToneMap, UpAxis,
};

/// Renders and edits scenes of glTF, OBJ, STL and PLY models.
///
/// With no command it opens the editor, or writes pyrolith.png where there is no display.
#[derive(Parser)]
#[command(name = "pyrolith", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub view: View,
    /// Also log details, such as each pipeline that is built
    #[arg(short, long, global = true, help_heading = "Log")]
    pub verbose: bool,
}

impl Arguments {
    /// Exits on a wrong call. Options before a command would otherwise be dropped in silence.
    pub fn from_command_line() -> Self {
        let matches = Self::command().get_matches();
        let is_given = |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine);
        let is_misplaced = matches.ids().any(|id| id != "verbose" && is_given(id.as_str()));
        if let Some(name) = matches.subcommand_name().filter(|_| is_misplaced) {
            let message = format!("put the file and the options after '{name}'");
            Self::command().error(ErrorKind::ArgumentConflict, message).exit();
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Open the editor
    View(View),
    /// Write one complete picture
    Render(Render),
    /// Describe a file, with no GPU
    Info(Info),
    /// Write a scene file that refers to a model
    Convert(Convert),
    /// Report on Vulkan and each GPU, with a remedy for what is wrong
    Doctor(Doctor),
    /// Time frames, with no window
    Bench(Bench),
}

#[derive(Args)]
pub struct View {
    /// Draw without pause, and exit this many frames after loading ends
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Save the window's last frame
    #[arg(long, value_name = "PNG", value_parser = values::picture_path)]
    pub screenshot: Option<PathBuf>,
    /// Whether the editor starts with its panels and grid, or with the scene alone
    #[arg(long, default_value = "on")]
    pub panels: Switch,
    #[command(flatten)]
    pub options: ViewOptions,
    #[command(flatten)]
    pub presenting: PresentingOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Presenting")]
pub struct PresentingOptions {
    /// Whether frames wait for the display. Off is the present mode immediate
    #[arg(long, default_value = "on")]
    pub vsync: Switch,
    /// When frames reach the display. One that the window lacks falls back
    #[arg(long, conflicts_with = "vsync")]
    pub present_mode: Option<PresentMode>,
    /// How many images the window takes turns with [default: one more than it needs]
    #[arg(long, value_name = "N")]
    pub swapchain_images: Option<u32>,
    /// How many frames may be unfinished on the GPU [default: 2]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=PresentOptions::MAX_FRAME_LATENCY as i64))]
    pub frame_latency: Option<u32>,
    /// How the display reads the picture
    #[arg(long, default_value = "srgb")]
    pub color_space: ColorSpace,
    /// The luminances of white and of the brightest highlight in HDR, in cd/m² [default: 203,1000]
    #[arg(long, value_name = "WHITE,PEAK", value_parser = values::hdr)]
    pub hdr_nits: Option<Hdr>,
}

#[derive(Args)]
pub struct Render {
    /// The picture to write: .png, .jpg or .exr
    #[arg(short, long, value_name = "OUT", value_parser = values::still_path)]
    pub output: PathBuf,
    #[command(flatten)]
    pub options: ViewOptions,
}

#[derive(Args)]
pub struct Info {
    /// A glTF, GLB, OBJ, STL, PLY or scene file
    pub file: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: ReadingOptions,
}

#[derive(Args)]
pub struct Convert {
    /// A glTF, GLB, OBJ, STL, PLY or scene file
    pub file: PathBuf,
    /// The scene file to write
    #[arg(short, long, value_name = "SCENE.json", value_parser = values::scene_path)]
    pub output: PathBuf,
    #[command(flatten)]
    pub reading: ReadingOptions,
    #[command(flatten)]
    pub model: ModelOptions,
}

#[derive(Args)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Also list what each adapter can do with each image format
    #[arg(long)]
    pub formats: bool,
    /// Also list the monitors and their modes, which needs a display
    #[arg(long)]
    pub monitors: bool,
    #[command(flatten)]
    pub gpu: GpuOptions,
}

#[derive(Args)]
pub struct Bench {
    /// How many frames to time [default: about three seconds' worth]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// Move the camera in every frame
    #[arg(long)]
    pub orbit: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Save the last timed frame
    #[arg(short, long, value_name = "PNG", value_parser = values::picture_path)]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub options: ViewOptions,
}

#[derive(Args)]
pub struct ViewOptions {
    /// A glTF, GLB, OBJ, STL, PLY or scene file [default: the built-in scene]
    pub file: Option<PathBuf>,
    /// Image size in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080", value_parser = values::size)]
    pub size: [u32; 2],
    #[command(flatten)]
    pub reading: ReadingOptions,
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub camera: CameraOptions,
    #[command(flatten)]
    pub look: LookOptions,
    #[command(flatten)]
    pub gpu: GpuOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingOptions {
    /// One of a glTF file's scenes [default: the file's choice]
    #[arg(long, value_name = "NAME|INDEX")]
    pub scene: Option<String>,
    /// Read nothing outside this folder on a model's behalf
    #[arg(long, value_name = "DIR")]
    pub asset_root: Option<PathBuf>,
    /// Raise or lower a limit: file-bytes, image-pixels, decoded-bytes or polygon-corners
    #[arg(long, value_name = "NAME=N", value_parser = values::limit)]
    pub limit: Vec<(Limit, u64)>,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// Which of the file's axes points up. Most CAD models need z
    #[arg(long, default_value = "y", ignore_case = true)]
    pub up_axis: UpAxis,
    /// Pose the model at this time [default: the rest pose; a window plays the animation]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = values::number)]
    pub time: Option<f32>,
    /// The animation to pose it by [default: the first]
    #[arg(long, value_name = "NAME|INDEX")]
    pub animation: Option<String>,
    /// A material variant from the file
    #[arg(long, value_name = "NAME|INDEX")]
    pub variant: Option<String>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Camera")]
pub struct CameraOptions {
    /// Where the camera is, in the file's coordinates
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    pub eye: Option<DVec3>,
    /// What it looks at [default: the model's centre]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    pub target: Option<DVec3>,
    /// Which way is up [default: the up axis]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    pub up: Option<DVec3>,
    /// Vertical field of view [default: 45]
    #[arg(long, value_name = "DEGREES", value_parser = values::field_of_view)]
    pub fov: Option<f32>,
    /// A camera from the file
    #[arg(long, value_name = "NAME|INDEX")]
    pub camera: Option<String>,
    /// Orbit about the model; 0 looks along -Z [default: 30]
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true, value_parser = values::number)]
    pub azimuth: Option<f32>,
    /// The orbit's angle above the horizon [default: 20]
    #[arg(long, value_name = "DEGREES", allow_hyphen_values = true, value_parser = values::number)]
    pub elevation: Option<f32>,
    /// The orbit's radius [default: the whole model in view]
    #[arg(long, value_parser = values::length)]
    pub distance: Option<f32>,
    /// Centre the model and scale its longest side to 1, before cameras apply
    #[arg(long)]
    pub normalize: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Light and picture (a scene file has defaults of its own)")]
pub struct LookOptions {
    /// The surrounding light: an equirectangular .hdr or .exr [default: a built-in studio]
    #[arg(long, value_name = "FILE|none")]
    pub env: Option<PathBuf>,
    /// Lights that come with the file
    #[arg(long, default_value = "on")]
    pub file_lights: Switch,
    /// What shows behind the model [default: a neutral backdrop, or the file of --env]
    #[arg(long, value_name = "environment|transparent|#RRGGBB", value_parser = values::background)]
    pub background: Option<Background>,
    /// The curve from scene light to display light [default: neutral]
    #[arg(long)]
    pub tonemap: Option<ToneMap>,
    /// Brighten or darken [default: 0]
    #[arg(long, value_name = "STOPS", allow_hyphen_values = true, value_parser = values::stops)]
    pub exposure: Option<f32>,
    /// Samples for each pixel; a window adds them up over time [default: 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=65536))]
    pub samples: Option<u32>,
    /// Shadows [default: on]
    #[arg(long)]
    pub shadows: Option<Switch>,
    /// How far the sun's shadows reach [default: over the whole scene]
    #[arg(long, value_name = "D", value_parser = values::length)]
    pub shadow_distance: Option<f32>,
    /// Add an unseen plane below the model, which catches its shadows
    #[arg(long)]
    pub ground: bool,
    /// Ambient occlusion [default: on]
    #[arg(long)]
    pub ao: Option<Switch>,
    /// Coarser triangles where that errs by under a pixel [default: on]
    #[arg(long)]
    pub lod: Option<Switch>,
    /// Skipping what is hidden [default: on]
    #[arg(long)]
    pub occlusion_culling: Option<Switch>,
    /// Bloom [default: off]
    #[arg(long)]
    pub bloom: Option<Switch>,
    /// Faint noise that hides the steps between 8-bit levels [default: on]
    #[arg(long)]
    pub dither: Option<Switch>,
    /// Show a property of the surfaces in place of their light
    #[arg(long)]
    pub debug_view: Option<DebugView>,
    /// Which rasterizer draws triangles
    #[arg(long, default_value = "auto")]
    pub raster: Rasterizer,
    /// Run the render graph in its slow checking mode, which must not change the picture
    #[arg(long)]
    pub check_graph: bool,
}

#[derive(Args)]
#[command(next_help_heading = "GPU")]
pub struct GpuOptions {
    /// The adapter [default: the best that CUDA_VISIBLE_DEVICES allows]
    #[arg(long, value_name = "INDEX|NAME|UUID")]
    pub gpu: Option<String>,
    /// Turn validation on, and exit 1 on any error that it reports
    #[arg(long)]
    pub validate: bool,
    /// Load a Vulkan layer, of those that doctor lists. It may be given several times
    #[arg(long, value_name = "NAME")]
    pub layer: Vec<String>,
}
