//! Cube textures, as an atlas of their faces and texture coordinates that lead into it.

use glam::{UVec2, Vec2, Vec3};

use super::surface::{Corner, Triangle};
use crate::Image;
use crate::loading::{LoadContext, Result};

/// For +X, −X, +Y, −Y, +Z and −Z in turn, these point right, down and out, as OpenGL defines them.
const FACE_AXES: [[Vec3; 3]; 6] = [
    [Vec3::NEG_Z, Vec3::NEG_Y, Vec3::X],
    [Vec3::Z, Vec3::NEG_Y, Vec3::NEG_X],
    [Vec3::X, Vec3::Z, Vec3::Y],
    [Vec3::X, Vec3::NEG_Z, Vec3::NEG_Y],
    [Vec3::X, Vec3::NEG_Y, Vec3::Z],
    [Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z],
];
/// The planes in which the cube's edges lie.
const SEAM_NORMALS: [[f32; 3]; 6] =
    [[1., 1., 0.], [1., -1., 0.], [0., 1., 1.], [0., 1., -1.], [1., 0., 1.], [1., 0., -1.]];
/// Each face has a border of one part in so many of its width, so that mipmaps do not mix faces.
const BORDER_PARTS: u32 = 8;
/// How far interpolation may move the texture along an edge, as a part of the shape's diagonal.
const TOLERANCE: f32 = 0.02;
/// A surface through the cube's centre never meets the tolerance, so splitting stops here.
const REFINEMENTS: usize = 12;

/// The direction of a point of a face, whose coordinates run from −1 to 1.
pub(super) fn direction(face: usize, point: Vec2) -> Vec3 {
    let [right, down, out] = FACE_AXES[face];
    (out + right * point.x + down * point.y).normalize()
}

/// The six faces in two rows of three. `texel` gives the colour in a face, a column and a row.
pub(super) fn atlas(
    loading: &LoadContext,
    width: u32,
    texel: impl Fn(usize, UVec2) -> [u8; 4],
) -> Result<Image> {
    // A border must be whole texels, so a face of another size is enlarged.
    let size = if width.is_multiple_of(BORDER_PARTS) { width } else { width.max(256) };
    let border = size.div_ceil(BORDER_PARTS);
    let (size, tile) = (border * BORDER_PARTS, border * (BORDER_PARTS + 2));
    loading.reserve_decompressed((tile as usize).pow(2), 6 * 4, "pixels")?;
    let source = |along: u32| {
        let inside = (along % tile).saturating_sub(border).min(size - 1);
        ((2 * u64::from(inside) + 1) * u64::from(width) / (2 * u64::from(size))) as u32
    };
    Ok(Image::from_fn([3 * tile, 2 * tile], |x, y| {
        texel((y / tile * 3 + x / tile) as usize, UVec2::new(source(x), source(y)))
    }))
}

/// Cuts a shape along the cube's seams, and gives it coordinates in the atlas.
pub(super) fn unwrap(
    mut triangles: Vec<Triangle>,
    diagonal: f32,
    loading: &LoadContext,
) -> Result<Vec<Triangle>> {
    // The caller has charged the usual growth.
    let mut charged = 4 * triangles.len();
    let mut split = |triangles, rounds, test: &dyn Fn(Corner, Corner) -> Option<(f32, f32)>| {
        split_edges(triangles, rounds, test, &mut |count| {
            let more = count.saturating_sub(charged);
            charged += more;
            loading.reserve(more, size_of::<Triangle>(), "triangles")
        })
    };
    for normal in SEAM_NORMALS {
        triangles = split(triangles, 2, &|a, b| seam_crossing(normal.into(), a, b))?;
    }
    triangles = split(triangles, REFINEMENTS, &|a, b| bend(TOLERANCE * diagonal, a, b))?;
    let border = 1.0 / BORDER_PARTS as f32;
    for triangle in &mut triangles {
        let middle: Vec3 = triangle.iter().map(|corner| corner.direction).sum();
        let axis = middle.abs().max_position();
        let face = 2 * axis + usize::from(middle[axis] < 0.0);
        for corner in triangle {
            let [x, y, out] = FACE_AXES[face].map(|axis| axis.dot(corner.direction));
            let in_face =
                (0.5 + 0.5 * Vec2::new(x, y) / out.max(1e-30)).clamp(Vec2::ZERO, Vec2::ONE);
            let tile = Vec2::new((face % 3) as f32, (face / 3) as f32);
            corner.uv = (tile + (in_face + border) / (1.0 + 2.0 * border)) / Vec2::new(3.0, 2.0);
        }
    }
    Ok(triangles)
}

/// Splits the worst edge of each triangle, again and again. `test` tells how badly an edge needs a
/// split, and where along it. `reserve` is told how many triangles there may be after each round.
fn split_edges(
    mut triangles: Vec<Triangle>,
    rounds: usize,
    test: &dyn Fn(Corner, Corner) -> Option<(f32, f32)>,
    reserve: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<Vec<Triangle>> {
    let mut finished = Vec::new();
    for _ in 0..rounds {
        reserve(finished.len() + 2 * triangles.len())?;
        for triangle in std::mem::take(&mut triangles) {
            let splits = (0..3).filter_map(|edge| {
                let (a, b) = (triangle[edge], triangle[(edge + 1) % 3]);
                // Both triangles at an edge must compute the same point, so they order its ends alike.
                let (a, b) =
                    if a.position.to_array() < b.position.to_array() { (a, b) } else { (b, a) };
                test(a, b).map(|(need, share)| (need, edge, a.lerp(b, share)))
            });
            match splits.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((_, edge, new)) => {
                    let [a, b, c] = [0, 1, 2].map(|corner| triangle[(edge + corner) % 3]);
                    triangles.extend([[a, new, c], [new, b, c]]);
                }
                None => finished.push(triangle),
            }
        }
    }
    finished.append(&mut triangles);
    Ok(finished)
}

fn seam_crossing(normal: Vec3, start: Corner, end: Corner) -> Option<(f32, f32)> {
    let (start, end) = (start.direction, end.direction);
    let (before, after) = (start.dot(normal), end.dot(normal));
    // An end that is on the seam but for rounding does not count as across it.
    let margin = 1e-5 * start.abs().max(end.abs()).max_element();
    let crosses = before * after < 0.0 && before.abs().min(after.abs()) > margin;
    let share = before / (before - after);
    // The seam's plane also runs across two faces, where an edge far from the seam needs no cut.
    let beyond_seam = start.lerp(end, share).abs().dot(1.0 - 1.5 * normal.abs());
    (crosses && beyond_seam < 2.0 * start.distance(end)).then_some((1.0, share))
}

/// A cube map divides by the distance along the face's axis, and interpolation does not.
fn bend(tolerance: f32, start: Corner, end: Corner) -> Option<(f32, f32)> {
    let [near, far] = [start, end].map(|corner| corner.direction.abs().max_element());
    let error = start.position.distance(end.position) * (far - near).abs() / (2.0 * (far + near));
    (error > tolerance).then_some((error, 0.5))
}
