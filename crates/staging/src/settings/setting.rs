//! One row of the table of settings, and the values that it accepts.

use std::ops::RangeInclusive;

use pyrolith_assets::{Handle, HdrImage};
use pyrolith_scene::{Background, Environment, Metering, PointSize, Settings};

/// A value as a front end has parsed it, before it is validated.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// No limit, no ground or no environment.
    None,
    /// On or off.
    Bool(bool),
    /// A whole or real number.
    Number(f64),
    /// Two real numbers.
    Pair([f64; 2]),
    /// The name of a choice.
    Name(String),
    /// An sRGB colour.
    Color([u8; 3]),
    /// An equirectangular image.
    Panorama(Handle<HdrImage>),
}

/// The type of a setting, with the function that stores a valid value.
#[derive(Debug)]
pub enum Kind {
    /// A boolean, which the command spells `on` or `off`.
    Switch(fn(&mut Settings, bool)),
    /// A boolean whose option takes no value.
    Flag(fn(&mut Settings, bool)),
    /// A whole number.
    Integer(RangeInclusive<u32>, fn(&mut Settings, u32)),
    /// A real number.
    Number(Range, fn(&mut Settings, f32)),
    /// A real number, or none.
    Optional(Range, fn(&mut Settings, Option<f32>)),
    /// An azimuth and an elevation, in degrees.
    Direction(fn(&mut Settings, [f32; 2])),
    /// An sRGB colour.
    Color(fn(&mut Settings, [u8; 3])),
    /// One of some names.
    Choice(&'static [Choice]),
    /// A number of stops, or `auto`.
    Exposure,
    /// A number of pixels, or `auto`.
    PointSize,
    /// A colour, or one of [`BACKGROUNDS`].
    Background,
    /// A panorama, one of [`ENVIRONMENTS`], or none.
    Environment,
}

/// The backgrounds that have a name.
pub const BACKGROUNDS: &[Choice] = &[
    Choice::new("backdrop", |s| s.background = Background::Backdrop),
    Choice::new("environment", |s| s.background = Background::Environment),
    Choice::new("transparent", |s| s.background = Background::Transparent),
];

/// The environments that have a name.
pub const ENVIRONMENTS: &[Choice] = &[
    Choice::new("studio", |s| s.environment = Environment::Studio),
    Choice::new("sky", |s| s.environment = Environment::Sky),
];

impl Kind {
    /// Stores `value` in `settings`. Returns `None`, and stores nothing, if the value is invalid.
    pub(super) fn store(&self, value: &Value, settings: &mut Settings) -> Option<()> {
        match (self, value) {
            (Self::Switch(store) | Self::Flag(store), &Value::Bool(on)) => store(settings, on),
            (Self::Integer(range, store), &Value::Number(number))
                if f64::from(number as u32) == number && range.contains(&(number as u32)) =>
            {
                store(settings, number as u32);
            }
            (Self::Number(range, store), &Value::Number(number)) => {
                store(settings, range.check(number)?);
            }
            (Self::Optional(range, store), &Value::Number(number)) => {
                store(settings, Some(range.check(number)?));
            }
            (Self::Optional(_, store), Value::None) => store(settings, None),
            (Self::Direction(store), &Value::Pair([azimuth, elevation])) => {
                store(
                    settings,
                    [Range::FINITE.check(azimuth)?, Range::ELEVATION.check(elevation)?],
                );
            }
            (Self::Color(store), &Value::Color(color)) => store(settings, color),
            (Self::Choice(choices), Value::Name(name)) => Choice::store(choices, name, settings)?,
            (Self::Exposure, Value::Name(name)) if name == "auto" => {
                settings.exposure = 0.0;
                settings.metering = Metering::Auto;
            }
            (Self::Exposure, &Value::Number(stops)) => {
                settings.exposure = Range::STOPS.check(stops)?;
                settings.metering = Metering::Off;
            }
            (Self::PointSize, Value::Name(name)) if name == "auto" => {
                settings.point_size = PointSize::Auto;
            }
            (Self::PointSize, &Value::Number(pixels)) => {
                settings.point_size = PointSize::Pixels(Range::POINT_SIZE.check(pixels)?);
            }
            (Self::Background, Value::Name(name)) => Choice::store(BACKGROUNDS, name, settings)?,
            (Self::Background, &Value::Color(color)) => {
                settings.background = Background::Color(color);
            }
            (Self::Environment, Value::None) => settings.environment = Environment::None,
            (Self::Environment, Value::Name(name)) => Choice::store(ENVIRONMENTS, name, settings)?,
            (Self::Environment, Value::Panorama(image)) => {
                settings.environment = Environment::Panorama(image.clone());
            }
            _ => return None,
        }
        Some(())
    }

    /// Describes the valid values, to follow "expected" or "must be".
    pub fn expected(&self) -> String {
        let names = |choices: &[Choice]| Vec::from_iter(choices.iter().map(|c| c.name)).join(", ");
        match self {
            Self::Switch(_) | Self::Flag(_) => "on or off".into(),
            Self::Integer(range, _) => {
                format!("a whole number from {} to {}", range.start(), range.end())
            }
            Self::Number(range, _) | Self::Optional(range, _) => range.description.into(),
            Self::Direction(_) => format!("an azimuth and {}", Range::ELEVATION.description),
            Self::Color(_) => "a colour".into(),
            Self::Choice(choices) => format!("one of {}", names(choices)),
            Self::Exposure => format!("auto, or {}", Range::STOPS.description),
            Self::PointSize => format!("auto, or {}", Range::POINT_SIZE.description),
            Self::Background => format!("{} or a colour", names(BACKGROUNDS)),
            Self::Environment => format!("{}, none or a panorama", names(ENVIRONMENTS)),
        }
    }
}

/// The valid values of a real number.
#[derive(Debug)]
pub struct Range {
    values: RangeInclusive<f32>,
    description: &'static str,
}

impl Range {
    pub(super) const FINITE: Self = Self::new(f32::MIN..=f32::MAX, "a finite number");
    pub(super) const NON_NEGATIVE: Self = Self::new(0.0..=f32::MAX, "a number from 0 up");
    pub(super) const POSITIVE: Self = Self::new(f32::MIN_POSITIVE..=f32::MAX, "a number above 0");
    pub(super) const RENDER_SCALE: Self = Self::new(0.25..=1.0, "a number from 0.25 to 1");
    const ELEVATION: Self = Self::new(-90.0..=90.0, "an elevation from -90 to 90");
    const POINT_SIZE: Self = Self::new(1.0..=PointSize::MAX_PIXELS, "a number from 1 to 64");
    const STOPS: Self = Self::new(-64.0..=64.0, "a number from -64 to 64");

    const fn new(values: RangeInclusive<f32>, description: &'static str) -> Self {
        Self { values, description }
    }

    fn check(&self, number: f64) -> Option<f32> {
        let number = number as f32;
        self.values.contains(&number).then_some(number)
    }
}

/// One named value of a setting.
#[derive(Debug)]
pub struct Choice {
    /// The name in Python. The command shows it with hyphens.
    pub name: &'static str,
    /// Further spellings that the command accepts.
    pub aliases: &'static [&'static str],
    store: fn(&mut Settings),
}

impl Choice {
    pub(super) const fn new(name: &'static str, store: fn(&mut Settings)) -> Self {
        Self { name, aliases: &[], store }
    }

    pub(super) const fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    fn store(choices: &[Self], name: &str, settings: &mut Settings) -> Option<()> {
        let choice = choices.iter().find(|choice| choice.name == name)?;
        (choice.store)(settings);
        Some(())
    }
}

/// A setting as both front ends offer it.
#[derive(Debug)]
pub struct Setting {
    /// The keyword in Python.
    pub keyword: &'static str,
    /// The type and the valid values.
    pub kind: Kind,
    /// The text in `--help`.
    pub help: &'static str,
    /// The placeholder in `--help`, if that is not the keyword in capitals.
    pub value_name: Option<&'static str>,
    /// Whether the rasterizer refuses the setting, since it would ignore it.
    pub needs_path_tracer: bool,
    /// The power of the scene's unit of length in the value's unit.
    pub(super) length_power: i32,
    option: Option<&'static str>,
}

impl Setting {
    /// Looks up a row of [`SETTINGS`](super::SETTINGS).
    pub fn by_keyword(keyword: &str) -> Option<&'static Self> {
        super::SETTINGS.iter().find(|setting| setting.keyword == keyword)
    }

    /// The command's option without its leading dashes, unless only Python has the setting.
    pub fn option_name(&self) -> Option<String> {
        self.option.map(|name| name.replace('_', "-"))
    }

    /// Whether `value` is valid for this setting.
    pub fn accepts(&self, value: &Value) -> bool {
        self.kind.store(value, &mut Settings::default()).is_some()
    }

    pub(super) const fn new(keyword: &'static str, kind: Kind) -> Self {
        Self {
            keyword,
            kind,
            help: "",
            value_name: None,
            needs_path_tracer: false,
            length_power: 0,
            option: Some(keyword),
        }
    }

    pub(super) const fn option(self, option: Option<&'static str>) -> Self {
        Self { option, ..self }
    }

    pub(super) const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub(super) const fn value_name(self, name: &'static str) -> Self {
        Self { value_name: Some(name), ..self }
    }

    pub(super) const fn length(self) -> Self {
        Self { length_power: 1, ..self.value_name("D") }
    }

    pub(super) const fn per_length(self) -> Self {
        Self { length_power: -1, ..self }
    }

    pub(super) const fn path_tracer_only(self) -> Self {
        Self { needs_path_tracer: true, ..self }
    }
}
