//! Blends the layers of multiproperties into colours and images, since a material has only one.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::properties::{Blend, Texture2d};
use crate::formats::surface;
use crate::loading::{LoadContext, Result};
use crate::{Image, Sampling, Texture, Wrap, srgb};

/// The side of an atlas, unless it has too many triangles for cells of the least side.
const ATLAS_SIDE: u32 = 2048;
const MIN_CELL_SIDE: u32 = 4;

/// One layer on one triangle.
#[derive(Clone)]
pub(super) struct Layer<'a> {
    pub blend: Blend,
    /// Whether it is what the object is made of, and so lies below the blend of all others.
    pub is_material: bool,
    pub content: Content<'a>,
}

#[derive(Clone)]
pub(super) enum Content<'a> {
    Colors([Vec4; 3]),
    Texture { texture: &'a Texture2d, image: Arc<Image>, uvs: [Vec2; 3] },
}

impl Layer<'_> {
    /// The linear colour at barycentric coordinates.
    fn at(&self, weights: Vec3) -> Vec4 {
        match &self.content {
            Content::Colors([a, b, c]) => {
                (a * weights.x + b * weights.y + c * weights.z).clamp(Vec4::ZERO, Vec4::ONE)
            }
            Content::Texture { texture, image, uvs: [a, b, c] } => {
                sample(texture, image, a * weights.x + b * weights.y + c * weights.z)
            }
        }
    }

    pub fn texture(&self) -> Option<(&Texture2d, &Image, [Vec2; 3])> {
        match &self.content {
            Content::Texture { texture, image, uvs } => Some((texture, image, *uvs)),
            Content::Colors(_) => None,
        }
    }
}

/// The colour of a triangle's layers at barycentric coordinates.
pub(super) fn blend_at(layers: &[Layer], weights: Vec3) -> Vec3 {
    blend(layers, |layer| layer.at(weights))
}

/// Blends layers in linear light, by chapter 5 of the materials extension.
fn blend(layers: &[Layer], color_of: impl Fn(&Layer) -> Vec4) -> Vec3 {
    let Some((first, others)) = layers.split_first() else { return Vec3::ONE };
    let premultiplied = |color: Vec4| (color.truncate() * color.w).extend(color.w);
    let base = color_of(first).truncate();
    let (mut sum, others) = match others {
        [second, rest @ ..] if first.is_material => (premultiplied(color_of(second)), rest),
        _ => (base.extend(1.0), others),
    };
    for layer in others {
        let color = color_of(layer);
        sum = match layer.blend {
            Blend::Mix => premultiplied(color) + sum * (1.0 - color.w),
            Blend::Multiply if first.is_material => sum * premultiplied(color),
            Blend::Multiply => sum * color.truncate().extend(1.0),
        };
    }
    sum.truncate() + base * (1.0 - sum.w)
}

fn sample(texture: &Texture2d, image: &Image, uv: Vec2) -> Vec4 {
    let mut codes =
        image.sample(texture.sampling, uv, |texel| Vec4::from(texel.map(f32::from)) / 255.0);
    if (0..2).any(|axis| texture.has_border[axis] && !(0.0..=1.0).contains(&uv[axis])) {
        codes.w = 0.0;
    }
    surface::linear_color(codes)
}

/// An image of linear colours, computed in parallel. Each layer is charged, which bounds the time.
fn bake(
    size: UVec2,
    layer_count: usize,
    loading: &LoadContext,
    color_at: impl Fn(UVec2) -> Vec3 + Sync,
) -> Result<Image> {
    let count = size.x as usize * size.y as usize;
    loading.reserve_decompressed(count, 4 * layer_count, "blended pixels")?;
    let pixel = |index: usize| {
        let place = UVec2::new((index % size.x as usize) as u32, (index / size.x as usize) as u32);
        let codes = color_at(place).map(srgb::encode).extend(1.0) * 255.0 + 0.5;
        codes.to_array().map(|code| code as u8)
    };
    let pixels: Vec<_> = (0..count).into_par_iter().map(pixel).collect();
    Ok(Image::from_rgba(size.into(), pixels.into_flattened()).ok_or("a texture is empty")?)
}

/// Whether one image can stand for these layers wherever they lie: their colours are even, and their
/// textures have the same coordinates and tiling.
pub(super) fn are_aligned(layers: &[Layer]) -> bool {
    let placement = |(one, _, uvs): (&Texture2d, _, _)| (one.sampling.wrap, one.has_border, uvs);
    let first = layers.iter().find_map(Layer::texture).map(placement);
    layers.iter().all(|layer| match layer.content {
        Content::Colors([a, b, c]) => a == b && b == c,
        Content::Texture { .. } => layer.texture().map(placement) == first,
    })
}

/// The one texture for layers that are [aligned](are_aligned).
pub(super) fn flatten(layers: &[Layer], loading: &LoadContext) -> Result<Option<Texture>> {
    let textures = layers.iter().filter_map(Layer::texture);
    let largest = textures.max_by_key(|(_, image, _)| image.pixels().len());
    let Some((texture, image, _)) = largest else { return Ok(None) };
    let inner = UVec2::from(image.size());
    // A frame of one texel holds what shows beyond the edges.
    let border = UVec2::from(texture.has_border.map(u32::from));
    let size = inner + 2 * border;
    let image = bake(size, layers.len(), loading, |pixel| {
        let uv = (pixel.as_vec2() + 0.5 - border.as_vec2()) / inner.as_vec2();
        blend(layers, |layer| match &layer.content {
            Content::Colors([color, ..]) => *color,
            Content::Texture { texture, image, .. } => sample(texture, image, uv),
        })
    })?;
    Ok(Some(Texture {
        sampling: texture.sampling,
        scale: inner.as_vec2() / size.as_vec2(),
        offset: border.as_vec2() / size.as_vec2(),
        ..Texture::new(image)
    }))
}

/// A grid with a square cell for each triangle whose layers are not aligned.
pub(super) struct Atlas {
    /// The number of columns and of rows.
    grid: UVec2,
    cell_side: u32,
}

impl Atlas {
    /// The cells are as fine as the finest texture, as far as they fit.
    pub fn new(triangles: &[Vec<Layer>]) -> Self {
        let count = triangles.len().max(1) as u32;
        let columns = f64::from(count).sqrt().ceil() as u32;
        let texels =
            triangles.iter().flatten().filter_map(Layer::texture).map(|(_, image, uvs)| {
                let [a, b, c] = uvs.map(|uv| uv * UVec2::from(image.size()).as_vec2());
                a.distance(b).max(a.distance(c)) as u32
            });
        let side = texels.max().unwrap_or(0).saturating_add(2).max(16).min(ATLAS_SIDE / columns);
        Self {
            grid: UVec2::new(columns, count.div_ceil(columns)),
            cell_side: side.max(MIN_CELL_SIDE),
        }
    }

    /// The coordinates of a triangle's corners, which lie one texel inside its cell.
    pub fn corners(&self, cell: u32) -> [Vec2; 3] {
        let start = UVec2::new(cell % self.grid.x, cell / self.grid.x) * self.cell_side + 1;
        let size = (self.grid * self.cell_side).as_vec2();
        let corner = |step: UVec2| (start + step * (self.cell_side - 2)).as_vec2() / size;
        [UVec2::ZERO, UVec2::X, UVec2::Y].map(corner)
    }

    pub fn bake(&self, triangles: &[Vec<Layer>], loading: &LoadContext) -> Result<Texture> {
        let layer_count = triangles.iter().map(Vec::len).max().unwrap_or(1);
        let image = bake(self.grid * self.cell_side, layer_count, loading, |pixel| {
            let cell = pixel / self.cell_side;
            let layers = triangles.get((cell.y * self.grid.x + cell.x) as usize);
            let place = ((pixel % self.cell_side).as_vec2() - 0.5) / (self.cell_side - 2) as f32;
            let weights = Vec3::new(1.0 - place.x - place.y, place.x, place.y);
            layers.map_or(Vec3::ZERO, |layers| blend_at(layers, weights))
        })?;
        // Smaller mip levels would mix the cells.
        let sampling = Sampling { mipmap: None, wrap: [Wrap::Clamp; 2], ..Sampling::default() };
        Ok(Texture { sampling, ..Texture::new(image) })
    }
}
