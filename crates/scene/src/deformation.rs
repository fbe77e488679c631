//! Skins and morph weights, and deforming a mesh by them on the CPU.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use pyrolith_assets::Geometry;

use crate::{Entity, Scene};

/// The component that gives a weight to each of a mesh's morph targets. Missing ones are 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphWeights(pub Vec<f32>);

impl MorphWeights {
    /// The component for these weights. A mesh with no morph targets has none.
    pub(crate) fn non_empty(weights: Vec<f32>) -> Option<Self> {
        (!weights.is_empty()).then_some(Self(weights))
    }
}

/// The component that makes a mesh follow joints, in place of its own entity's transform.
///
/// When a joint moves, the change log lists the joint and not the mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Skin {
    pub(crate) joints: Arc<[Entity]>,
    pub(crate) inverse_bind_matrices: Arc<[Affine3A]>,
}

impl Skin {
    /// Each inverse bind matrix goes from the mesh's coordinates to its joint's. A missing matrix
    /// is the identity.
    pub fn new(joints: Vec<Entity>, mut inverse_bind_matrices: Vec<Affine3A>) -> Self {
        inverse_bind_matrices.resize(joints.len(), Affine3A::IDENTITY);
        Self { joints: joints.into(), inverse_bind_matrices: inverse_bind_matrices.into() }
    }

    /// The entities that the mesh's joint indices stand for.
    pub fn joints(&self) -> &[Entity] {
        &self.joints
    }

    pub(crate) fn matrices(&self, scene: &Scene, world_from_mesh: &Affine3A) -> Vec<Affine3A> {
        let world_from_bind = |(&joint, &joint_from_bind): (&Entity, &Affine3A)| {
            scene.world_transform(joint).map_or(*world_from_mesh, |world| world * joint_from_bind)
        };
        self.joints.iter().zip(self.inverse_bind_matrices.iter()).map(world_from_bind).collect()
    }
}

/// The transform, morph weights and joint matrices that deform one entity's mesh.
pub(crate) struct Deformation<'a> {
    world_from_local: Affine3A,
    weights: &'a [f32],
    joints: Option<Rc<[Affine3A]>>,
}

/// The matrix palettes that one query has computed, by the address of the skin's joints.
#[derive(Default)]
pub(crate) struct MatrixPalettes(HashMap<usize, Rc<[Affine3A]>>);

impl Deformation<'_> {
    /// The deformed positions of a geometry's vertices, in world space.
    pub fn positions(&self, geometry: &Geometry) -> Vec<Vec3> {
        geometry.posed_positions(
            &self.world_from_local,
            self.weights,
            self.joints.as_deref().unwrap_or_default(),
        )
    }
}

impl Scene {
    /// The deformation of a mesh, or `None` if the mesh is rigid.
    pub(crate) fn deformation_of<'a>(
        &self,
        world_from_local: &Affine3A,
        skin: Option<&Skin>,
        weights: Option<&'a MorphWeights>,
        palettes: &mut MatrixPalettes,
    ) -> Option<Deformation<'a>> {
        let joints = skin.filter(|skin| !skin.joints.is_empty()).map(|skin| {
            let address = skin.joints.as_ptr().addr();
            palettes.0.get(&address).cloned().unwrap_or_else(|| {
                let palette: Rc<[_]> = skin.matrices(self, world_from_local).into();
                // A despawned joint takes the mesh's own matrix, so such a palette cannot be
                // shared.
                if skin.joints.iter().all(|&joint| self.contains(joint)) {
                    palettes.0.insert(address, Rc::clone(&palette));
                }
                palette
            })
        });
        let weights = weights.map_or(&[][..], |weights| &weights.0);
        let is_rigid = joints.is_none() && weights.iter().all(|&weight| weight == 0.0);
        (!is_rigid).then_some(Deformation { world_from_local: *world_from_local, weights, joints })
    }

    /// For each joint of an entity's [`Skin`], the matrix from the mesh's coordinates to the world.
    ///
    /// A joint that was despawned leaves its vertices where they would be with no skin.
    pub fn joint_matrices(&self, entity: Entity) -> Option<Vec<Affine3A>> {
        Some(self.get::<Skin>(entity)?.matrices(self, &self.world_transform(entity)?))
    }
}
