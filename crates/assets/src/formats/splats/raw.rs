//! Reads the `.splat` files of antimatter15's viewer: rows of 32 bytes, with no header.

use glam::{DVec3, Vec3};

use super::{SplatMut, UPRIGHT_FROM_PLY, quat_from_wxyz};
use crate::files::OpenFile;
use crate::loading::{LoadContext, Result, broken};
use crate::{Model, SplatCloud};

const ROW_BYTES: usize = 32;

pub(crate) fn read(loading: &LoadContext, file: OpenFile) -> Result<Model> {
    if loading.wants_names_only() {
        return Ok(Model::default());
    }
    let length = file.length as usize;
    if length == 0 || !length.is_multiple_of(ROW_BYTES) {
        return Err(broken!(
            "it is truncated: it has {length} bytes, and a splat takes {ROW_BYTES}"
        ));
    }
    let cloud = super::decode(length / ROW_BYTES, 1, loading, |block| {
        let mut bytes = vec![0; block.range.len() * ROW_BYTES];
        file.read_at((block.range.start * ROW_BYTES) as u64, &mut bytes)?;
        for (splat, row) in block.zip(bytes.as_chunks::<ROW_BYTES>().0) {
            decode_row(row, splat);
        }
        Ok(())
    })?;
    // The format has no signature, but most rows of any other binary data have a negative scale.
    let negative = cloud.scales.iter().filter(|scale| scale.min_element() < 0.0).count();
    if 2 * negative > cloud.len() {
        return Err("most of its splats have negative scales, so it is not a .splat file".into());
    }
    super::model(cloud, DVec3::ZERO, UPRIGHT_FROM_PLY, loading)
}

fn decode_row(row: &[u8; ROW_BYTES], splat: SplatMut) {
    let [x, y, z, width, height, depth, color, rotation] = bytemuck::cast::<_, [[u8; 4]; 8]>(*row);
    let [red, green, blue, alpha] = color.map(|code| f32::from(code) / 255.0);
    *splat.position = [x, y, z].map(f32::from_le_bytes).into();
    *splat.rotation = quat_from_wxyz(rotation.map(|code| f32::from(code) / 128.0 - 1.0));
    *splat.scale = [width, height, depth].map(f32::from_le_bytes).into();
    *splat.opacity = alpha;
    splat.harmonics[0] = SplatCloud::harmonic_of(Vec3::new(red, green, blue));
}
