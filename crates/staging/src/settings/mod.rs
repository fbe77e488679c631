//! Changes to a scene's [`Settings`], validated in one place for both front ends.

mod setting;
mod table;

use std::path::Path;

use pyrolith_assets::HdrImage;
use pyrolith_scene::{Environment, Integrator, Settings};

pub use self::setting::{BACKGROUNDS, Choice, ENVIRONMENTS, Kind, Range, Setting, Value};
pub use self::table::SETTINGS;
use crate::{Error, Result, Syntax};

/// The settings that a user has given. All others stay as the scene has them.
#[derive(Clone, Debug, Default)]
pub struct SettingsPatch {
    syntax: Syntax,
    /// Each value is valid for its setting.
    values: Vec<(&'static Setting, Value)>,
}

impl SettingsPatch {
    /// An empty patch, whose errors name arguments in `syntax`.
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, values: Vec::new() }
    }

    /// Validates a value and adds it, in place of any earlier one for that setting.
    pub fn set(&mut self, keyword: &str, value: Value) -> Result<()> {
        let invalid = |cause: &str| {
            Error::InvalidArgument(format!("{} {cause}", self.syntax.argument(keyword)))
        };
        let setting = Setting::by_keyword(keyword).ok_or_else(|| invalid("is not a setting"))?;
        if !setting.accepts(&value) {
            return Err(invalid(&format!("must be {}", setting.kind.expected())));
        }
        self.values.retain(|(earlier, _)| earlier.keyword != keyword);
        self.values.push((setting, value));
        Ok(())
    }

    /// The value that was given for a setting.
    pub fn get(&self, keyword: &str) -> Option<&Value> {
        debug_assert!(Setting::by_keyword(keyword).is_some(), "{keyword} is not a setting");
        let (_, value) = self.values.iter().find(|(setting, _)| setting.keyword == keyword)?;
        Some(value)
    }

    /// Shows a panorama or a sky that was given behind the scene too, unless a background was given.
    /// The command does this, and Python does not.
    pub fn show_environment_as_background(&mut self) -> Result<()> {
        let mut given = Settings::default();
        self.store(&mut given);
        let is_scenery = matches!(given.environment, Environment::Panorama(_) | Environment::Sky);
        if is_scenery && self.get("background").is_none() {
            self.set("background", Value::Name("environment".into()))?;
        }
        Ok(())
    }

    /// Changes `settings`. It fails if a given value would have no effect with the resulting settings.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        self.store(settings);
        let syntax = self.syntax;
        if settings.integrator != Integrator::Path {
            let mut ignored = Vec::new();
            for (setting, value) in &self.values {
                if setting.needs_path_tracer && !is_off(setting, value) {
                    ignored.push(syntax.argument(setting.keyword));
                }
            }
            if !ignored.is_empty() {
                return Err(Error::InvalidArgument(format!(
                    "only the path tracer has {}. Add {}",
                    ignored.join(" and "),
                    syntax.assignment("integrator", "path")
                )));
            }
        }
        if self.get("sun").is_some() && settings.environment != Environment::Sky {
            return Err(Error::InvalidArgument(format!(
                "only the sky has a sun to place. Add {}, or turn this environment with {}",
                syntax.assignment("environment", "sky"),
                syntax.argument("env_rotation")
            )));
        }
        let fog_shape = ["fog_height", "fog_falloff", "fog_color"];
        if let Some(keyword) = fog_shape.into_iter().find(|keyword| self.get(keyword).is_some())
            && settings.fog == 0.0
            && self.get("fog").is_none()
        {
            return Err(Error::InvalidArgument(format!(
                "there is no fog for {} to shape. Give its density with {}",
                syntax.argument(keyword),
                syntax.argument("fog")
            )));
        }
        let has_focus = matches!(self.get("focus_distance"), Some(Value::Number(_)));
        if has_focus && settings.path.aperture == 0.0 && self.get("aperture").is_none() {
            return Err(Error::InvalidArgument(format!(
                "with no aperture all is in focus. Give {} with {}",
                syntax.argument("aperture"),
                syntax.argument("focus_distance")
            )));
        }
        Ok(())
    }

    /// Fails if a given value would have no effect, whatever settings a scene file has.
    pub fn check_for_any_scene(&self) -> Result<()> {
        let mut settings = Settings::default();
        settings.integrator = Integrator::Path;
        settings.environment = Environment::Sky;
        settings.fog = 1.0;
        settings.path.aperture = 1.0;
        self.apply(&mut settings)
    }

    /// Stores the given lengths and densities again, for a scene that is `scale` times as large.
    pub(crate) fn scale_lengths(&self, settings: &mut Settings, scale: f32) {
        for (setting, value) in &self.values {
            if let &Value::Number(number) = value
                && setting.length_power != 0
            {
                let scaled = number as f32 * scale.powi(setting.length_power);
                // A value that scaling takes out of range stays as it was given.
                _ = setting.kind.store(&Value::Number(scaled.into()), settings);
            }
        }
    }

    fn store(&self, settings: &mut Settings) {
        for (setting, value) in &self.values {
            setting.kind.store(value, settings).expect("`set` has validated the value");
        }
    }
}

/// Whether a value turns its feature off, so that the rasterizer has nothing to ignore.
fn is_off(setting: &Setting, value: &Value) -> bool {
    match value {
        Value::None | Value::Bool(false) => true,
        Value::Number(number) => *number == 0.0 && matches!(setting.kind, Kind::Number(..)),
        _ => false,
    }
}

/// Warns if an image from `path` does not have the 2:1 aspect of an equirectangular panorama.
pub fn warn_if_stretched(path: &Path, panorama: &HdrImage) {
    let [width, height] = panorama.size();
    if width.abs_diff(2 * height) > 2 + width / 100 {
        tracing::warn!(
            "{path:?} is {width}x{height}, and an equirectangular image is twice as wide as it is \
             high. It was stretched around the scene"
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(syntax: Syntax, values: &[(&str, Value)]) -> Result<Settings, String> {
        let (mut patch, mut settings) = (SettingsPatch::new(syntax), Settings::default());
        for (keyword, value) in values {
            patch.set(keyword, value.clone()).map_err(|error| error.to_string())?;
        }
        patch.apply(&mut settings).map_err(|error| error.to_string())?;
        Ok(settings)
    }

    #[test]
    fn a_patch_changes_only_what_was_given() {
        let mut expected = Settings::default();
        expected.shadow_distance = Some(4.0);
        let values = [("shadow_distance", Value::Number(4.0))];
        assert_eq!(applied(Syntax::Python, &values), Ok(expected));
    }

    #[test]
    fn values_out_of_range_are_refused() {
        for number in [0.0, 1.5, 65537.0, f64::NAN] {
            let error = applied(Syntax::Python, &[("samples", Value::Number(number))]).unwrap_err();
            assert_eq!(error, "samples must be a whole number from 1 to 65536");
        }
        for number in [0.0, -1.0, 1e39, f64::NAN] {
            let values = [("shadow_distance", Value::Number(number))];
            let error = applied(Syntax::CommandLine, &values).unwrap_err();
            assert_eq!(error, "--shadow-distance must be a number above 0");
        }
    }

    #[test]
    fn the_rasterizer_refuses_path_settings_in_the_callers_syntax() {
        let seed = [("noise_seed", Value::Number(0.0))];
        let error = |syntax| applied(syntax, &seed).unwrap_err();
        assert!(error(Syntax::CommandLine).ends_with("--noise-seed. Add --integrator path"));
        assert!(error(Syntax::Python).ends_with("noise_seed. Add integrator=\"path\""));
        let off = [("aperture", Value::Number(0.0)), ("denoise", Value::Bool(false))];
        assert_eq!(applied(Syntax::Python, &off), Ok(Settings::default()));
    }

    #[test]
    fn a_focus_distance_needs_an_aperture() {
        let path = ("integrator", Value::Name("path".into()));
        let values = [path, ("focus_distance", Value::Number(2.0))];
        assert!(applied(Syntax::CommandLine, &values).unwrap_err().contains("Give --aperture"));
    }

    #[test]
    fn only_lengths_are_scaled() {
        let (mut patch, mut settings) = (SettingsPatch::default(), Settings::default());
        for keyword in ["shadow_distance", "exposure"] {
            patch.set(keyword, Value::Number(2.0)).unwrap();
        }
        patch.apply(&mut settings).unwrap();
        patch.scale_lengths(&mut settings, 10.0);
        assert_eq!((settings.shadow_distance, settings.exposure), (Some(20.0), 2.0));
    }
}
