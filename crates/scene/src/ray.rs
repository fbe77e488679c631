//! Ray casts on the CPU.

use glam::{Affine3A, Vec2, Vec3};
use pyrolith_assets::internal::intersect_line;
use pyrolith_assets::{Geometry, Topology, Transform};

use crate::queries::MeshQuery;
use crate::{Billboard, Camera, Entity, MaterialOverride, Scene, splat_ray};

/// A half-line in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// The ray's start.
    pub origin: Vec3,
    /// The ray's direction, as a unit vector.
    pub direction: Vec3,
}

impl Ray {
    /// A ray from `origin`. `direction` may have any length.
    pub fn new(origin: impl Into<Vec3>, direction: impl Into<Vec3>) -> Self {
        Self { origin: origin.into(), direction: direction.into().normalize_or_zero() }
    }

    /// The point at a distance along the ray.
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }
}

/// Where a ray meets a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The entity that has the mesh.
    pub entity: Entity,
    /// The index of the primitive in that mesh.
    pub primitive: usize,
    /// The intersection, in world space.
    pub point: Vec3,
    /// The unit normal of the triangle or the splat, on the side that the ray came from.
    pub normal: Vec3,
    /// How far along the ray the point lies.
    pub distance: f32,
}

impl Camera {
    /// The ray through a position in a picture of `size`, from (0, 0) at its top-left corner.
    pub fn ray(&self, position: Vec2, size: Vec2) -> Ray {
        let film = self.lens.film(size);
        let across = (position - film.axis) * film.pixel * Vec2::new(1.0, -1.0);
        let (start, direction) = if self.lens.is_orthographic() {
            (across.extend(-self.lens.near), Vec3::NEG_Z)
        } else {
            (Vec3::ZERO, across.extend(-1.0))
        };
        Ray::new(self.position + self.rotation * start, self.rotation * direction)
    }

    /// Where a point lies in a picture of `size`, unless it is behind the camera.
    pub fn project(&self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let seen = self.rotation.inverse() * (point - self.position);
        let film = self.lens.film(size);
        let across = Vec2::new(seen.x, -seen.y) / (film.pixel * self.spread_at(-seen.z));
        (-seen.z >= self.lens.near).then_some(film.axis + across)
    }

    /// Half the height of the camera's view at a distance along its axis.
    pub fn half_height_at(&self, distance: f32) -> f32 {
        self.lens.film(Vec2::splat(2.0)).pixel.y * self.spread_at(distance)
    }

    fn spread_at(&self, distance: f32) -> f32 {
        if self.lens.is_orthographic() { 1.0 } else { distance }
    }
}

impl Scene {
    /// The nearest visible triangle that a ray meets in the posed scene. Back faces of single-sided
    /// materials are culled, and alpha is ignored. Billboards face the ray.
    ///
    /// A cloud of splats is met where the ray's opacity, gathered from front to back, passes one
    /// half. That takes a pass over all of its splats.
    pub fn ray_cast(&self, ray: Ray) -> Option<Hit> {
        self.ray_cast_among(ray, |_| true)
    }

    /// As [`ray_cast`](Self::ray_cast), among the entities for which `is_wanted` holds.
    pub fn ray_cast_among(
        &self,
        ray: Ray,
        mut is_wanted: impl FnMut(Entity) -> bool,
    ) -> Option<Hit> {
        let ray = Ray::new(ray.origin, ray.direction);
        let mut nearest = None::<Hit>;
        let facing = Transform::IDENTITY.looking_at(ray.direction, Vec3::Y).rotation;
        let mut palettes = Default::default();
        let mut all =
            self.world
                .query::<(hecs::Entity, MeshQuery, Option<&MaterialOverride>, Option<&Billboard>)>(
                );
        for (entity, (placement, mesh, skin, weights), materials, billboard) in &mut all {
            if !placement.visible || !is_wanted(Entity(entity)) {
                continue;
            }
            let world = billboard.map_or(placement.world_from_local, |b| {
                b.facing(&placement.world_from_local, facing)
            });
            let pose = self.deformation_of(&world, skin, weights, &mut palettes);
            for (primitive, part) in mesh.primitives().iter().enumerate() {
                let geometry = part.geometry.get();
                let material =
                    materials.and_then(|m| m.material(primitive)).unwrap_or(&part.material);
                let mut keep_if_nearest = |distance: f32, normal| {
                    if nearest.is_none_or(|hit| distance < hit.distance) {
                        let (entity, point) = (Entity(entity), ray.at(distance));
                        nearest = Some(Hit { entity, primitive, point, normal, distance });
                    }
                };
                if let Some(cloud) = geometry.splat_cloud() {
                    if let Some((distance, normal)) = splat_ray::intersect(ray, cloud, &world) {
                        keep_if_nearest(distance, normal);
                    }
                    continue;
                }
                let mut meet = |corners: [Vec3; 3]| {
                    let Some((distance, normal)) = intersect(ray, corners) else { return };
                    let is_back = normal.dot(ray.direction) > 0.0;
                    let is_mirrored = world.matrix3.determinant() < 0.0;
                    if is_back == is_mirrored || material.get().double_sided {
                        keep_if_nearest(distance, if is_back { -normal } else { normal });
                    }
                };
                match pose.as_ref().map(|pose| pose.positions(&geometry)) {
                    Some(posed) => {
                        geometry.triangles().for_each(|corners| meet(corners.map(|i| posed[i])))
                    }
                    None => triangles_near(ray, &geometry, &world).for_each(meet),
                }
            }
        }
        nearest
    }
}

/// The world-space triangles of each cluster whose bounding sphere the ray passes through.
fn triangles_near(
    ray: Ray,
    geometry: &Geometry,
    world: &Affine3A,
) -> impl Iterator<Item = [Vec3; 3]> {
    // The Frobenius norm bounds how far any length is stretched.
    let stretch =
        Vec3::from(Vec3::AXES.map(|axis| world.transform_vector3(axis).length())).length();
    let passes = move |center: Vec3, radius: f32| {
        let offset = world.transform_point3(center) - ray.origin;
        let reach = radius * stretch + 1e-5 * offset.length();
        offset.cross(ray.direction).length() <= reach && offset.dot(ray.direction) >= -reach
    };
    let bounds = geometry.bounds();
    let is_near = geometry.topology() == Topology::Triangles
        && passes(bounds.center(), bounds.size().length() / 2.0);
    let clusters = geometry.clusters().iter().take_while(move |_| is_near);
    clusters.filter(move |cluster| passes(cluster.center(), cluster.radius())).flat_map(|cluster| {
        let positions = &geometry.vertices().positions[cluster.vertices()];
        let triangles = geometry.local_triangles()[cluster.triangles()].iter();
        triangles.map(|corners| corners.map(|i| world.transform_point3(positions[usize::from(i)])))
    })
}

/// The distance to a triangle that lies ahead, and its counter-clockwise side's normal.
fn intersect(ray: Ray, corners: [Vec3; 3]) -> Option<(f32, Vec3)> {
    let (distance, normal) = intersect_line(ray.origin, ray.direction, corners)?;
    (distance >= 0.0).then_some((distance as f32, normal))
}
