//! Generates Python's type hints for outputs and settings, and checks the copy in the package.

use std::fmt::Write;
use std::path::Path;

use pyrolith_render::Channel;
use pyrolith_staging::settings::{BACKGROUNDS, Choice, ENVIRONMENTS, Kind, SETTINGS};

fn literal(names: impl Iterator<Item = &'static str>) -> String {
    format!("Literal{:?}", Vec::from_iter(names))
}

fn annotation(kind: &Kind) -> String {
    let one_of = |choices: &[Choice]| literal(choices.iter().map(|choice| choice.name));
    match kind {
        Kind::Switch(_) | Kind::Flag(_) => "bool".into(),
        Kind::Integer(..) => "int".into(),
        Kind::Number(..) => "float".into(),
        Kind::Optional(..) => "float | None".into(),
        Kind::Direction(_) => "tuple[float, float]".into(),
        Kind::Color(_) => "tuple[float, float, float]".into(),
        Kind::Choice(choices) => one_of(choices),
        Kind::Exposure | Kind::PointSize => r#"float | Literal["auto"]"#.into(),
        Kind::Background => format!("{} | tuple[float, float, float]", one_of(BACKGROUNDS)),
        Kind::Environment => format!("Environment | {} | None", one_of(ENVIRONMENTS)),
    }
}

#[test]
fn the_type_hints_match_the_native_tables() {
    let outputs = literal(Channel::ALL.iter().map(|channel| channel.name()));
    let mut module = format!(
        r#""""Type hints that `./dev api` generates from the native tables. Do not edit them."""

from typing import Literal, TypedDict

from ._native import Environment

# fmt: off
Output = {outputs}


class Settings(TypedDict, total=False):
    """The keywords for light and picture. One that is left out is as the scene has it."""

"#
    );
    for setting in SETTINGS {
        writeln!(module, "    {}: {}", setting.keyword, annotation(&setting.kind)).unwrap();
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../python/python/pyrolith/_types.py");
    if std::env::var_os("PYROLITH_WRITE_TYPES").is_some() {
        std::fs::write(&path, &module).unwrap();
    }
    let saved = std::fs::read_to_string(&path).unwrap();
    assert!(saved.lines().eq(module.lines()), "{path:?} is out of date. Run ./dev api");
}
