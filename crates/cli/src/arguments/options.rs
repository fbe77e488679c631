//! The options that several commands share.

use std::path::PathBuf;

use clap::builder::RangedI64ValueParser;
use clap::{Args, value_parser};
use pyrolith::assets::Limit;
use pyrolith::glam::DVec3;
use pyrolith::render::Channel;
use pyrolith_staging::{MAX_FRAMES, UpAxis};

use super::settings::{LOOK_HEADING, SettingsOptions};
use crate::values::{self, Switch};

#[derive(Args)]
pub struct ViewOptions {
    /// Image size in pixels [default: 1920x1080; 512x512 in batch]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub size: Option<[u32; 2]>,
    #[command(flatten)]
    pub reading: ReadingOptions,
    #[command(flatten)]
    pub model: ModelOptions,
    #[command(flatten)]
    pub camera: CameraOptions,
    #[command(flatten)]
    pub settings: SettingsOptions,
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
    /// A folder that models may read. It may be given several times, and / lifts the bound [default:
    /// each model's surroundings]
    #[arg(long, value_name = "DIR")]
    pub asset_root: Vec<PathBuf>,
    /// Raise or lower a limit: file-bytes, image-pixels, decoded-bytes, polygon-corners or expansion
    #[arg(long, value_name = "NAME=N", value_parser = values::limit)]
    pub limit: Vec<(Limit, u64)>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// Which of the file's axes points up. Most CAD models need z. A file that declares
    /// its up axis stands upright without this [default: y, or what is usual for a file of splats]
    #[arg(long, ignore_case = true, value_parser = values::up_axis())]
    pub up_axis: Option<UpAxis>,
    /// Pose the model at this time [default: the rest pose; a window plays the animation]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = values::number)]
    pub time: Option<f32>,
    /// The animation to pose it by [default: the first]
    #[arg(long, value_name = "NAME|INDEX")]
    pub animation: Option<String>,
    /// A variant from the file. A USD file takes several, as in color=red,wheels=wide
    #[arg(long, value_name = "NAME|INDEX")]
    pub variant: Option<String>,
    /// Set a robot's joint, in radians or metres. A ball or a free joint takes several numbers,
    /// between commas. May be given several times
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::joint)]
    pub joint: Vec<(String, Vec<f64>)>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Camera")]
pub struct CameraOptions {
    /// Where the camera is, in the file's coordinates or those that --normalize gives it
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
    /// An OpenCV pinhole in place of --fov. The centre of the top-left pixel is 0,0
    #[arg(long, value_name = "FX,FY,CX,CY", conflicts_with = "fov", allow_hyphen_values = true, value_parser = values::intrinsics)]
    pub intrinsics: Option<[f32; 4]>,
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

// These options change the scene and not its settings, so the table of settings does not have them.
#[derive(Args)]
#[command(next_help_heading = LOOK_HEADING)]
pub struct LookOptions {
    /// Lights that come with the file
    #[arg(long, default_value = "on")]
    pub file_lights: Switch,
    /// Add an unseen plane below the model, which catches its shadows
    #[arg(long)]
    pub ground: bool,
}

#[derive(Args)]
#[command(next_help_heading = "GPU")]
pub struct GpuOptions {
    /// The adapter, software, or in batch all [default: the best that CUDA_VISIBLE_DEVICES allows]
    #[arg(long, value_name = "INDEX|NAME|UUID")]
    pub gpu: Option<String>,
    /// Refuse to render in software
    #[arg(long)]
    pub require_gpu: bool,
    /// Turn validation on, and exit 1 on any error that it reports
    #[arg(long)]
    pub validate: bool,
    /// Load a Vulkan layer, of those that doctor lists. It may be given several times
    #[arg(long, value_name = "NAME")]
    pub layer: Vec<String>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Sequences and ground truth")]
pub struct SequenceOptions {
    #[arg(long, help = format!("Arrays to write beside each picture: {}", values::aov_names()), value_name = "NAME,..", value_delimiter = ',', value_parser = values::aov)]
    pub aov: Vec<Channel>,
    /// Orbit views, evenly spaced from --azimuth, each filled by the model
    #[arg(long, value_name = "N", conflicts_with_all = ["eye", "camera"], value_parser = frame_count())]
    pub views: Option<u32>,
    /// Random orbit views instead, fixed by S and the input's name
    #[arg(long, value_name = "S", conflicts_with_all = ["eye", "camera", "turntable", "cameras"])]
    pub seed: Option<u64>,
    /// One turn around the model in N frames, at one distance
    #[arg(long, value_name = "N", conflicts_with_all = ["eye", "camera", "views"], value_parser = frame_count())]
    pub turntable: Option<u32>,
    /// A frame for each pose in a NeRF transforms.json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["eye", "target", "camera", "azimuth", "elevation", "distance", "views", "turntable"])]
    pub cameras: Option<PathBuf>,
    /// Play the animation from --time, at this many frames a second
    #[arg(long, value_parser = values::length)]
    pub fps: Option<f32>,
    /// How many frames of it [default: all]
    #[arg(long, value_name = "N", requires = "fps", conflicts_with_all = ["views", "turntable", "cameras"], value_parser = frame_count())]
    pub frames: Option<u32>,
    /// Measure motion on the way to the pose at this time, and not to the next frame's
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = values::number)]
    pub next_time: Option<f32>,
    /// Measure motion on the way to a camera here, and not to the next frame's
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::point)]
    pub next_eye: Option<DVec3>,
    /// What that camera looks at [default: --target]
    #[arg(long, value_name = "X,Y,Z", requires = "next_eye", allow_hyphen_values = true, value_parser = values::point)]
    pub next_target: Option<DVec3>,
}

fn frame_count() -> RangedI64ValueParser<u32> {
    value_parser!(u32).range(1..=i64::from(MAX_FRAMES))
}
