//! Simple geometry, centred on the origin, with normals and texture coordinates.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

use crate::{Geometry, Vertices};

/// A surface from a function of (u, v) in the unit square, which gives a position and a normal.
/// Seen from the front, u runs to the right and v down. Points that are not finite become zero.
pub fn surface(cells: [u32; 2], point: impl Fn(Vec2) -> (Vec3, Vec3)) -> Geometry {
    let mut patches = Patches::default();
    patches.add(cells, point);
    patches.finish()
}

/// A square that faces up.
pub fn plane(side: f32) -> Geometry {
    surface([1, 1], |uv| (Vec3::new(uv.x - 0.5, 0.0, uv.y - 0.5) * side, Vec3::Y))
}

/// A sphere.
pub fn sphere(radius: f32) -> Geometry {
    surface([96, 48], |uv| {
        let (sin, cos) = (uv.x * TAU).sin_cos();
        let (ring, height) = (uv.y * PI).sin_cos();
        let normal = Vec3::new(ring * sin, height, ring * cos);
        (normal * radius, normal)
    })
}

/// A box with these side lengths.
pub fn cuboid(size: impl Into<Vec3>) -> Geometry {
    let size = size.into();
    let mut patches = Patches::default();
    for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
        let right = Vec3::Y.cross(normal).normalize_or(Vec3::X);
        let down = right.cross(normal);
        patches.add([1, 1], |uv| {
            ((normal / 2.0 + right * (uv.x - 0.5) + down * (uv.y - 0.5)) * size, normal)
        });
    }
    patches.finish()
}

/// An upright cylinder with closed ends.
pub fn cylinder(radius: f32, height: f32) -> Geometry {
    let top = Vec3::Y * height / 2.0;
    let mut patches = Patches::default();
    patches.add([96, 1], |uv| (top + outwards(uv.x) * radius * uv.y, Vec3::Y));
    patches.add([96, 1], |uv| (top * (1.0 - 2.0 * uv.y) + outwards(uv.x) * radius, outwards(uv.x)));
    patches.add([96, 1], |uv| (outwards(uv.x) * radius * (1.0 - uv.y) - top, Vec3::NEG_Y));
    patches.finish()
}

/// An upright cone with a closed base.
pub fn cone(radius: f32, height: f32) -> Geometry {
    let top = Vec3::Y * height / 2.0;
    let mut patches = Patches::default();
    patches.add([96, 8], |uv| {
        let normal = (outwards(uv.x) * height + Vec3::Y * radius).normalize_or(Vec3::Y);
        (top * (1.0 - 2.0 * uv.y) + outwards(uv.x) * radius * uv.y, normal)
    });
    patches.add([96, 1], |uv| (outwards(uv.x) * radius * (1.0 - uv.y) - top, Vec3::NEG_Y));
    patches.finish()
}

/// An upright cylinder of `length`, with half a sphere on each end.
pub fn capsule(radius: f32, length: f32) -> Geometry {
    const RINGS: f32 = 24.0;
    // One more row, between the two equators, is the cylinder.
    surface([96, 2 * RINGS as u32 + 1], |uv| {
        let row = (uv.y * (2.0 * RINGS + 1.0)).round();
        let (ring, side) = if row <= RINGS { (row, 0.5) } else { (row - 1.0, -0.5) };
        let (sin, cos) = (ring / RINGS * PI / 2.0).sin_cos();
        let normal = outwards(uv.x) * sin + Vec3::Y * cos;
        (normal * radius + Vec3::Y * side * length, normal)
    })
}

/// A level ring. `radius` reaches to the middle of its tube.
pub fn torus(radius: f32, tube_radius: f32) -> Geometry {
    surface([96, 48], |uv| {
        let (sin, cos) = (uv.y * TAU).sin_cos();
        let normal = outwards(uv.x) * sin + Vec3::Y * cos;
        (outwards(uv.x) * radius + normal * tube_radius, normal)
    })
}

/// A rectangle that faces +Z, as a billboard needs.
pub fn rectangle(width: f32, height: f32) -> Geometry {
    surface([1, 1], |uv| (Vec3::new((uv.x - 0.5) * width, (0.5 - uv.y) * height, 0.0), Vec3::Z))
}

/// The horizontal direction that lies `turns` from +Z.
fn outwards(turns: f32) -> Vec3 {
    Vec3::new((turns * TAU).sin(), 0.0, (turns * TAU).cos())
}

#[derive(Default)]
struct Patches {
    points: Vec<(Vec3, Vec3, Vec2)>,
    triangles: Vec<[u32; 3]>,
}

impl Patches {
    fn add(&mut self, cells: [u32; 2], point: impl Fn(Vec2) -> (Vec3, Vec3)) {
        let [columns, rows] = cells.map(|count| count.max(1));
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |c| (row, c))) {
            let here = self.points.len() as u32;
            let below = self.points.len() as u32 + columns + 1;
            if row < rows && column < columns {
                self.triangles.extend([[here, below, below + 1], [here, below + 1, here + 1]]);
            }
            let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = point(uv);
            self.points.push((
                if position.is_finite() { position } else { Vec3::ZERO },
                normal,
                uv,
            ));
        }
    }

    fn finish(self) -> Geometry {
        let vertices = Vertices::new(self.points.iter().map(|point| point.0))
            .with_normals(self.points.iter().map(|point| point.1))
            .with_uvs(self.points.iter().map(|point| point.2));
        Geometry::new(vertices, &self.triangles).expect("a grid of finite points is valid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The volume by the divergence theorem, which also needs every face to be wound outwards.
    fn volume(geometry: &Geometry) -> f32 {
        let corners = geometry.triangles().map(|t| t.map(|i| geometry.vertices().positions[i]));
        corners.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    #[test]
    fn closed_shapes_have_their_volume() {
        assert!((volume(&cuboid([1.0, 2.0, 3.0])) - 6.0).abs() < 1e-5);
        assert!((volume(&sphere(1.0)) - 4.0 / 3.0 * PI).abs() < 0.01);
        assert!((volume(&cylinder(1.0, 2.0)) - TAU).abs() < 0.01);
        assert!((volume(&cone(1.0, 3.0)) - PI).abs() < 0.01);
        assert!((volume(&capsule(1.0, 2.0)) - 10.0 / 3.0 * PI).abs() < 0.02);
        assert!((volume(&torus(2.0, 0.5)) - PI * PI).abs() < 0.05);
    }
}
