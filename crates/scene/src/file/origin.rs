//! Finds an origin for a scene file that has survey coordinates and names none.

use std::collections::HashMap;

use glam::{DAffine3, DQuat, DVec3};
use pyrolith_assets::Transform;
use pyrolith_assets::internal::origin_for;

use super::schema::{EntityRecord, File, TransformRecord};
use crate::hierarchy::Placement;
use crate::internal::SceneExt;
use crate::model_instance::ModelBinding;
use crate::{Entity, EntityId, Scene};

fn has_far_numbers(scene: &Scene) -> bool {
    let mut found = false;
    let beyond = |placement: &Placement| {
        placement.id.node.is_none() && Scene::is_far(placement.local.translation.as_dvec3())
    };
    scene.for_each::<Placement>(|_, placement| found |= beyond(placement));
    scene.for_each::<ModelBinding>(|_, binding| found |= Scene::is_far(binding.model.origin()));
    found
}

/// The origin to save. Zero is left out, unless the reader might then choose another origin.
pub(super) fn to_write(scene: &Scene) -> Option<DVec3> {
    (scene.origin() != DVec3::ZERO || has_far_numbers(scene)).then(|| scene.origin())
}

/// Rebases the records of `file` on a point near its meshes, if those lie far from zero, and
/// returns whether the records changed. `unshifted` is the scene that the unchanged records gave.
pub(super) fn choose(file: &mut File, unshifted: &Scene) -> bool {
    if file.origin.is_some() || !has_far_numbers(unshifted) {
        return false;
    }
    let bounds = unshifted.bounds();
    let points = [bounds.center(), bounds.min, bounds.max].map(|point| point.as_dvec3());
    let origin = if !bounds.is_empty() && Scene::is_far(points[0]) {
        origin_for(&points)
    } else {
        DVec3::ZERO
    };
    file.origin = Some(origin);
    if let Some(camera) = &mut file.camera {
        camera.position -= origin;
    }
    let mut records: HashMap<EntityId, &mut EntityRecord> =
        file.entities.iter_mut().map(|record| (record.id, record)).collect();
    // Each entity comes with the point of its parent's coordinates that has become their zero.
    let mut pending: Vec<_> = unshifted.roots().into_iter().map(|root| (root, origin)).collect();
    while let Some((entity, above)) = pending.pop() {
        let id = unshifted.id(entity).expect("it is in the scene");
        let zero = records
            .get_mut(&id)
            .map_or(DVec3::ZERO, |record| move_zero(record, unshifted, entity, above));
        pending.extend(unshifted.children(entity).into_iter().map(|child| (child, zero)));
    }
    true
}

/// Keeps an entity in place when its parent's local origin moves to `above`. The entity's own
/// origin moves too where that keeps the numbers small, and is returned.
fn move_zero(record: &mut EntityRecord, unshifted: &Scene, entity: Entity, above: DVec3) -> DVec3 {
    // A node with no transform of its own follows the pivot of its model.
    if record.id.node.is_some() && record.transform.is_none() {
        return DVec3::ZERO;
    }
    let mut transform = record.transform.unwrap_or_default();
    let local = precise(transform);
    let model_origin = unshifted.get::<ModelBinding>(entity).map(|binding| binding.model.origin());
    let is_group = record.id.node.is_none()
        && !unshifted.children(entity).is_empty()
        && (record.mesh.is_none() && record.light.is_none() && record.lens.is_none());
    let zero = match model_origin {
        Some(DVec3::ZERO) => DVec3::ZERO,
        Some(origin) => origin - record.pivot.replace(origin).unwrap_or_default(),
        None if is_group && Scene::is_far(local.translation - above) => {
            Some(local.inverse().transform_point3(above))
                .filter(|point| point.is_finite())
                .unwrap_or_default()
        }
        None => DVec3::ZERO,
    };
    transform.translation = local.transform_point3(zero) - above;
    record.transform = Some(transform);
    zero
}

/// The record's matrix in double precision, since a single-precision rotation would miss by metres
/// at survey distances.
fn precise(record: TransformRecord) -> DAffine3 {
    let transform = Transform::from(record);
    let stretch =
        Transform { scale: transform.scale, shear: transform.shear, ..Transform::IDENTITY };
    let rotation = DQuat::normalize(transform.rotation.as_dquat());
    DAffine3::from_rotation_translation(rotation, record.translation)
        * stretch.matrix().as_daffine3()
}
