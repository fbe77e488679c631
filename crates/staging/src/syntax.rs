//! Lets a message name an argument as the user has to type it.

use crate::settings::Setting;

/// The spelling of a front end's arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    /// Options, as in `--integrator path`.
    #[default]
    CommandLine,
    /// Keywords, as in `integrator="path"`.
    Python,
}

impl Syntax {
    /// Spells the argument whose Python keyword is `keyword`.
    pub(crate) fn argument(self, keyword: &str) -> String {
        match self {
            Self::CommandLine => {
                let option = Setting::by_keyword(keyword).and_then(Setting::option_name);
                format!("--{}", option.unwrap_or_else(|| keyword.replace('_', "-")))
            }
            Self::Python => keyword.into(),
        }
    }

    /// Spells an argument together with a name as its value.
    pub(crate) fn assignment(self, keyword: &str, value: &str) -> String {
        match self {
            Self::CommandLine => format!("{} {value}", self.argument(keyword)),
            Self::Python => format!("{keyword}={value:?}"),
        }
    }
}
