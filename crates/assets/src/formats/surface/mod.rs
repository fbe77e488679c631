//! Makes geometry out of polygons, and materials out of separate maps, for all formats but glTF.

pub(crate) mod channels;
mod loose;
mod packing;
mod polygon_mesh;
mod polygons;
mod position_map;
mod positions;
mod smoothing;
pub(crate) mod subdivision;
mod sweep;
mod weld;

use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec4};

pub(crate) use self::loose::loose_points;
pub(crate) use self::packing::{ScalarMap, TexturePacker};
pub(crate) use self::polygon_mesh::{
    Attribute, FaceCorner, Influences, PolygonMesh, Rate, Submeshes, tangent_uv_set,
};
pub(crate) use self::polygons::Triangulator;
pub use self::positions::origin_for;
pub(crate) use self::positions::{FAR, RebasedPositions};
pub(crate) use self::smoothing::smooth;
pub(crate) use self::weld::{Corner, UnweldedMesh, WeldedMesh};
use crate::Material;

/// How many faces become one geometry. That bounds what a thread holds, and shares out the work.
pub(crate) const BATCH_FACES: usize = 1 << 17;
/// The warning for a scan that has the same colours in its texture and on its vertices.
pub(crate) const COLORS_IGNORED: &str =
    "it has both a texture and colours, and the colours were ignored";

/// The values that corners refer to. Texture coordinates already run down the image.
#[derive(Default)]
pub(crate) struct AttributePools {
    pub positions: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    pub colors: Vec<Vec4>,
}

/// The material of a surface that names none. It is double-sided, since these formats have no
/// reliable winding.
pub(crate) fn plain_material(has_colors: bool) -> Material {
    Material::dielectric(Vec3::splat(if has_colors { 1.0 } else { 0.5 }), 0.5)
        .with_double_sided(true)
}

/// Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007, match a Phong
/// exponent to a slope. glTF's roughness is the root of that.
pub(crate) fn phong_roughness(exponent: f32) -> f32 {
    (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25)
}

/// Decodes a vertex colour, which comes from a screen or a camera and so is sRGB.
pub(crate) fn linear_color(srgb: Vec4) -> Vec4 {
    /// Every 8-bit code is one of these steps, and the others are nearer than 8 bits can tell.
    const STEPS: usize = 255 * 16;
    static TABLE: LazyLock<Vec<f32>> = LazyLock::new(|| {
        (0..=STEPS).map(|step| crate::srgb::decode(step as f32 / STEPS as f32)).collect()
    });
    let decode = |code: f32| TABLE[((code * STEPS as f32 + 0.5) as usize).min(STEPS)];
    srgb.truncate().map(decode).extend(srgb.w.clamp(0.0, 1.0))
}

/// Flips v, which these formats measure up the image.
pub(crate) fn flipped_uv(u: f64, v: f64) -> Vec2 {
    Vec2::new(u as f32, (1.0 - v) as f32)
}
