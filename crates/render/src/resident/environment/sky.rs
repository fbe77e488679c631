//! A clear sky, from the scattering of sunlight by air and haze: Nishita et al., "Display of the Earth Taking
//! into Account Atmospheric Scattering", 1993. Lengths are in kilometres.

use std::f32::consts::PI;

use glam::{Vec3, Vec4};
use pyrolith_assets::HdrImage;

use super::lat_long::LatLong;

pub(super) const SIZE: [u32; 2] = [1024, 512];

/// The sun's illuminance above the air. It is about 1/25,000 of the real one, which suits an exposure of 0.
const SUN_LUX: f32 = 5.0;
const SUN_RADIUS: f32 = 0.004_65;
const EARTH_RADIUS: f32 = 6360.0;
const GROUND_ALBEDO: Vec3 = Vec3::new(0.2, 0.19, 0.17);
/// The coefficients are at sea level, and each thins by a factor of e over its height.
const RAYLEIGH: Vec3 = Vec3::new(0.0058, 0.0135, 0.0331);
const RAYLEIGH_HEIGHT: f32 = 8.0;
const MIE: f32 = 0.03;
const MIE_HEIGHT: f32 = 1.2;
const MIE_ALBEDO: f32 = 0.9;
const MIE_ANISOTROPY: f32 = 0.76;
/// The optical depth of the ozone layer straight up, and the layer's height.
const OZONE: Vec3 = Vec3::new(0.0098, 0.0282, 0.0013);
const OZONE_HEIGHT: f32 = 25.0;
const STEPS: u32 = 48;

/// The sky with its sun towards +Z, at an `elevation` in radians.
pub(super) fn panorama(elevation: f32) -> HdrImage {
    let (grid, width) = (LatLong::new(SIZE), SIZE[0] as usize);
    let sun = Vec3::new(0.0, elevation.sin(), elevation.cos());
    let sunlight = SUN_LUX * sun_transmittance(0.0, sun.y);
    let rows: Vec<_> = (0..SIZE[1] as usize / 2)
        .map(|row| Scattering::along(grid.direction(row * width).y, sun.y))
        .collect();
    let mut texels: Vec<_> = (0..rows.len() * width)
        .map(|index| rows[index / width].radiance(grid.direction(index).dot(sun)))
        .collect();

    let on_level = |index| texels[index] * grid.direction(index).y * grid.solid_angle(index);
    let irradiance = (0..texels.len()).map(on_level).sum::<Vec3>() + sunlight * sun.y.max(0.0);
    let horizon = texels.len() - width;
    for index in texels.len()..2 * texels.len() {
        // Haze hides the ground towards the horizon.
        let clarity = 1.0 - (grid.direction(index).y * 25.0).exp();
        texels.push(texels[horizon + index % width].lerp(GROUND_ALBEDO * irradiance / PI, clarity));
    }

    // The disc is about as large as a texel, so its edge fades over one.
    let texel = PI / SIZE[1] as f32;
    let coverage =
        |index| ((SUN_RADIUS - grid.direction(index).distance(sun)) / texel + 0.5).min(1.0);
    let row = ((0.5 - elevation / PI) * SIZE[1] as f32) as usize;
    let nearby = row.saturating_sub(2) * width..((row + 3) * width).min(texels.len());
    let disc: Vec<_> = nearby.filter(|&index| coverage(index) > 0.0).collect();
    let solid_angle: f32 =
        disc.iter().map(|&index| coverage(index) * grid.solid_angle(index)).sum();
    for index in disc {
        texels[index] += sunlight * coverage(index) / solid_angle;
    }
    HdrImage::from_fn(SIZE, |x, y| {
        Vec4::from((texels[y as usize * width + x as usize], 1.0)).into()
    })
}

/// The sunlight that is scattered into a line of sight, before the phase functions.
struct Scattering {
    rayleigh: Vec3,
    mie: Vec3,
    /// Light that has been scattered before, which comes from all around.
    multiple: Vec3,
}

impl Scattering {
    /// Both arguments are sines of elevations. The sun is taken to stand equally high all along the line.
    fn along(rise: f32, sun_rise: f32) -> Self {
        let top = EARTH_RADIUS + 8.0 * RAYLEIGH_HEIGHT;
        let length =
            (top.powi(2) - EARTH_RADIUS.powi(2) * (1.0 - rise * rise)).sqrt() - EARTH_RADIUS * rise;
        // The sky that lights the air again is about as bright as the sunlight that the air above has taken.
        let skylight =
            SUN_LUX * sun_transmittance(RAYLEIGH_HEIGHT, sun_rise) * (sun_rise.max(0.0) + 0.2);
        let skylight = skylight * (RAYLEIGH * RAYLEIGH_HEIGHT + 0.5 * GROUND_ALBEDO) / (2.0 * PI);
        let mut sums = Self { rayleigh: Vec3::ZERO, mie: Vec3::ZERO, multiple: Vec3::ZERO };
        let mut transmittance = Vec3::ONE;
        for step in 0..STEPS {
            // The steps are short near the eye, where the air is dense.
            let [start, end] = [step, step + 1].map(|i| length * (i as f32 / STEPS as f32).powi(3));
            let middle = start.midpoint(end);
            let height = middle * (rise + middle * (1.0 - rise * rise) / (2.0 * EARTH_RADIUS));
            let rayleigh = RAYLEIGH * (-height / RAYLEIGH_HEIGHT).exp() * (end - start);
            let mie = MIE * (-height / MIE_HEIGHT).exp() * (end - start);
            let half_step = (-(rayleigh + mie) / 2.0).exp();
            transmittance *= half_step;
            let lit = transmittance * SUN_LUX * sun_transmittance(height, sun_rise);
            sums.rayleigh += lit * rayleigh;
            sums.mie += lit * mie * MIE_ALBEDO;
            sums.multiple += transmittance * skylight * (rayleigh + mie * MIE_ALBEDO);
            transmittance *= half_step;
        }
        sums
    }

    /// The `cosine` is that of the angle to the sun.
    fn radiance(&self, cosine: f32) -> Vec3 {
        let g = MIE_ANISOTROPY;
        let henyey_greenstein = (1.0 - g * g) / (1.0 + g * g - 2.0 * g * cosine).powf(1.5);
        let rayleigh = 0.75 * (1.0 + cosine * cosine);
        (self.rayleigh * rayleigh + self.mie * henyey_greenstein) / (4.0 * PI) + self.multiple
    }
}

/// The fraction of sunlight that reaches a `height`, from an elevation with the sine `rise`.
fn sun_transmittance(height: f32, rise: f32) -> Vec3 {
    let lowest = (EARTH_RADIUS + height) * (1.0 - rise * rise).max(0.0).sqrt() - EARTH_RADIUS;
    if rise < 0.0 && lowest < 0.0 {
        return Vec3::ZERO;
    }
    // The column of an exponential layer: Schüler, "An Approximation to the Chapman Grazing-Incidence Function", 2012.
    let column = |scale: f32| {
        let level = (PI * EARTH_RADIUS / (2.0 * scale)).sqrt();
        let upwards = scale * (-height / scale).exp() * level / ((level - 1.0) * rise.abs() + 1.0);
        if rise < 0.0 { 2.0 * scale * (-lowest / scale).exp() * level - upwards } else { upwards }
    };
    let ozone = OZONE / (rise * rise + 2.0 * OZONE_HEIGHT / EARTH_RADIUS).sqrt();
    (-(RAYLEIGH * column(RAYLEIGH_HEIGHT) + MIE * column(MIE_HEIGHT) + ozone)).exp()
}
