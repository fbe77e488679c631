//! Packs a cloud of splats into one buffer: the centres, and then all that only a visible splat needs.

use glam::Vec3;
use pyrolith_assets::{SplatCloud, SplatColorSpace};
use pyrolith_gpu::{Buffer, Device, Memory, Result, Uploader};
use rayon::prelude::*;

use crate::shaders::{self, IS_ANTIALIASED, IS_LINEAR_COLOR, bits};

/// The eight half floats or fractions that a shader loads at once.
type Packet = [u16; 8];

const HALF_MAX: f32 = 65504.0;
/// A cloud is packed and sent in pieces of this many splats, so that it is never in memory twice.
const PIECE_SPLATS: usize = 1 << 16;

/// Returns the cloud's row and its buffer. The row has no clusters, so the passes for meshes skip it.
pub(super) fn upload(
    device: &Device,
    uploader: &mut Uploader,
    cloud: &SplatCloud,
) -> Result<(shaders::Geometry, Buffer)> {
    let stride = 1 + (3 * cloud.coefficient_count()).div_ceil(8);
    let bytes_of = |count: usize| (count * size_of::<Packet>()) as u64;
    let bytes = bytes_of(cloud.len() * (1 + stride)).max(1);
    let buffer = Buffer::new(device, "splats", bytes, Memory::Device)?;
    let mut spheres = Vec::new();
    let mut attributes = vec![Packet::default(); PIECE_SPLATS.min(cloud.len()) * stride];
    for first in (0..cloud.len()).step_by(PIECE_SPLATS) {
        let splats = (first..cloud.len().min(first + PIECE_SPLATS)).into_par_iter();
        let attributes = &mut attributes[..splats.len() * stride];
        let sphere =
            |splat: usize| cloud.positions[splat].extend(cloud.scales[splat].max_element());
        splats.clone().map(sphere).collect_into_vec(&mut spheres);
        splats.zip(attributes.par_chunks_mut(stride)).for_each(|(splat, packed)| {
            packed[0] = shape(cloud, splat);
            let values: &[f32] = bytemuck::cast_slice(cloud.harmonics_of(splat));
            for (half, value) in packed[1..].as_flattened_mut().iter_mut().zip(values) {
                *half = meshopt::quantize_half(value.clamp(-HALF_MAX, HALF_MAX));
            }
        });
        uploader.write_buffer(&buffer, bytes_of(first), bytemuck::cast_slice(&spheres))?;
        let offset = bytes_of(cloud.len() + first * stride);
        uploader.write_buffer(&buffer, offset, bytemuck::cast_slice(attributes))?;
    }
    let row = shaders::Geometry {
        flags: bits([
            (IS_ANTIALIASED, cloud.is_antialiased),
            (IS_LINEAR_COLOR, cloud.color_space == SplatColorSpace::Linear),
        ]),
        vertices: buffer.address(),
        colors: buffer.address().offset(bytes_of(cloud.len())),
        splat_count: cloud.len() as u32,
        splat_stride: stride as u32,
        ..bytemuck::Zeroable::zeroed()
    };
    Ok((row, buffer))
}

/// A splat's rotation, its scales as fractions of the largest, and its opacity.
fn shape(cloud: &SplatCloud, splat: usize) -> Packet {
    let signed = |value: f32| ((value * 32767.0).round() as i16).cast_unsigned();
    let [i, j, k, w] = cloud.rotations[splat].to_array().map(signed);
    let scale = cloud.scales[splat];
    let relative = scale / Vec3::splat(scale.max_element().max(f32::MIN_POSITIVE));
    let [x, y, z] = relative.to_array().map(meshopt::quantize_half);
    [i, j, k, w, x, y, z, (cloud.opacities[splat] * 65535.0).round() as u16]
}
