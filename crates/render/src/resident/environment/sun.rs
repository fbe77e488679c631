//! Finds the sun in a panorama, so that it can be a light which casts shadows.

use glam::{DVec3, Vec3, Vec4};

use super::lat_long::LatLong;

/// The sun and its glare lie within this many degrees of its middle.
const MAX_RADIUS_DEGREES: f32 = 6.0;
/// A spot with less than this fraction of all the light casts no shadow that would be seen.
const MIN_SHARE: f64 = 0.05;

/// All of a panorama's light that is brighter than anything far from its brightest spot. What is left
/// and the sun add up to the whole.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sun {
    /// The direction towards it, in the panorama's axes.
    pub direction: Vec3,
    /// Its illuminance.
    pub lux: Vec3,
    /// The angle that an even disc with the same spread spans, in radians.
    pub angular_diameter: f32,
    /// The most that a channel of a texel keeps.
    pub ceiling: f32,
}

impl Sun {
    pub fn find(size: [u32; 2], texels: &[Vec4]) -> Option<Self> {
        let grid = LatLong::new(size);
        let peak = |texel: &Vec4| texel.truncate().max_element();
        let brightest =
            (0..texels.len()).max_by(|&a, &b| peak(&texels[a]).total_cmp(&peak(&texels[b])))?;
        // A sun that was clipped has a flat top, and its brightest texel may be at its edge.
        let (top, max_radius) = (peak(&texels[brightest]), MAX_RADIUS_DEGREES.to_radians());
        let core = (0..texels.len()).filter(|&index| peak(&texels[index]) > top / 2.0);
        let is_near =
            |direction: &Vec3| direction.distance(grid.direction(brightest)) < 2.0 * max_radius;
        let axis = core
            .map(|index| grid.direction(index))
            .filter(is_near)
            .sum::<Vec3>()
            .try_normalize()?;
        let min_cosine = max_radius.cos();
        let (mut ceiling, mut total) = (0f32, 0.0);
        for (index, texel) in texels.iter().enumerate() {
            total += f64::from(peak(texel)) * f64::from(grid.solid_angle(index));
            if peak(texel) > ceiling && grid.direction(index).dot(axis) < min_cosine {
                ceiling = peak(texel);
            }
        }

        let (mut lux, mut heading, mut weight) = (DVec3::ZERO, DVec3::ZERO, 0.0);
        for (index, texel) in texels.iter().enumerate().filter(|(_, texel)| peak(texel) > ceiling) {
            let excess = (texel.truncate() * (1.0 - ceiling / peak(texel))).as_dvec3();
            let power = excess * f64::from(grid.solid_angle(index));
            lux += power;
            heading += grid.direction(index).as_dvec3().normalize() * power.max_element();
            weight += power.max_element();
        }
        // The texels of a very small panorama are too large to be a sun.
        let is_resolved = size[1] as f32 * MAX_RADIUS_DEGREES >= 180.0;
        (is_resolved && weight > MIN_SHARE * total).then(|| {
            // The directions of an even disc of radius r have a mean of length 1 − r² / 4.
            let radius = 2.0 * (1.0 - heading.length() / weight).max(0.0).sqrt();
            Self {
                direction: heading.normalize().as_vec3(),
                lux: lux.as_vec3(),
                angular_diameter: 2.0 * radius as f32,
                ceiling,
            }
        })
    }
}

/// What is left of a texel below a `ceiling`. The shaders do the same.
pub(super) fn without_sun(texel: Vec4, ceiling: f32) -> Vec3 {
    let light = texel.truncate();
    if light.max_element() > ceiling { light * (ceiling / light.max_element()) } else { light }
}
