//! Decodes blocks of splats in parallel, straight into a cloud's arrays.

use std::ops::Range;

use bytemuck::Zeroable;
use glam::{Quat, Vec3};
use rayon::prelude::*;

use crate::SplatCloud;
use crate::loading::{LoadContext, LoadError, Result, broken, collect_in_order};

/// A block's bytes and its splats fit in a core's cache together.
const BLOCK_SPLATS: usize = 2048;

/// The place of one splat in a cloud.
pub(crate) struct SplatMut<'a> {
    pub position: &'a mut Vec3,
    pub rotation: &'a mut Quat,
    pub scale: &'a mut Vec3,
    pub opacity: &'a mut f32,
    pub harmonics: &'a mut [Vec3],
}

/// The places of consecutive splats.
pub(crate) struct Block<'a> {
    /// The indices of the splats in the cloud.
    pub range: Range<usize>,
    positions: &'a mut [Vec3],
    rotations: &'a mut [Quat],
    scales: &'a mut [Vec3],
    opacities: &'a mut [f32],
    harmonics: std::slice::ChunksExactMut<'a, Vec3>,
}

impl<'a> Iterator for Block<'a> {
    type Item = SplatMut<'a>;

    #[inline]
    fn next(&mut self) -> Option<SplatMut<'a>> {
        Some(SplatMut {
            position: self.positions.split_off_first_mut()?,
            rotation: self.rotations.split_off_first_mut()?,
            scale: self.scales.split_off_first_mut()?,
            opacity: self.opacities.split_off_first_mut()?,
            harmonics: self.harmonics.next()?,
        })
    }
}

/// A cloud of `count` splats with so many `coefficients` each, whose blocks `fill` writes.
pub(crate) fn decode(
    count: usize,
    coefficients: usize,
    loading: &LoadContext,
    fill: impl Fn(Block) -> Result<()> + Sync,
) -> Result<SplatCloud> {
    if u32::try_from(count).is_err() {
        return Err(broken!("it has {count} splats, and a cloud holds fewer than 2³²"));
    }
    loading.reserve(count, SplatCloud::bytes_per_splat(coefficients), "splats")?;
    loading.add_work(count as u64);
    let mut cloud = SplatCloud {
        positions: zeroed(count)?,
        rotations: zeroed(count)?,
        scales: zeroed(count)?,
        opacities: zeroed(count)?,
        harmonics: zeroed(count * coefficients)?,
        ..SplatCloud::default()
    };
    let blocks = (
        (0..count).into_par_iter().step_by(BLOCK_SPLATS),
        cloud.positions.par_chunks_mut(BLOCK_SPLATS),
        cloud.rotations.par_chunks_mut(BLOCK_SPLATS),
        cloud.scales.par_chunks_mut(BLOCK_SPLATS),
        cloud.opacities.par_chunks_mut(BLOCK_SPLATS),
        cloud.harmonics.par_chunks_mut(BLOCK_SPLATS * coefficients),
    );
    collect_in_order(blocks.into_par_iter().map(
        |(start, positions, rotations, scales, opacities, harmonics)| {
            loading.advance(positions.len() as u64);
            let range = start..start + positions.len();
            let harmonics = harmonics.chunks_exact_mut(coefficients);
            fill(Block { range, positions, rotations, scales, opacities, harmonics })
        },
    ))?;
    Ok(cloud)
}

/// The system gives zeroed pages as they are first touched, so that the workers share that cost.
fn zeroed<T: Zeroable>(length: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(length)
        .map_err(|()| LoadError::read_failed(std::io::ErrorKind::OutOfMemory.into()))
}
