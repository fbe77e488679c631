//! Refuses names and paths that are malformed. The library takes any text for one, and can then search
//! for its parent for ever.

use openusd::sdf::{self, PathComponent, Value};

use super::values::Data;
use crate::loading::{Result, broken};

pub(super) fn check_path(path: &sdf::Path) -> Result<()> {
    let mut components = path.components();
    for component in components.by_ref() {
        match component {
            PathComponent::Prim(name) => check_prim(name)?,
            PathComponent::Variant { set, selection } => {
                check_variant(set).and(check_variant(selection))?
            }
        }
    }
    if !components.remainder().is_empty() || !(path.is_abs() || path.is_empty()) {
        return Err(broken!("{:?} is no absolute path of a prim", path.as_str()));
    }
    Ok(())
}

/// Checks the names and the paths in one field of an outline.
pub(super) fn check_field(field: &str, value: &Value) -> Result<()> {
    let names = || Vec::<String>::from_value(value).unwrap_or_default();
    match value {
        Value::ReferenceListOp(arcs) => arcs.iter().try_for_each(|arc| check_path(&arc.prim_path)),
        Value::PayloadListOp(arcs) => arcs.iter().try_for_each(|arc| check_path(&arc.prim_path)),
        Value::Payload(arc) => check_path(&arc.prim_path),
        Value::PathListOp(classes) => classes.iter().try_for_each(check_path),
        Value::PathVec(paths) => paths.iter().try_for_each(check_path),
        Value::Relocates(moves) => {
            moves.iter().try_for_each(|(from, to)| check_path(from).and(check_path(to)))
        }
        Value::TokenListOp(sets) => sets.iter().try_for_each(|set| check_variant(set.as_str())),
        Value::StringListOp(sets) => sets.iter().try_for_each(|set| check_variant(set)),
        Value::VariantSelectionMap(all) => {
            all.values().try_for_each(|variant| check_variant(variant))
        }
        _ if field == "primChildren" => names().iter().try_for_each(|name| check_prim(name)),
        _ if field.starts_with("variant") => {
            names().iter().try_for_each(|name| check_variant(name))
        }
        _ => Ok(()),
    }
}

fn check_prim(name: &str) -> Result<()> {
    if name.is_empty() || name.contains(['/', '{', '}', '[', ']', '.']) {
        return Err(broken!("{name:?} is no name for a prim"));
    }
    Ok(())
}

fn check_variant(name: &str) -> Result<()> {
    if name.contains(['/', '{', '}', '=']) {
        return Err(broken!("{name:?} is no name for a variant"));
    }
    Ok(())
}
