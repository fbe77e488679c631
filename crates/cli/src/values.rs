//! Parsers for the values that options take.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pyrolith::assets::Limit;
use pyrolith::glam::DVec3;
use pyrolith::gpu;
use pyrolith::render::{Channel, Hdr};
use pyrolith_batch::dataset::aov_channels;
use pyrolith_staging::UpAxis;

type Parsed<T> = Result<T, String>;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

pub fn size(text: &str) -> Parsed<[u32; 2]> {
    let side = |side: &str| side.trim().parse().ok().filter(|&side| side > 0);
    let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some([side(w)?, side(h)?]));
    sides.ok_or("expected a width and a height above 0, as in 1920x1080".into())
}

pub fn point(text: &str) -> Parsed<DVec3> {
    let numbers: Result<Vec<f64>, _> =
        text.split(',').map(|number| number.trim().parse()).collect();
    let point =
        numbers.ok().and_then(|numbers| <[f64; 3]>::try_from(numbers).ok()).map(DVec3::from);
    point.filter(|p| p.as_vec3().is_finite()).ok_or("expected three numbers, as in -1,0,2.5".into())
}

pub fn intrinsics(text: &str) -> Parsed<[f32; 4]> {
    let numbers = text.split(',').map(number).collect::<Parsed<Vec<_>>>();
    let four = numbers.ok().and_then(|numbers| <[f32; 4]>::try_from(numbers).ok());
    let expected =
        "expected two focal lengths above 0 and a principal point, as in 500,500,255.5,255.5";
    four.filter(|&[fx, fy, ..]| fx > 0.0 && fy > 0.0).ok_or(expected.into())
}

pub fn aov(text: &str) -> Parsed<Channel> {
    let wanted = text.trim().replace('-', "_").replace("colour", "color");
    Channel::from_name(&wanted)
        .filter(|channel| channel.is_ground_truth())
        .ok_or_else(|| format!("expected some of {}", aov_names()))
}

/// The names that `--aov` takes, as a list for a message.
pub fn aov_names() -> String {
    Vec::from_iter(aov_channels().map(Channel::name)).join(", ")
}

pub fn duration(text: &str) -> Parsed<Duration> {
    Duration::try_from_secs_f32(length(text)?).map_err(|error| error.to_string())
}

pub fn number(text: &str) -> Parsed<f32> {
    number_where(text, "a number", |_| true)
}

pub fn length(text: &str) -> Parsed<f32> {
    number_where(text, "a number above 0", |length| length > 0.0)
}

pub fn field_of_view(text: &str) -> Parsed<f32> {
    number_where(text, "an angle between 0 and 180", |degrees| degrees > 0.0 && degrees < 180.0)
}

fn number_where(text: &str, expected: &str, is_valid: impl Fn(f32) -> bool) -> Parsed<f32> {
    let number = text.trim().parse().ok().filter(|&n: &f32| n.is_finite() && is_valid(n));
    number.ok_or(format!("expected {expected}"))
}

pub fn picture_path(text: &str) -> Parsed<PathBuf> {
    let is_known = ["png", "jpg", "jpeg"].iter().any(|known| has_extension(text.as_ref(), known));
    is_known.then(|| text.into()).ok_or("expected a name that ends in .png or .jpg".into())
}

pub fn still_path(text: &str) -> Parsed<PathBuf> {
    if has_extension(text.as_ref(), "exr") {
        return Ok(text.into());
    }
    picture_path(text).map_err(|_| "expected a name that ends in .png, .jpg or .exr".into())
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

pub fn up_axis() -> impl TypedValueParser<Value = UpAxis> {
    PossibleValuesParser::new(UpAxis::NAMED.map(|(name, _)| name))
        .map(|name| UpAxis::from_name(&name).expect("clap has matched one of the names"))
}

pub fn joint(text: &str) -> Result<(String, Vec<f64>), &'static str> {
    let (name, value) = text.rsplit_once('=').ok_or("expected NAME=VALUE, as in elbow=0.5")?;
    let number = |word: &str| word.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers = value.split(',').map(number).collect::<Option<_>>();
    Ok((name.into(), numbers.ok_or("expected numbers after =. Give --joint once for each joint")?))
}

pub fn limit(text: &str) -> Result<(Limit, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=N")?;
    let limit = Limit::ALL.iter().find(|limit| limit.to_string() == name).ok_or_else(|| {
        let names: Vec<_> = Limit::ALL.iter().map(Limit::to_string).collect();
        format!("the limits are {}", names.join(", "))
    })?;
    Ok((*limit, value.parse().map_err(|_| "expected a whole number after =")?))
}

pub fn converted_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_export = pyrolith::assets::internal::ExportFormat::of(&path).is_some();
    let is_known = is_export || pyrolith::Document::is_scene_file(&path);
    is_known.then_some(path).ok_or("its name must end in .json, .glb, .gltf or .ply")
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum PresentMode {
    Fifo,
    FifoRelaxed,
    Mailbox,
    Immediate,
}

impl From<PresentMode> for gpu::PresentMode {
    fn from(mode: PresentMode) -> Self {
        match mode {
            PresentMode::Fifo => Self::Fifo,
            PresentMode::FifoRelaxed => Self::FifoRelaxed,
            PresentMode::Mailbox => Self::Mailbox,
            PresentMode::Immediate => Self::Immediate,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum ColorSpace {
    Srgb,
    Hdr10,
    Scrgb,
}

impl From<ColorSpace> for gpu::ColorSpace {
    fn from(space: ColorSpace) -> Self {
        match space {
            ColorSpace::Srgb => Self::Srgb,
            ColorSpace::Hdr10 => Self::Hdr10,
            ColorSpace::Scrgb => Self::ScRgb,
        }
    }
}

pub fn hdr(text: &str) -> Parsed<Hdr> {
    let nits = |(white, peak)| Hdr::new(number(white).ok()?, number(peak).ok()?);
    let expected = "expected a white and a peak from 1 to 10000, in that order, as in 203,1000";
    text.split_once(',').and_then(nits).ok_or(expected.into())
}
