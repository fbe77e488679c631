//! Finds where a ray meets a cloud of splats.

use glam::{Affine3A, DVec3, Vec3};
use pyrolith_assets::SplatCloud;
use rayon::prelude::*;

use crate::Ray;
use crate::framing::MIN_OPACITY;

/// Beyond this many standard deviations, even an opaque splat is below [`MIN_OPACITY`].
const REACH: f64 = 3.33;
/// A flat splat is given this share of its width as a thickness, so that its covariance has an inverse.
const MIN_THICKNESS: f64 = 1e-5;
/// A thread takes at least this many splats, since each costs only nanoseconds.
const SPLATS_PER_TASK: usize = 1 << 14;

/// The peak of one splat along a ray.
struct Peak {
    distance: f64,
    alpha: f64,
    /// The normal of the plane that holds the peaks of all parallel rays, in the cloud's axes. It is
    /// a flat splat's own normal, and faces the ray for a round one.
    normal: DVec3,
}

/// The distance at which the ray's opacity passes one half, and the normal of the splat there.
pub(crate) fn intersect(ray: Ray, cloud: &SplatCloud, world: &Affine3A) -> Option<(f32, Vec3)> {
    let local_from_world = Some(world.as_daffine3().inverse()).filter(|m| m.is_finite())?;
    // The direction is not normalized again, so distances stay those of the world.
    let origin = local_from_world.transform_point3(ray.origin.as_dvec3());
    let direction = local_from_world.transform_vector3(ray.direction.as_dvec3());
    let splats = (0..cloud.len()).into_par_iter().with_min_len(SPLATS_PER_TASK);
    let mut peaks: Vec<_> = splats.filter_map(|i| peak(cloud, i, origin, direction)).collect();
    peaks.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    let mut transmittance = 1.0;
    let median = peaks.iter().find(|peak| {
        transmittance *= 1.0 - peak.alpha;
        transmittance < 0.5
    })?;
    let normal = local_from_world.matrix3.transpose() * median.normal;
    Some((median.distance as f32, normal.normalize().as_vec3()))
}

/// The peak of a splat, if it lies ahead and is not transparent.
fn peak(cloud: &SplatCloud, splat: usize, origin: DVec3, direction: DVec3) -> Option<Peak> {
    let offset = origin - cloud.positions[splat].as_dvec3();
    let scale = cloud.scales[splat].as_dvec3();
    let reach = REACH * scale.max_element();
    if offset.cross(direction).length_squared() >= reach * reach * direction.length_squared() {
        return None;
    }
    // In the splat's own axes, and in standard deviations, its Gaussian is round.
    let scale = scale.max(DVec3::splat(MIN_THICKNESS * scale.max_element()));
    let rotation = cloud.rotations[splat].as_dquat();
    let [offset, direction] = [offset, direction].map(|v| rotation.inverse() * v / scale);
    let distance = -offset.dot(direction) / direction.length_squared();
    let falloff = (-0.5 * (offset + distance * direction).length_squared()).exp();
    let alpha = f64::from(cloud.opacities[splat]) * falloff;
    let normal = rotation * (-direction / scale);
    (distance >= 0.0 && alpha >= f64::from(MIN_OPACITY)).then_some(Peak { distance, alpha, normal })
}
