//! Survey coordinates. Python has them in double precision, and the scene counts from an origin nearby.

use pyrolith::glam::{DAffine3, DVec3};
use pyrolith::scene::internal::SceneExt;
use pyrolith::{Entity, Mesh, Scene, Transform};

use crate::errors::{Result, value_error};
use crate::scene_state::SceneState;

/// How many meshes are sampled to choose the origin.
const MAX_SAMPLED_MESHES: usize = 1024;

/// Validates the argument `name` as a point in double precision.
pub fn point(name: &str, value: [f64; 3]) -> Result<DVec3> {
    let point = DVec3::from(value);
    if !point.as_vec3().is_finite() {
        return Err(value_error(format!("{name} must be finite")));
    }
    Ok(point)
}

/// How a scene's origin relates to Python's coordinates.
#[derive(Clone, Copy, Default)]
pub struct WorldOrigin {
    /// The point that Python's coordinates count from: the origin of the file that was opened, or zero.
    pub zero: DVec3,
    /// Whether the scene's origin must stay, since a file's models or a snapshot depend on it.
    pub is_fixed: bool,
    /// Whether something has been placed far from the scene's origin since it was chosen.
    pub needs_recentering: bool,
}

impl WorldOrigin {
    /// Converts a user's point to Python's coordinates. A point near a far `zero` can only have been
    /// given in the file's coordinates, so `zero` is subtracted from it.
    pub fn to_local(self, point: DVec3) -> DVec3 {
        let is_of_file =
            Scene::is_far(self.zero) && point.distance(self.zero) < self.zero.length() / 4.0;
        if is_of_file { point - self.zero } else { point }
    }
}

/// The component that holds an entity's position as Python sees it, in double precision.
#[derive(Clone, Copy)]
pub struct Anchor {
    pub position: DVec3,
    /// The point in the entity's local coordinates that the scene stores as its local zero.
    pub pivot: DVec3,
}

impl SceneState {
    /// Where the scene's origin lies in Python's coordinates.
    pub fn offset(&self) -> DVec3 {
        self.document.scene.origin() - self.origin.zero
    }

    /// The anchor that an entity was placed with, or a new one if an animation has moved it since.
    pub fn anchor(&self, entity: Entity) -> Anchor {
        let scene = &self.document.scene;
        let transform = scene.transform(entity).unwrap_or_default();
        let is_current = |&anchor: &Anchor| {
            self.translation(entity, anchor, transform).as_vec3() == transform.translation
        };
        scene.cloned(entity).filter(is_current).unwrap_or_else(|| Anchor {
            position: transform.translation.as_dvec3() + self.pivot_above(entity),
            pivot: DVec3::ZERO,
        })
    }

    /// Gives an entity all of `transform` but the translation, which follows from `anchor`.
    pub fn place(
        &mut self,
        entity: Entity,
        anchor: Anchor,
        mut transform: Transform,
    ) -> Result<()> {
        let translation = self.translation(entity, anchor, transform);
        transform.translation = translation.as_vec3();
        self.origin.needs_recentering |= Scene::is_far(translation) && !self.origin.is_fixed;
        self.document.scene.set_transform(entity, transform)?;
        Ok(self.document.scene.insert(entity, anchor)?)
    }

    pub fn matrix(&self, entity: Entity) -> DAffine3 {
        let transform = self.document.scene.transform(entity).unwrap_or_default();
        DAffine3 { translation: self.anchor(entity).position, ..transform.matrix().as_daffine3() }
    }

    pub fn world_matrix(&self, entity: Entity) -> DAffine3 {
        let mut matrix = DAffine3::IDENTITY;
        for ancestor in self.document.scene.lineage(entity) {
            matrix = self.matrix(ancestor) * matrix;
        }
        matrix
    }

    /// Moves the scene's origin to the median of its meshes, if that is far away.
    pub fn recenter(&mut self) -> Result<()> {
        let meshes = self.document.scene.entities_with::<Mesh>();
        let sample = meshes.iter().step_by(meshes.len().div_ceil(MAX_SAMPLED_MESHES).max(1));
        let mut points: Vec<_> = sample
            .map(|&mesh| self.world_matrix(mesh).transform_point3(self.anchor(mesh).pivot))
            .collect();
        let median = DVec3::from([0, 1, 2].map(|axis| {
            points.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
            points.get(points.len() / 2).map_or(0.0, |point| point[axis].round())
        }));
        if Scene::is_far(median - self.offset()) {
            let roots = self.document.scene.roots().into_iter();
            let anchors: Vec<_> = roots.map(|root| (root, self.anchor(root))).collect();
            let origin = if Scene::is_far(median) { median } else { DVec3::ZERO };
            self.document.scene.set_origin(origin);
            for (root, anchor) in anchors {
                self.place(root, anchor, self.document.scene.transform(root).unwrap_or_default())?;
            }
        }
        self.origin.needs_recentering = false;
        Ok(())
    }

    /// The translation that the scene stores for an entity at `anchor`, with the rest of `transform`.
    fn translation(&self, entity: Entity, anchor: Anchor, transform: Transform) -> DVec3 {
        let local = DAffine3 { translation: anchor.position, ..transform.matrix().as_daffine3() };
        local.transform_point3(anchor.pivot) - self.pivot_above(entity)
    }

    /// The pivot of an entity's parent. For a root it is the scene's origin.
    fn pivot_above(&self, entity: Entity) -> DVec3 {
        let scene = &self.document.scene;
        let pivot = |parent| scene.get::<Anchor>(parent).map_or(DVec3::ZERO, |anchor| anchor.pivot);
        scene.parent(entity).map_or(self.offset(), pivot)
    }
}
