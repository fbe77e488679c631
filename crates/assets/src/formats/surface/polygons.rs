//! Cuts polygons into triangles.

use earcut::Earcut;
use glam::{DVec2, DVec3, Vec3};

use super::{Corner, sweep};
use crate::Limit;
use crate::loading::{LoadContext, Result};

/// Ear clipping copes best with an outline that crosses itself, but takes quadratic time.
const MAX_EAR_CLIPPING_CORNERS: usize = 1024;

#[derive(Default)]
pub(crate) struct Triangulator {
    earcut: Earcut<f64>,
    indices: Vec<u32>,
}

/// Whether both triangles from a quad's first corner face the same way, as in nearly all quads.
#[inline]
fn is_fan([a, b, c, d]: [Vec3; 4]) -> bool {
    let agreement = (b - a).cross(c - a).dot((c - a).cross(d - a));
    agreement > 0.0 && agreement.is_finite()
}

impl Triangulator {
    /// Adds the corners of a polygon's triangles, which keep its winding. The polygon may be
    /// concave.
    #[inline]
    pub fn add(
        &mut self,
        polygon: &[Corner],
        positions: &[Vec3],
        loading: &LoadContext,
        corners: &mut Vec<Corner>,
    ) -> Result<()> {
        self.add_polygon(polygon, |corner| positions[corner.position as usize], loading, corners)
    }

    /// As [`add`](Self::add), for corners of any kind.
    #[inline]
    pub fn add_polygon<C: Copy>(
        &mut self,
        polygon: &[C],
        position: impl Fn(C) -> Vec3,
        loading: &LoadContext,
        corners: &mut Vec<C>,
    ) -> Result<()> {
        match polygon.len() {
            0..3 => {}
            3 => corners.extend_from_slice(polygon),
            count => {
                let cause = || format!("a polygon has {count} corners");
                loading.check(Limit::PolygonCorners, count as u64, cause)?;
                if let [a, b, c, d] = *polygon
                    && is_fan([position(a), position(b), position(c), position(d)])
                {
                    corners.extend_from_slice(&[a, b, c, a, c, d]);
                    return Ok(());
                }
                self.triangulate(count, |corner| position(polygon[corner]).as_dvec3(), loading);
                corners.extend(self.indices.iter().map(|&corner| polygon[corner as usize]));
            }
        }
        Ok(())
    }

    fn triangulate(
        &mut self,
        count: usize,
        position: impl Fn(usize) -> DVec3,
        loading: &LoadContext,
    ) {
        let first = position(0);
        let point = |corner: usize| position(corner) - first;
        let fan = || (1..count - 1).map(|corner| point(corner).cross(point(corner + 1)));
        let normal: DVec3 = fan().sum();
        self.indices.clear();
        if !normal.is_finite() {
            return;
        }
        // If no triangle of the fan is turned over, the first corner sees the whole polygon.
        if fan().all(|area| area.dot(normal) >= 0.0) {
            let triangle = |corner: u32| [0, corner, corner + 1];
            return self.indices.extend((1..count as u32 - 1).flat_map(triangle));
        }
        let axis = normal.abs().max_position();
        let flat = |corner| [1, 2].map(|step| point(corner)[(axis + step) % 3]);
        if count > MAX_EAR_CLIPPING_CORNERS {
            let anticlockwise = DVec2::new(normal[axis].signum(), 1.0);
            let points: Vec<_> =
                (0..count).map(|corner| DVec2::from(flat(corner)) * anticlockwise).collect();
            let triangles = sweep::triangulate(&points);
            let area = |&[a, b, c]: &[usize; 3]| sweep::orient_2d(points[a], points[b], points[c]);
            if (triangles.iter().map(area).sum::<f64>() / normal[axis].abs() - 1.0).abs() > 1e-6 {
                loading.warn(format!(
                    "a polygon of {count} corners crosses itself, so it may have gaps"
                ));
            }
            return self
                .indices
                .extend(triangles.as_flattened().iter().map(|&corner| corner as u32));
        }
        self.earcut.earcut((0..count).map(flat), &[], &mut self.indices);
        for triangle in self.indices.as_chunks_mut::<3>().0 {
            let [a, b, c] = triangle.map(|corner| point(corner as usize));
            if (b - a).cross(c - a).dot(normal) < 0.0 {
                triangle.swap(1, 2);
            }
        }
    }
}
