//! Loose triangles, and the texture coordinates that MuJoCo's renderer gives them.

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::cube_map;
use crate::loading::{LoadContext, Result};
use crate::{Bounds, Geometry, Vertices};

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    /// The direction that looks up a cube texture. For a solid primitive it is that of a unit shape.
    pub direction: Vec3,
}

pub(super) type Triangle = [Corner; 3];

impl Corner {
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2) -> Self {
        Self { position, normal, uv, direction: position }
    }

    pub fn lerp(self, other: Self, share: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            normal: self.normal.lerp(other.normal, share),
            uv: self.uv.lerp(other.uv, share),
            direction: self.direction.lerp(other.direction, share),
        }
    }
}

/// The normal of a triangle's front, as long as twice its area.
pub(super) fn face_normal([a, b, c]: &Triangle) -> Vec3 {
    (b.position - a.position).cross(c.position - a.position)
}

/// How a material's textures lie on a geom.
#[derive(Clone, Copy, Default)]
pub(super) struct Mapping {
    pub is_cube: bool,
    /// Whether textures repeat by the metre, and not by the geom.
    pub is_uniform: bool,
    pub repeats: Option<Vec2>,
    pub needs_tangents: bool,
}

impl Mapping {
    pub fn key(self) -> ([bool; 3], Option<[u32; 2]>) {
        let repeats = self.repeats.map(|repeats| repeats.to_array().map(f32::to_bits));
        ([self.is_cube, self.is_uniform, self.needs_tangents], repeats)
    }

    /// Roughly what each triangle of a shape takes in its geometry. A cube texture cuts it up.
    pub fn triangle_bytes(self) -> usize {
        if self.is_cube { 120 } else { 40 }
    }
}

#[derive(Clone)]
pub(super) struct Surface {
    pub triangles: Vec<Triangle>,
    pub bounds: Bounds,
    pub has_uvs: bool,
    /// The size that textures are measured by.
    pub half_size: Vec3,
    /// Whether the surface stands for a plane with no end.
    pub is_endless: bool,
}

impl Surface {
    pub fn new(triangles: Vec<Triangle>, has_uvs: bool) -> Self {
        let bounds = Bounds::of(triangles.as_flattened().iter().map(|corner| corner.position));
        Self { triangles, bounds, has_uvs, half_size: bounds.size() / 2.0, is_endless: false }
    }

    pub fn into_geometry(mut self, mapping: Mapping, loading: &LoadContext) -> Result<Geometry> {
        let size = Vec3::select(self.half_size.cmpgt(Vec3::ZERO), self.half_size, Vec3::ONE);
        let scale = if mapping.is_uniform { size } else { Vec3::ONE };
        let repeats = scale.truncate() * mapping.repeats.unwrap_or(Vec2::ONE);
        for corner in self.triangles.as_flattened_mut() {
            corner.direction *= scale;
            corner.uv = if self.has_uvs {
                corner.uv * repeats - if self.is_endless { 0.5 } else { 0.0 }
            } else {
                (corner.position / size).truncate() * repeats * Vec2::new(0.5, -0.5) - 0.5
            };
        }
        if mapping.is_cube {
            self.triangles =
                cube_map::unwrap(self.triangles, self.bounds.size().length(), loading)?;
        }
        let (vertices, triangles) = weld(&self.triangles);
        let mut geometry = if mapping.needs_tangents {
            Geometry::new_with_tangents(vertices, &triangles, 0)?
        } else {
            Geometry::new(vertices, &triangles)?
        };
        geometry.is_endless = self.is_endless;
        Ok(geometry)
    }
}

fn weld(triangles: &[Triangle]) -> (Vertices, Vec<[u32; 3]>) {
    let mut corners = Vec::<&Corner>::new();
    let mut indices = FxHashMap::default();
    let mut index_of = |corner| {
        let &Corner { position, normal, uv, .. } = corner;
        // Adding 0 turns −0 into 0, so that equal corners have equal bits.
        let key =
            [position, normal, uv.extend(0.0)].map(|it| (it + 0.0).to_array().map(f32::to_bits));
        *indices.entry(key).or_insert_with(|| {
            corners.push(corner);
            corners.len() as u32 - 1
        })
    };
    let triangles =
        triangles.iter().map(|triangle| triangle.each_ref().map(&mut index_of)).collect();
    let vertices = Vertices::new(corners.iter().map(|corner| corner.position))
        .with_normals(corners.iter().map(|corner| corner.normal.normalize_or_zero()))
        .with_uvs(corners.iter().map(|corner| corner.uv));
    (vertices, triangles)
}
