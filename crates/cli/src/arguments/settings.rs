//! The options for light and picture, which are built from staging's table of settings.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use pyrolith::{Assets, HdrImage};
use pyrolith_staging::SettingsPatch;
use pyrolith_staging::settings::{
    Choice, ENVIRONMENTS, Kind, SETTINGS, Setting, Value, warn_if_stretched,
};

use crate::error::Result;

pub const LOOK_HEADING: &str = "Light and picture (a scene file has defaults of its own)";
const PATH_HEADING: &str = "Path tracing";

#[derive(Default)]
pub struct SettingsOptions {
    /// All that was given, except for a panorama, which [`load`](Self::load) adds.
    pub patch: SettingsPatch,
    /// The file of `--env`.
    pub panorama: Option<PathBuf>,
}

impl SettingsOptions {
    /// The whole patch, with the panorama read through `assets`.
    pub fn load(&self, assets: &Assets) -> Result<SettingsPatch> {
        let mut patch = self.patch.clone();
        if let Some(path) = &self.panorama {
            let image = assets.load::<HdrImage>(path.as_path())?;
            warn_if_stretched(path, &image.get());
            patch.set("environment", Value::Panorama(image))?;
        }
        patch.show_environment_as_background()?;
        Ok(patch)
    }
}

impl Args for SettingsOptions {
    fn augment_args(command: Command) -> Command {
        command.args(SETTINGS.iter().filter_map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingsOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Self::default();
        options.update_from_arg_matches(matches)?;
        Ok(options)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for setting in SETTINGS.iter().filter(|setting| setting.option_name().is_some()) {
            let id = setting.keyword;
            let value = match setting.kind {
                Kind::Flag(_) => matches.get_flag(id).then_some(Value::Bool(true)),
                Kind::Environment => {
                    let given = matches.get_one::<PathBuf>(id);
                    let named = given.and_then(|path| named_environment(path.to_str()?));
                    self.panorama = given.filter(|_| named.is_none()).cloned();
                    named
                }
                _ => matches.get_one::<Value>(id).cloned(),
            };
            if let Some(value) = value {
                let invalid = |error| clap::Error::raw(ErrorKind::ValueValidation, error);
                self.patch.set(id, value).map_err(invalid)?;
            }
        }
        Ok(())
    }
}

/// The option for a setting, unless only Python has that setting. Its id is the keyword.
fn argument(setting: &'static Setting) -> Option<Arg> {
    let argument = Arg::new(setting.keyword)
        .long(setting.option_name()?)
        .help(setting.help)
        .help_heading(if setting.needs_path_tracer { PATH_HEADING } else { LOOK_HEADING });
    let argument = match setting.kind {
        Kind::Flag(_) => return Some(argument.action(ArgAction::SetTrue)),
        Kind::Switch(_) => {
            let names = PossibleValuesParser::new(["on", "off"]);
            argument.value_parser(names.map(|name| Value::Bool(name == "on")))
        }
        Kind::Choice(choices) => argument.value_parser(choice_parser(choices)),
        Kind::Environment => argument.value_parser(value_parser!(PathBuf)),
        Kind::Integer(..) | Kind::Number(..) | Kind::Optional(..) => {
            argument.allow_negative_numbers(true).value_parser(|text: &str| parse(setting, text))
        }
        Kind::Exposure | Kind::PointSize | Kind::Direction(_) => {
            argument.allow_hyphen_values(true).value_parser(|text: &str| parse(setting, text))
        }
        Kind::Background | Kind::Color(_) => {
            argument.value_parser(|text: &str| parse(setting, text))
        }
    };
    Some(argument.value_name(setting.value_name.map_or(setting.keyword.to_uppercase(), Into::into)))
}

fn named_environment(name: &str) -> Option<Value> {
    if name == "none" {
        return Some(Value::None);
    }
    ENVIRONMENTS.iter().any(|choice| choice.name == name).then(|| Value::Name(name.into()))
}

fn choice_parser(choices: &'static [Choice]) -> impl TypedValueParser<Value = Value> {
    let spellings = |choice: &Choice| {
        PossibleValue::new(choice.name.replace('_', "-")).alias(choice.name).aliases(choice.aliases)
    };
    PossibleValuesParser::new(choices.iter().map(spellings)).map(move |text| {
        let choice = choices.iter().find(|choice| spellings(choice).matches(&text, false));
        Value::Name(choice.expect("clap has matched one of the spellings").name.into())
    })
}

/// Reads a number, two of them, a colour as `#RRGGBB`, or else a name, and validates it.
fn parse(setting: &Setting, text: &str) -> Result<Value, String> {
    let value = if let Ok(number) = text.trim().parse() {
        Value::Number(number)
    } else if let Some((first, second)) = text.split_once(',')
        && let (Ok(first), Ok(second)) = (first.trim().parse(), second.trim().parse())
    {
        Value::Pair([first, second])
    } else if let Some(color) = hex_color(text) {
        Value::Color(color)
    } else {
        Value::Name(text.into())
    };
    if setting.accepts(&value) {
        return Ok(value);
    }
    let notation = match setting.kind {
        Kind::Background | Kind::Color(_) => " as #RRGGBB",
        Kind::Direction(_) => ", with a comma between them",
        _ => "",
    };
    Err(format!("expected {}{notation}", setting.kind.expected()))
}

fn hex_color(text: &str) -> Option<[u8; 3]> {
    let digits = text.strip_prefix('#')?;
    if digits.len() != 6 || digits.starts_with('+') {
        return None;
    }
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}
