//! The entities that the Add menu creates.

use pyrolith::glam::{Quat, Vec3};
use pyrolith::scene::{Ray, Text};
use pyrolith::{Camera, Entity, Light, Material, Mesh, Scene, Transform, shapes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EntityKind {
    PointLight,
    SpotLight,
    Sun,
    Camera,
    Cube,
    Sphere,
    Cylinder,
    Cone,
    Capsule,
    Torus,
    Plane,
    Text,
    Empty,
}

impl EntityKind {
    pub const ALL: [Self; 13] = [
        Self::PointLight,
        Self::SpotLight,
        Self::Sun,
        Self::Camera,
        Self::Cube,
        Self::Sphere,
        Self::Cylinder,
        Self::Cone,
        Self::Capsule,
        Self::Torus,
        Self::Plane,
        Self::Text,
        Self::Empty,
    ];

    pub fn name(self) -> String {
        match self {
            Self::PointLight => "Point light".into(),
            Self::SpotLight => "Spot light".into(),
            _ => format!("{self:?}"),
        }
    }

    /// Spawns the entity in the middle of the view, in front of any surface there, at a size that
    /// suits its distance.
    pub fn spawn(self, scene: &mut Scene, camera: &Camera, pivot_distance: Option<f32>) -> Entity {
        let ray = Ray::new(camera.position, camera.forward());
        let open =
            pivot_distance.unwrap_or_else(|| camera.position.distance(scene.bounds().center()));
        let distance = scene
            .ray_cast(ray)
            .map_or(open, |hit| 0.7 * hit.distance)
            .max(100.0 * camera.lens.near);
        let size = 10f32.powf((distance / 5.0).log10().round());
        let place = Transform::at(ray.at(distance));
        let candela = distance * distance;
        let down = place.with_rotation(Quat::from_rotation_x(-90f32.to_radians()));
        let geometry = match self {
            Self::Cube => Some(shapes::cuboid(Vec3::splat(size))),
            Self::Sphere => Some(shapes::sphere(size / 2.0)),
            Self::Cylinder => Some(shapes::cylinder(size / 2.0, size)),
            Self::Cone => Some(shapes::cone(size / 2.0, size)),
            Self::Capsule => Some(shapes::capsule(size / 4.0, size / 2.0)),
            Self::Torus => Some(shapes::torus(0.375 * size, 0.125 * size)),
            Self::Plane => Some(shapes::plane(2.0 * size)),
            _ => None,
        };
        let entity = match (self, geometry) {
            (_, Some(geometry)) => {
                scene.spawn(place).with(Mesh::new(geometry, Material::dielectric([0.6; 3], 0.5)))
            }
            (Self::PointLight, _) => scene.spawn(place).with(Light::point(candela / 2.0)),
            (Self::SpotLight, _) => scene.spawn(down).with(Light::spot(candela, 0.4, 0.6)),
            (Self::Sun, _) => {
                let slanted =
                    place.looking_at(place.translation - Vec3::new(0.4, 1.0, 0.3), Vec3::Y);
                scene.spawn(slanted).with(Light::directional(4.0))
            }
            (Self::Camera, _) => scene
                .spawn(Transform::at(camera.position).with_rotation(camera.rotation))
                .with(camera.lens),
            (Self::Text, _) => {
                scene.spawn(Transform::IDENTITY).with(Text::new("Text").at([0.0; 2], [12.0; 2]))
            }
            _ => scene.spawn(place),
        };
        entity.named(self.name()).id()
    }
}
