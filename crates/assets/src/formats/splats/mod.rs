//! What the readers of Gaussian splats share, and the formats that hold nothing else.

mod blocks;
pub(super) mod raw;
#[cfg(feature = "spz")]
pub(super) mod spz;

use glam::{DAffine3, DMat3, DVec3, Quat};

pub(super) use self::blocks::{Block, SplatMut, decode};
use super::ModelBuilder;
use crate::loading::{LoadContext, Result};
use crate::{Mesh, Model, Node, SplatCloud, Summary};

/// Half a turn about Z. It stands a capture up whose +Y points down, as COLMAP's does.
pub(crate) const UPRIGHT_FROM_PLY: DMat3 = DMat3::from_diagonal(DVec3::new(-1.0, -1.0, 1.0));

/// The model of a file that is one cloud, whose positions are measured from `origin`.
pub(super) fn model(
    mut cloud: SplatCloud,
    origin: DVec3,
    upright: DMat3,
    loading: &LoadContext,
) -> Result<Model> {
    loading.drop_non_finite_splats(&mut cloud);
    let mut builder = ModelBuilder::new(loading, upright, 1.0);
    builder.model.is_upright_by_custom = true;
    builder.model.summary = Summary { meshes: 1, materials: 0, textures: 0 };
    let node = Node { mesh: Some(Mesh::splats(cloud)?), ..Node::default() };
    builder.add_node_at(node, DAffine3::from_translation(origin))?;
    Ok(builder.finish())
}

/// How many harmonics a splat keeps, of the `stored` ones that its file has.
pub(super) fn kept_coefficients(stored: usize, loading: &LoadContext) -> usize {
    let bands = stored.isqrt().min(SplatCloud::MAX_DEGREE + 1);
    if bands * bands < stored {
        loading.warn(format!("its spherical harmonics beyond degree {} were left out", bands - 1));
    }
    bands * bands
}

/// A quaternion whose real part comes first, as in 3DGS.
pub(super) fn quat_from_wxyz([w, x, y, z]: [f32; 4]) -> Quat {
    Quat::from_xyzw(x, y, z, w)
}

/// The components of a unit quaternion, from the three smallest and the place of the `largest`.
pub(super) fn from_smallest_three([a, b, c]: [f32; 3], largest: usize) -> [f32; 4] {
    let mut components = [a, b, c, (1.0 - a * a - b * b - c * c).max(0.0).sqrt()];
    components[largest..].rotate_right(1);
    components
}
