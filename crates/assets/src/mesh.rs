//! Geometry with its materials.

use std::sync::Arc;

use crate::{Geometry, Handle, InvalidGeometry, Material, SplatCloud};

/// One piece of geometry in one material.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primitive {
    /// The primitive's triangles, lines, points or splats.
    pub geometry: Handle<Geometry>,
    /// The material that the geometry is drawn in.
    pub material: Handle<Material>,
}

impl Primitive {
    /// Pairs a geometry with a material.
    pub fn new(
        geometry: impl Into<Handle<Geometry>>,
        material: impl Into<Handle<Material>>,
    ) -> Self {
        Self { geometry: geometry.into(), material: material.into() }
    }
}

/// The primitives that an entity draws. Clones are cheap, and share everything.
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

    /// A mesh that draws a cloud of splats. They have their own colours, and ignore its material.
    pub fn splats(cloud: SplatCloud) -> Result<Self, InvalidGeometry> {
        Ok(Self::new(Geometry::splats(cloud)?, Material::default()))
    }

    /// The mesh's primitives.
    pub fn primitives(&self) -> &[Primitive] {
        &self.0
    }

    /// An identity that the mesh shares with its clones, so that work on it can be cached. It may
    /// be reused once they are all dropped.
    pub fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }
}

impl FromIterator<Primitive> for Mesh {
    fn from_iter<I: IntoIterator<Item = Primitive>>(primitives: I) -> Self {
        Self(primitives.into_iter().collect())
    }
}
