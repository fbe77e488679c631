//! The pose of every mesh at one moment, from which motion is measured.

use std::collections::HashMap;

use glam::Affine3A;
use pyrolith_assets::Mesh;

use crate::{Entity, MorphWeights, Scene};

/// The place and pose of each mesh in a scene.
#[derive(Clone, Debug, Default)]
pub struct Snapshot(HashMap<Entity, EntityPose>);

/// The place and pose of one entity.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EntityPose {
    /// The entity's [world transform](Scene::world_transform).
    pub world: Affine3A,
    /// The entity's [joint matrices](Scene::joint_matrices), if it has a skin.
    pub joints: Vec<Affine3A>,
    /// The entity's [`MorphWeights`], if it has any.
    pub weights: Vec<f32>,
}

impl Snapshot {
    /// An entity's pose in the snapshot, if it had a mesh.
    pub fn entity_pose(&self, entity: Entity) -> Option<&EntityPose> {
        self.0.get(&entity)
    }
}

impl Scene {
    /// The present pose of every mesh.
    pub fn snapshot(&self) -> Snapshot {
        let meshed = self.entities_with::<Mesh>().into_iter();
        Snapshot(meshed.filter_map(|entity| Some((entity, self.entity_pose(entity)?))).collect())
    }

    /// An entity's present pose.
    pub fn entity_pose(&self, entity: Entity) -> Option<EntityPose> {
        Some(EntityPose {
            world: self.world_transform(entity)?,
            joints: self.joint_matrices(entity).unwrap_or_default(),
            weights: self.cloned::<MorphWeights>(entity).unwrap_or_default().0,
        })
    }
}
