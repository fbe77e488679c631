//! Repairs vertex attributes that hold no usable value.

use glam::Vec3;

use crate::Vertices;
use crate::loading::LoadContext;

/// Drops the elements of `corners` vertices each that have a position which is not finite. Any other
/// such number becomes 0, or 1 in a colour.
pub(crate) fn clear_non_finite(
    vertices: &mut Vertices,
    indices: &mut Vec<u32>,
    corners: usize,
    loading: &LoadContext,
) {
    use bytemuck::cast_slice_mut as numbers;
    let clear = |numbers: &mut [f32], replacement: f32| {
        // This scan has no branches, and most files need no more.
        if !numbers.iter().fold(true, |all, number| all & number.is_finite()) {
            for n in numbers.iter_mut().filter(|n| !n.is_finite()) {
                *n = replacement;
            }
            loading.note_non_finite();
        }
    };
    let Vertices { positions, normals, tangents, colors, uv_sets, weight_sets, .. } = vertices;
    if !positions.iter().all(|position| position.is_finite()) {
        let is_placed =
            |element: &&[u32]| element.iter().all(|&i| positions[i as usize].is_finite());
        *indices = indices.chunks_exact(corners).filter(is_placed).flatten().copied().collect();
        clear(numbers(positions), 0.0);
    }
    for normal in normals.iter_mut().filter(|normal| !normal.is_finite()) {
        *normal = Vec3::ZERO;
        loading.note_non_finite();
    }
    clear(numbers(tangents), 0.0);
    clear(numbers(colors), 1.0);
    for set in uv_sets.iter_mut() {
        clear(numbers(set), 0.0);
    }
    for set in weight_sets.iter_mut() {
        clear(numbers(set), 0.0);
    }
    for target in &mut vertices.morph_targets {
        for list in [&mut target.positions, &mut target.normals, &mut target.tangents] {
            clear(numbers(list), 0.0);
        }
        clear(numbers(&mut target.colors), 0.0);
        for set in target.uv_sets.iter_mut() {
            clear(numbers(set), 0.0);
        }
    }
}

/// Warns that triangles with zero normals will be flat, as [`Geometry`](crate::Geometry) makes
/// them.
pub(crate) fn warn_of_zero_normals(vertices: &Vertices, indices: &[u32], loading: &LoadContext) {
    let is_zero = |&index: &u32| vertices.normals.get(index as usize) == Some(&Vec3::ZERO);
    if vertices.normals.contains(&Vec3::ZERO) && indices.iter().any(is_zero) {
        loading.warn("some normals are zero, so their faces are flat".into());
    }
}
