//! Survey coordinates, which a scene keeps sharp by counting from an origin nearby.

use pyrolith::glam::{DVec3, Vec3};
use pyrolith::{Mesh, Scene};

use crate::errors::{Result, wrong_value};

pub fn is_far(point: DVec3) -> bool {
    point.abs().max_element() >= Scene::SURVEY_DISTANCE
}

/// A point in double precision.
pub fn point(name: &str, value: [f64; 3]) -> Result<DVec3> {
    Some(DVec3::from(value))
        .filter(|point| point.as_vec3().is_finite())
        .ok_or_else(|| wrong_value(format!("{name} must be finite")))
}

/// A point as it counts from `origin`. One that lies near a far origin can only be in the survey's
/// own coordinates, and any other counts from the origin already.
pub fn from_origin(point: DVec3, origin: DVec3) -> Vec3 {
    let is_surveyed = is_far(origin) && point.distance(origin) < origin.length() / 4.0;
    if is_surveyed { point - origin } else { point }.as_vec3()
}

/// Makes `anchor` the origin of a scene that has no meshes yet, if it lies far from the present one.
pub fn settle(scene: &mut Scene, anchor: DVec3) {
    if is_far(anchor - scene.origin()) && scene.entities_with::<Mesh>().is_empty() {
        scene.set_origin(anchor);
    }
}
