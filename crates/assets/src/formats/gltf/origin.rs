//! The origin of a model in survey coordinates.

use glam::{DAffine3, DMat4, DVec3};

use super::nodes::NodeHierarchy;
use super::schema::{self, Document};
use super::{CESIUM_RTC, Result, container};
use crate::Animation;
use crate::formats::rebasing;
use crate::loading::broken;

/// [Rebases](rebasing::subtract_origin) the nodes, from the translations as the file has them.
pub(super) fn subtract(
    document: &Document,
    hierarchy: &mut NodeHierarchy,
    animations: &mut [Animation],
) -> (DVec3, Vec<DVec3>) {
    if !document.nodes.iter().any(|node| rebasing::is_far(translation(node))) {
        return Default::default();
    }
    let mut translations = vec![DVec3::ZERO; hierarchy.nodes.len()];
    for (index, model_index) in hierarchy.index_pairs() {
        translations[model_index] = translation(&document.nodes[index]);
    }
    let locals = hierarchy.nodes.iter().zip(translations).map(|(node, translation)| DAffine3 {
        translation,
        ..node.transform.matrix().as_daffine3()
    });
    let locals: Vec<_> = locals.collect();
    rebasing::subtract_origin(&mut hierarchy.nodes, &locals, animations)
}

/// The point that a required `CESIUM_RTC` measures everything from.
pub(super) fn center(document: &Document) -> Result<DVec3> {
    let is_required = document.extensions_required.iter().any(|name| name == CESIUM_RTC);
    if !is_required {
        return Ok(DVec3::ZERO);
    }
    let Some(json) = &document.extensions.relative_to_center else {
        return Ok(DVec3::ZERO);
    };
    let parsed = container::parse::<schema::RelativeToCenter>(json.get());
    let center = DVec3::from(parsed.map_err(|error| error.at(CESIUM_RTC))?.center);
    if !center.as_vec3().is_finite() {
        return Err(broken!("{CESIUM_RTC}: its centre is not finite"));
    }
    Ok(center)
}

fn translation(node: &schema::Node) -> DVec3 {
    node.matrix.as_ref().map_or(node.translation.into(), |columns| {
        DMat4::from_cols_array(columns).w_axis.truncate()
    })
}
