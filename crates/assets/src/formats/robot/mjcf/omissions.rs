//! Names what MuJoCo's viewer would show, and Pyrolith does not.

use std::collections::BTreeMap;

use super::elements::Element;
use super::materials::Paint;
use super::spec::Spec;
use super::{defaults, geoms};
use crate::formats::robot::tag::Tag;
use crate::loading::{LoadContext, Result};

pub(super) fn warn(loading: &LoadContext, spec: &Spec, elements: &[Element]) -> Result<()> {
    let mut counts = BTreeMap::<_, usize>::new();
    let mut count = |spec: &Spec, tag: &Tag| -> Result<()> {
        let Some(what) = omission(tag) else { return Ok(()) };
        if geoms::is_in_shown_group(tag)? && Paint::of(spec, tag)?.is_visible() {
            *counts.entry(what).or_default() += 1;
        }
        Ok(())
    };
    for element in elements {
        count(element.scope.spec, &element.tag)?;
    }
    for section in ["asset", "deformable", "tendon"].into_iter().flat_map(|it| spec.sections(it)) {
        for tag in section.children.iter().filter(|tag| omission(tag).is_some()) {
            count(spec, &spec.defaults.apply(tag, defaults::MAIN)?)?;
        }
    }
    if !counts.is_empty() {
        let counts: Vec<_> =
            counts.iter().map(|(what, count)| format!("{what} ({count})")).collect();
        loading.warn(format!("these are not drawn: {}", counts.join(", ")));
    }
    Ok(())
}

fn omission(tag: &Tag) -> Option<&'static str> {
    Some(match tag.name() {
        "composite" => "composites",
        "flex" | "flexcomp" => "flexes",
        "site" => "sites",
        "skin" => "skins",
        "spatial" => "tendons",
        "light" if tag.text("type") == Some("image") => "image lights",
        "camera" if tag.text("projection") == Some("fisheye") => "fisheye projections",
        "camera" if tag.numbers("distortion").is_ok_and(|all| all.iter().any(|&it| it != 0.0)) => {
            "lens distortions"
        }
        _ => return None,
    })
}
