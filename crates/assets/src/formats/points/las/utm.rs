//! Projects longitudes and latitudes to the Universal Transverse Mercator grid, on WGS 84.

use std::fmt;

use glam::DVec2;

const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const FLATTENING: f64 = 1.0 / 298.257_223_563;
/// The third flattening.
const N: f64 = FLATTENING / (2.0 - FLATTENING);
/// The metres of the grid in a radian along its central meridian.
const SCALE: f64 = 0.9996 * EQUATORIAL_RADIUS / (1.0 + N) * (1.0 + N * N / 4.0);
/// Krüger's series to the third order, which is true to a millimetre within a zone.
const SERIES: [f64; 3] = [
    N / 2.0 - N * N * 2.0 / 3.0 + N * N * N * 5.0 / 16.0,
    N * N * 13.0 / 48.0 - N * N * N * 3.0 / 5.0,
    N * N * N * 61.0 / 240.0,
];

#[derive(Clone, Copy)]
pub(super) struct Zone {
    number: f64,
    is_southern: bool,
}

impl Zone {
    /// The zone of a longitude and a latitude.
    pub fn around(degrees: DVec2) -> Self {
        let number = ((degrees.x + 180.0).rem_euclid(360.0) / 6.0).floor() + 1.0;
        Self { number, is_southern: degrees.y < 0.0 }
    }

    /// The easting and the northing of a longitude and a latitude.
    pub fn project(self, degrees: DVec2) -> DVec2 {
        let longitude = (degrees.x - (self.number * 6.0 - 183.0)).to_radians();
        let sine = degrees.y.to_radians().sin();
        let eccentricity = 2.0 * N.sqrt() / (1.0 + N);
        let isometric_latitude = sine.atanh() - eccentricity * (eccentricity * sine).atanh();
        // The projection of a sphere comes first, and the series corrects it.
        let east = (longitude.sin() / isometric_latitude.cosh()).atanh();
        let north = isometric_latitude.sinh().atan2(longitude.cos());
        let mut radians = DVec2::new(east, north);
        for (multiple, weight) in [2.0, 4.0, 6.0].into_iter().zip(SERIES) {
            let (east, north) = (multiple * east, multiple * north);
            radians += weight * DVec2::new(north.cos() * east.sinh(), north.sin() * east.cosh());
        }
        SCALE * radians + DVec2::new(500e3, if self.is_southern { 10e6 } else { 0.0 })
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.number, if self.is_southern { 'S' } else { 'N' })
    }
}
