//! 3DGS on the CPU in double precision, as its paper and gsplat's have it: no tiles and no packing.

use std::f64::consts::PI;

use glam::{Affine3A, DMat2, DMat3, DVec2, DVec3, DVec4, UVec2};
use pyrolith_assets::SplatCloud;
use pyrolith_scene::Camera;

struct Ellipse {
    depth: f64,
    center: DVec2,
    conic: DMat2,
    opacity: f64,
    color: DVec3,
}

/// The real harmonic of a `degree` and an `order`, with the Condon-Shortley phase, from Legendre's recurrence.
fn harmonic(degree: i32, order: i32, direction: DVec3) -> f64 {
    let (m, z) = (order.abs(), direction.z);
    let mut legendre: f64 = (1..=m).map(|i| f64::from(1 - 2 * i) * (1.0 - z * z).sqrt()).product();
    let mut previous = 0.0;
    for l in m + 1..=degree {
        let next = f64::from(2 * l - 1) * z * legendre - f64::from(l + m - 1) * previous;
        (previous, legendre) = (legendre, next / f64::from(l - m));
    }
    let ratio: f64 = (degree - m + 1..=degree + m).map(f64::from).product();
    let angle = f64::from(m) * direction.y.atan2(direction.x);
    let around = match order.signum() {
        0 => 1.0,
        1 => 2f64.sqrt() * angle.cos(),
        _ => 2f64.sqrt() * angle.sin(),
    };
    (f64::from(2 * degree + 1) / (4.0 * PI * ratio)).sqrt() * legendre * around
}

fn project(
    (cloud, placed): &(&SplatCloud, Affine3A),
    splat: usize,
    camera: &Camera,
    size: [u32; 2],
) -> Option<Ellipse> {
    let (placed, size) = (placed.as_daffine3(), UVec2::from(size).as_vec2());
    let view_from_world = DMat3::from_quat(camera.rotation.as_dquat().inverse());
    let offset =
        placed.transform_point3(cloud.positions[splat].as_dvec3()) - camera.position.as_dvec3();
    let (point, is_parallel) = (view_from_world * offset, camera.lens.is_orthographic());
    let depth = -point.z;
    if depth <= camera.lens.near.into() {
        return None;
    }
    let film = camera.lens.film(size);
    let focal =
        DVec2::new(1.0, -1.0) / film.pixel.as_dvec2() / if is_parallel { 1.0 } else { depth };
    let (axis, size) = (film.axis.as_dvec2(), size.as_dvec2());
    let center = axis + focal * point.truncate();
    let aside = (center.clamp(-0.15 * size, 1.15 * size) - axis) / depth;
    let aside = if is_parallel { DVec2::ZERO } else { aside };
    let jacobian = DMat3::from_cols(DVec3::X * focal.x, DVec3::Y * focal.y, aside.extend(0.0));
    let axes = DMat3::from_quat(cloud.rotations[splat].as_dquat().normalize())
        * DMat3::from_diagonal(cloud.scales[splat].as_dvec3());
    let spans = jacobian * view_from_world * placed.matrix3 * axes;
    let sharp = DMat2::from_mat3(spans * spans.transpose());
    let dilated = sharp + DMat2::IDENTITY * 0.3;
    let mut opacity = f64::from(cloud.opacities[splat]);
    if cloud.is_antialiased {
        opacity *= (sharp.determinant() / dilated.determinant()).sqrt();
    }

    let ahead = if is_parallel { camera.forward().as_dvec3() } else { offset };
    let direction = (placed.matrix3.inverse() * ahead).normalize();
    let terms = (0..4).flat_map(|degree| (-degree..=degree).map(move |order| (degree, order)));
    let terms = terms.zip(cloud.harmonics_of(splat));
    let sum: DVec3 = terms.map(|((l, m), own)| own.as_dvec3() * harmonic(l, m, direction)).sum();
    let color = (sum + 0.5).max(DVec3::ZERO);
    Some(Ellipse { depth, center, conic: dilated.inverse(), opacity, color })
}

/// The premultiplied colour of each pixel, in the clouds' own space.
pub fn draw(clouds: &[(&SplatCloud, Affine3A)], camera: &Camera, size: [u32; 2]) -> Vec<DVec4> {
    let mut ellipses = Vec::new();
    for cloud in clouds {
        ellipses.extend((0..cloud.0.len()).filter_map(|splat| project(cloud, splat, camera, size)));
    }
    ellipses.sort_by(|a, b| a.depth.total_cmp(&b.depth));
    let mut pixels = vec![DVec4::ZERO; (size[0] * size[1]) as usize];
    for Ellipse { center, conic, opacity, color, .. } in ellipses {
        let covariance = conic.inverse();
        let reach = 3.4 * DVec2::new(covariance.x_axis.x, covariance.y_axis.y).map(f64::sqrt);
        let [first, end] = [center - reach, center + reach + 1.0].map(|corner| corner.as_uvec2());
        for y in first.y..end.y.min(size[1]) {
            for x in first.x..end.x.min(size[0]) {
                let offset = UVec2::new(x, y).as_dvec2() + 0.5 - center;
                let alpha = (opacity * (-0.5 * offset.dot(conic * offset)).exp()).min(0.999);
                let pixel = &mut pixels[(y * size[0] + x) as usize];
                if alpha >= 1.0 / 255.0 {
                    *pixel += color.extend(1.0) * alpha * (1.0 - pixel.w);
                }
            }
        }
    }
    pixels
}
