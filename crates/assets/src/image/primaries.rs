//! Converts from a file's primaries to those of Rec. 709, in which all light is computed.

use glam::{Mat3, Vec2, Vec3};

/// The CIE chromaticities of red, green, blue and white.
pub(super) type Chromaticities = [Vec2; 4];

const REC_709: Chromaticities = [
    Vec2::new(0.64, 0.33),
    Vec2::new(0.30, 0.60),
    Vec2::new(0.15, 0.06),
    Vec2::new(0.3127, 0.3290),
];
/// Channels that hold X, Y and Z themselves.
pub(super) const CIE_XYZ: Chromaticities = [Vec2::X, Vec2::Y, Vec2::ZERO, Vec2::splat(1.0 / 3.0)];
/// Bradford's cone responses, by columns.
const CONES_FROM_XYZ: Mat3 = Mat3::from_cols_array(&[
    0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685, -0.1614, 0.0367, 1.0296,
]);

/// The matrix to Rec. 709, with Bradford's chromatic adaptation. It is `None` if nothing would
/// change, or if the primaries are degenerate, as the zeros that some writers store are.
pub(super) fn rec709_from(source: Chromaticities) -> Option<Mat3> {
    if source.iter().zip(REC_709).all(|(given, usual)| given.abs_diff_eq(usual, 1e-3)) {
        return None;
    }
    let from = xyz_from(source);
    let to = xyz_from(REC_709);
    let [source_white, white] = [from, to].map(|matrix| CONES_FROM_XYZ * matrix * Vec3::ONE);
    // X, Y and Z have no white of their own to adapt.
    let gains = if source == CIE_XYZ { Vec3::ONE } else { white / source_white };
    let adaptation = CONES_FROM_XYZ.inverse() * Mat3::from_diagonal(gains) * CONES_FROM_XYZ;
    Some(to.inverse() * adaptation * from).filter(Mat3::is_finite)
}

fn xyz_from(chromaticities: Chromaticities) -> Mat3 {
    let [red, green, blue, white] = chromaticities.map(|xy| xy.extend(1.0 - xy.x - xy.y));
    let primaries = Mat3::from_cols(red, green, blue);
    primaries * Mat3::from_diagonal(primaries.inverse() * (white / white.y))
}

/// Colours outside Rec. 709 lose their negative parts.
pub(super) fn convert(image: &mut image::Rgba32FImage, matrix: Mat3) {
    for pixel in image.pixels_mut() {
        (matrix * Vec3::from_slice(&pixel.0)).max(Vec3::ZERO).write_to_slice(&mut pixel.0);
    }
}
