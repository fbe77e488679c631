//! Placeholders for missing assets: magenta chequers, which nobody takes for the real thing.

use std::sync::LazyLock;

use glam::Vec3;

use crate::{Geometry, HdrImage, Image, Material, Mesh, Slot, Texture, shapes};

const SIDE: u32 = 64;

fn is_lit(x: u32, y: u32) -> bool {
    (x ^ y) & (SIDE / 4) == 0
}

impl Image {
    /// The magenta chequer that stands in for a missing image.
    pub fn placeholder() -> Self {
        Self::from_fn(
            [SIDE; 2],
            |x, y| if is_lit(x, y) { [255, 0, 255, 255] } else { [40, 0, 40, 255] },
        )
    }
}

impl HdrImage {
    /// The chequer that stands in for a missing environment.
    pub fn placeholder() -> Self {
        Self::from_fn(
            [2 * SIDE, SIDE],
            |x, y| if is_lit(x, y) { [1.0, 0.2, 1.0, 1.0] } else { [0.5; 4] },
        )
    }
}

impl Geometry {
    /// The unit cube that stands in for missing geometry.
    pub fn placeholder() -> Self {
        shapes::cuboid(Vec3::ONE)
    }
}

impl Material {
    /// The unlit chequer that stands in for a missing material.
    pub fn placeholder() -> Self {
        Self::unlit(Vec3::ONE).with_texture(Slot::BaseColor, Texture::new(Image::placeholder()))
    }
}

impl Mesh {
    /// The chequered cube that stands in for a missing model. Each call gives the same mesh.
    pub fn placeholder() -> Self {
        static MESH: LazyLock<Mesh> =
            LazyLock::new(|| Mesh::new(Geometry::placeholder(), Material::placeholder()));
        MESH.clone()
    }
}
