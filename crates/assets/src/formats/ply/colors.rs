//! What a PLY file's colours and alphas mean.

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::contents::{Contents, Faces};
use crate::AlphaMode;
use crate::formats::surface;
use crate::loading::LoadContext;

/// Whether to use the faces' colours. Editors fill the colours that are not in use with one value.
pub(super) fn prefers_faces(
    Contents { colors, faces, .. }: &Contents,
    loading: &LoadContext,
) -> bool {
    if vary(colors) && vary(&faces.colors) {
        loading.warn("both vertices and faces have colours, and the faces' were ignored".into());
    }
    !faces.colors.is_empty() && (colors.is_empty() || vary(&faces.colors) && !vary(colors))
}

pub(super) fn vary(colors: &[Vec4]) -> bool {
    colors.iter().any(|&color| color != colors[0])
}

/// Converts colours to linear, and returns what their alphas mean. `faces` are given if the colours
/// are per vertex.
pub(super) fn linearize(
    colors: &mut [Vec4],
    faces: Option<&Faces>,
    loading: &LoadContext,
) -> AlphaMode {
    let most = colors.iter().fold(Vec4::ZERO, |most, &color| most.max(color));
    // Colours from 0 to 1 may overshoot a little.
    let range = |most: f32| if most > 2.0 { 255.0 } else { 1.0 };
    let ranges = Vec3::splat(range(most.truncate().max_element())).extend(range(most.w));
    colors.par_iter_mut().for_each(|color| *color = surface::linear_color(*color / ranges));
    if colors.iter().all(|color| color.w >= 0.99) {
        return AlphaMode::Opaque;
    }
    if are_opacities(colors, faces.filter(|faces| !faces.ends.is_empty())) {
        return AlphaMode::Blend;
    }
    loading.warn("its alphas look like data rather than opacity, so it was drawn opaque".into());
    for color in colors.iter_mut() {
        color.w = 1.0;
    }
    AlphaMode::Opaque
}

/// Whether the alphas are opacities. A translucent part has one visible alpha. Scanners keep labels
/// and confidences there, which come near 0, take many values or change within a face.
fn are_opacities(colors: &[Vec4], faces: Option<&Faces>) -> bool {
    const MAX_LEVELS: usize = 8;
    let mut is_used = [false; 256];
    for color in colors.iter() {
        is_used[(color.w * 255.0).round() as usize] = true;
    }
    // Glass around an opaque part may be fainter than a whole model.
    let faintest = if faces.is_some() && is_used[255] { 0.02 } else { 0.09 };
    let are_even = |Faces { ends, corner_vertices, .. }: &Faces| {
        let alpha = |vertex: u32| colors[vertex as usize].w;
        let mut all =
            [0].iter().chain(ends).zip(ends).map(|(&start, &end)| &corner_vertices[start..end]);
        all.all(|face| face.iter().all(|&vertex| alpha(vertex) == alpha(face[0])))
    };
    is_used.iter().filter(|&&is_used| is_used).count() <= MAX_LEVELS
        && colors.iter().all(|color| color.w >= faintest)
        && faces.is_none_or(are_even)
}
