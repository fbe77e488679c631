//! Geometry with its materials.

use std::sync::Arc;

use crate::{Geometry, Handle, Material};

/// One piece of geometry in one material.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// Its shape.
    pub geometry: Handle<Geometry>,
    /// Its surface.
    pub material: Handle<Material>,
}

impl Primitive {
    /// Pairs a shape with a surface.
    pub fn new(
        geometry: impl Into<Handle<Geometry>>,
        material: impl Into<Handle<Material>>,
    ) -> Self {
        Self { geometry: geometry.into(), material: material.into() }
    }
}

/// What an entity looks like. Clones are cheap, and share everything.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh(Arc<[Primitive]>);

impl Mesh {
    /// A mesh of one primitive.
    pub fn new(
        geometry: impl Into<Handle<Geometry>>,
        material: impl Into<Handle<Material>>,
    ) -> Self {
        Self(Arc::new([Primitive::new(geometry, material)]))
    }

    /// Its parts.
    pub fn primitives(&self) -> &[Primitive] {
        &self.0
    }

    /// It is the same for its clones, so that work on a mesh is done once for all of them.
    pub fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }
}

impl FromIterator<Primitive> for Mesh {
    fn from_iter<I: IntoIterator<Item = Primitive>>(primitives: I) -> Self {
        Self(primitives.into_iter().collect())
    }
}
