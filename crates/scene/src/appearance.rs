//! The components that change how one entity's mesh looks.

use std::collections::BTreeMap;

use glam::{Affine3A, Quat, Vec3};
use pyrolith_assets::{Handle, Material, Mesh, Primitive, Transform};
use serde::{Deserialize, Serialize};

use crate::instance_materials::InstanceMaterials;
use crate::{Entity, Scene};

/// The component that multiplies the base colours of an entity and its descendants. It is linear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tint(pub Vec3);

/// The component that outlines the visible parts of an entity and its descendants. It is not saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outlined;

/// The component that keeps an entity's light from shining. It is not saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SwitchedOff;

/// The component that gives an entity's mesh other materials, and leaves the mesh's other users alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MaterialOverride {
    pub(crate) all: Option<Handle<Material>>,
    pub(crate) by_primitive: BTreeMap<usize, Handle<Material>>,
}

impl MaterialOverride {
    /// One material for every primitive.
    pub fn new(material: impl Into<Handle<Material>>) -> Self {
        Self { all: Some(material.into()), ..Self::default() }
    }

    /// Gives one primitive a material of its own.
    #[must_use]
    pub fn with_primitive(mut self, index: usize, material: impl Into<Handle<Material>>) -> Self {
        self.by_primitive.insert(index, material.into());
        self
    }

    /// The material that overrides a primitive's own, if any.
    pub fn material(&self, primitive: usize) -> Option<&Handle<Material>> {
        self.by_primitive.get(&primitive).or(self.all.as_ref())
    }
}

/// The material that a primitive is drawn in: its override or else its own, in the animated or
/// normalized form that its copy of a model has.
pub(crate) fn shown_material<'a>(
    (index, primitive): (usize, &'a Primitive),
    overrides: Option<&'a MaterialOverride>,
    instance: Option<&'a InstanceMaterials>,
) -> &'a Handle<Material> {
    let material = overrides.and_then(|all| all.material(index)).unwrap_or(&primitive.material);
    instance.and_then(|all| all.get(material)).unwrap_or(material)
}

/// The component that turns the +Z of an entity's mesh to each camera. Its children do not turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Billboard {
    /// The mesh lies flat on the screen.
    #[default]
    Flat,
    /// The mesh turns about +Y alone, as a tree should.
    Upright,
}

impl Billboard {
    /// The world transform that turns a mesh at `world_from_local` to a camera with this
    /// `rotation`.
    pub fn facing(self, world_from_local: &Affine3A, rotation: Quat) -> Affine3A {
        let rotation = match self {
            Self::Flat => rotation,
            Self::Upright => {
                let right = rotation * Vec3::X;
                Quat::from_rotation_y((-right.z).atan2(right.x))
            }
        };
        let upright = Transform { shear: Vec3::ZERO, ..Transform::from_matrix(world_from_local) };
        upright.with_rotation(rotation).matrix()
    }
}

impl Scene {
    /// An entity's mesh as it is drawn: with its [`MaterialOverride`], and with the materials that an
    /// animated or [normalized](Self::normalize) copy of a model has to itself.
    pub fn shown_mesh(&self, entity: Entity) -> Option<Mesh> {
        let mesh = self.cloned::<Mesh>(entity)?;
        let overrides = self.get::<MaterialOverride>(entity);
        let instance = self.instance_materials(entity);
        if overrides.is_none() && instance.is_none() {
            return Some(mesh);
        }
        let primitives = mesh.primitives().iter().enumerate().map(|(index, primitive)| {
            let material =
                shown_material((index, primitive), overrides.as_deref(), instance.as_ref());
            Primitive::new(&primitive.geometry, material)
        });
        Some(primitives.collect())
    }

    /// The product of the [`Tint`] of an entity and those of its ancestors.
    pub fn world_tint(&self, entity: Entity) -> Vec3 {
        self.inherited::<Tint>(entity).map(|tint| tint.0).product()
    }

    /// Whether an entity or an ancestor is [`Outlined`].
    pub fn is_outlined(&self, entity: Entity) -> bool {
        self.inherited::<Outlined>(entity).next().is_some()
    }

    fn inherited<T: crate::Component + Copy>(&self, entity: Entity) -> impl Iterator<Item = T> {
        let first = self.has_inherited_components.then_some(entity);
        std::iter::successors(first, |&entity| self.parent(entity))
            .filter_map(|entity| self.cloned(entity))
    }
}
