//! The commands and their options.

mod options;
mod settings;
mod staging;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};
use pyrolith::gpu::PresentOptions;
use pyrolith::render::Hdr;
use pyrolith_batch::Shard;

pub use self::options::*;
pub use self::staging::DEFAULT_SIZE;
use crate::values::{self, ColorSpace, PresentMode, Switch};

/// Renders and edits scenes of glTF, OBJ, STL, PLY, FBX, USD, 3MF, COLLADA, URDF and MJCF models.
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
    /// Parses the arguments, and exits on a wrong call. That includes options before a command, which
    /// would otherwise be dropped in silence.
    pub fn parse_or_exit(args: &[OsString]) -> (Self, ArgMatches) {
        let matches = Self::command().get_matches_from(["pyrolith".into()].iter().chain(args));
        let is_given = |id: &str| matches.value_source(id) == Some(ValueSource::CommandLine);
        let is_misplaced = matches.ids().any(|id| id != "verbose" && is_given(id.as_str()));
        if is_misplaced && let Some(name) = matches.subcommand_name() {
            let message = format!("put the file and the options after '{name}'");
            Self::command().error(ErrorKind::ArgumentConflict, message).exit();
        }
        (Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()), matches)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Open the editor
    View(View),
    /// Write one complete picture, or a numbered sequence
    Render(Render),
    /// Render files and folders of models, and resume if stopped
    Batch(Batch),
    /// Describe a file, with no GPU
    Info(Info),
    /// Export a model or a scene as one glTF file or its splats as PLY, or write a scene file that refers to it
    Convert(Convert),
    /// Report on Vulkan and each GPU, with a remedy for what is wrong
    Doctor(Doctor),
    /// Time frames, with no window
    Bench(Bench),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Install manual pages, completions, a desktop entry and a thumbnailer
    Integrate {
        /// They go to its folder "share". Usually ~/.local or /usr/local
        prefix: PathBuf,
    },
}

#[derive(Args)]
pub struct View {
    /// A model or scene file [default: the built-in scene]
    pub file: Option<PathBuf>,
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
    /// A model or scene file [default: the built-in scene]
    pub file: Option<PathBuf>,
    /// The picture to write: .png, .jpg or .exr
    #[arg(short, long, value_name = "OUT", value_parser = values::still_path)]
    pub output: PathBuf,
    #[command(flatten)]
    pub options: ViewOptions,
    #[command(flatten)]
    pub sequence: SequenceOptions,
}

#[derive(Args)]
pub struct Batch {
    /// Model and scene files, and folders to search for models
    #[arg(value_name = "PATH", required_unless_present = "list")]
    pub paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Read more inputs from a file, one on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    pub list: Option<PathBuf>,
    /// The kind of picture
    #[arg(long, default_value = "png", value_parser = ["png", "jpg", "exr"])]
    pub format: String,
    /// Take only one share of the inputs, counting from 0
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// How long one input may take
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = values::duration)]
    pub timeout: Duration,
    /// Try again the inputs that the manifest lists as errors
    #[arg(long)]
    pub retry_failed: bool,
    /// Worker processes for each GPU [default: half the cores, from 2 to 8]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// Also write one picture that has a small copy of each input's first
    #[arg(long, value_name = "PNG", value_parser = values::picture_path)]
    pub contact_sheet: Option<PathBuf>,
    #[command(flatten)]
    pub options: ViewOptions,
    #[command(flatten)]
    pub sequence: SequenceOptions,
}

#[derive(Args)]
pub struct Info {
    /// A model or scene file
    pub file: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: ReadingOptions,
}

#[derive(Args)]
pub struct Convert {
    /// A model or scene file
    pub file: PathBuf,
    /// The file to write: .glb or .gltf, which holds everything, .ply for its Gaussian splats, or a .json scene
    #[arg(short, long, value_name = "FILE", value_parser = values::converted_path)]
    pub output: PathBuf,
    /// Replace a file that holds something else
    #[arg(long)]
    pub force: bool,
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
    /// A model or scene file [default: the built-in scene]
    pub file: Option<PathBuf>,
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
