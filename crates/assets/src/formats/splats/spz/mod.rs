//! Reads Niantic's SPZ, from version 1 to 4: an array of small integers for each parameter.

mod axes;
mod container;

use std::f32::consts::FRAC_1_SQRT_2;

use glam::{DMat3, DVec3, Quat, Vec3};

use self::container::{Header, Unpacked};
use super::{SplatMut, from_smallest_three};
use crate::files::OpenFile;
use crate::loading::{LoadContext, Result};
use crate::{Model, SplatCloud};

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let (cloud, upright) = decode(&file.into_bytes()?, loading)?;
    super::model(cloud, DVec3::ZERO, upright, loading)
}

/// The cloud in the axes that it is stored in, and the map from those to glTF's.
pub(crate) fn decode(bytes: &[u8], loading: &LoadContext) -> Result<(SplatCloud, DMat3)> {
    let Unpacked { header, streams, extensions } = container::unpack(bytes, loading)?;
    let coefficients = super::kept_coefficients(header.coefficients(), loading);
    let sizes = header.bytes_per_splat();
    let mut cloud = super::decode(header.count, coefficients, loading, |block| {
        for (index, splat) in block.range.clone().zip(block) {
            let fields = std::array::from_fn(|i| &streams[i][index * sizes[i]..][..sizes[i]]);
            decode_splat(&header, fields, splat);
        }
        Ok(())
    })?;
    cloud.is_antialiased = header.is_antialiased;
    Ok((cloud, axes::upright(&extensions, loading)))
}

fn decode_splat(header: &Header, fields: [&[u8]; 6], splat: SplatMut) {
    /// A colour's byte spans more than black to white, since higher harmonics may bring it back.
    const COLOR_SCALE: f32 = 0.15;
    let [position, alpha, color, scale, rotation, higher] = fields;
    *splat.position = decode_position(position, header.fractional_bits);
    *splat.rotation = decode_rotation(rotation);
    *splat.scale = (codes(scale) / 16.0 - 10.0).exp();
    *splat.opacity = f32::from(alpha[0]) / 255.0;
    splat.harmonics[0] = (codes(color) / 255.0 - 0.5) / COLOR_SCALE;
    for (harmonic, bytes) in splat.harmonics[1..].iter_mut().zip(higher.chunks_exact(3)) {
        *harmonic = codes(bytes) / 128.0 - 1.0;
    }
}

fn codes(bytes: &[u8]) -> Vec3 {
    Vec3::new(bytes[0].into(), bytes[1].into(), bytes[2].into())
}

/// Three numbers of 24 bits with a fixed point, or the half floats of version 1.
fn decode_position(bytes: &[u8], fractional_bits: u8) -> Vec3 {
    let size = bytes.len() / 3;
    let coordinate = |axis: usize| match bytes[axis * size..][..size] {
        [a, b, c] => (i32::from_le_bytes([0, a, b, c]) >> 8) as f32 / (1 << fractional_bits) as f32,
        ref half => meshopt::dequantize_half(u16::from_le_bytes([half[0], half[1]])),
    };
    [0, 1, 2].map(coordinate).into()
}

/// The three smallest components with their signs, or before version 3 the first three.
fn decode_rotation(bytes: &[u8]) -> Quat {
    let Ok(word) = bytes.try_into().map(u32::from_le_bytes) else {
        return Quat::from_array(from_smallest_three((codes(bytes) / 127.5 - 1.0).into(), 3));
    };
    let smallest = [word >> 20, word >> 10, word].map(|bits| {
        let magnitude = (bits & 511) as f32 / 511.0 * FRAC_1_SQRT_2;
        if bits & 512 == 0 { magnitude } else { -magnitude }
    });
    Quat::from_array(from_smallest_three(smallest, (word >> 30) as usize))
}
