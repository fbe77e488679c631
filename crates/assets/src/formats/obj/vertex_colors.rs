//! Vertex colours, which OBJ lacks and which exporters add in two ways.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use crate::formats::surface::{self, AttributePools};
use crate::loading::LoadContext;

/// The colours in one of ZBrush's `#MRGB` comments. Each is a mask, red, green and blue in hexadecimal.
pub(super) fn polypaint(comment: &[u8]) -> impl Iterator<Item = Vec4> {
    let digits = comment.strip_prefix(b"#MRGB").filter(|rest| rest.starts_with(b" "));
    digits.unwrap_or_default().trim_ascii().chunks_exact(8).map_while(|digits| {
        let [_, r, g, b] =
            u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?.to_be_bytes();
        Some(Vec4::from([r, g, b, 255].map(f32::from)) / 255.0)
    })
}

/// Leaves the pools with linear colours: those that followed the positions, or else the `polypaint`.
pub(super) fn linearize(pools: &mut AttributePools, polypaint: Vec<Vec4>, loading: &LoadContext) {
    let painted = polypaint.len();
    let count = pools.positions.len();
    if painted == count && pools.colors.is_empty() {
        pools.colors = polypaint;
    } else if painted > 0 && pools.colors.is_empty() {
        loading.warn(format!(
            "its #MRGB lines have {painted} colours for {count} vertices, and were ignored"
        ));
    }
    let are_bytes =
        pools.colors.iter().any(|color| color.is_finite() && color.max_element() >= 2.0);
    if are_bytes {
        loading.warn("its vertex colours go above 1, and were taken to run to 255".into());
    }
    let range = Vec3::splat(if are_bytes { 255.0 } else { 1.0 }).extend(1.0);
    pools.colors.par_iter_mut().for_each(|color| {
        *color = if color.is_finite() { surface::linear_color(*color / range) } else { Vec4::ONE };
    });
}
