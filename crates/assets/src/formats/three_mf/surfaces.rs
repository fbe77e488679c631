//! What a triangle's properties make of it: a material, and values for its corners.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec4};
use parking_lot::Mutex;

use super::layers::{self, Content, Layer};
use super::part::Assignment;
use super::properties::{Blend, Group, Properties};
use crate::formats::surface::plain_material;
use crate::loading::{LoadContext, Result};
use crate::{AlphaMode, Handle, Material, Slot};

/// In a larger group, colours go on the vertices, so that a scan does not get a material for each.
const MAX_SOLID_COLORS: usize = 64;

/// All that tells one material from another, within a part.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Surface {
    /// The filament that a slicer gives the object, or else a plain material.
    Inherited,
    /// The filament of this number, from 1.
    Filament(usize),
    /// The bits of a colour, and the group and index of its display properties.
    Solid {
        color: [u32; 4],
        finish: Option<(u32, u32)>,
    },
    Textured {
        texture: u32,
    },
    /// Layers that are flattened into one image, with the bits of those that are colours.
    Flattened {
        group: u32,
        colors: Vec<[u32; 4]>,
    },
    /// Layers that are baked triangle by triangle.
    Atlas,
}

/// How one triangle looks.
pub(super) struct Look<'a> {
    pub surface: Surface,
    pub colors: Option<[Vec4; 3]>,
    pub uvs: Option<[Vec2; 3]>,
    pub layers: Vec<Layer<'a>>,
}

impl From<Surface> for Look<'_> {
    fn from(surface: Surface) -> Self {
        Self { surface, colors: None, uvs: None, layers: Vec::new() }
    }
}

fn bits(color: Vec4) -> [u32; 4] {
    color.to_array().map(f32::to_bits)
}

fn at_corners<T: Copy>(values: &[T], indices: [u32; 3]) -> Option<[T; 3]> {
    let [a, b, c] = indices.map(|index| values.get(index as usize).copied());
    Some([a?, b?, c?])
}

impl Properties {
    /// The look of a triangle, unless it refers to properties that are missing.
    pub fn look(&self, Assignment { group, indices }: Assignment) -> Option<Look<'_>> {
        match self.groups.get(&group)? {
            Group::Colors { colors: all, are_materials, finishes } => {
                let mut colors = at_corners(all, indices)?;
                if *are_materials {
                    // Materials make no gradients.
                    colors = [colors[0]; 3];
                }
                let alpha = if *are_materials && colors[0].w > 0.0 { colors[0].w } else { 1.0 };
                let finish = finishes.map(|group| (group, indices[0]));
                let is_even = colors.iter().all(|color| *color == colors[0]);
                if (is_even && all.len() <= MAX_SOLID_COLORS) || alpha < 1.0 || finish.is_some() {
                    return Some(
                        Surface::Solid { color: bits(colors[0].with_w(alpha)), finish }.into(),
                    );
                }
                Some(Look::of_colors(colors.map(Vec4::truncate)))
            }
            Group::Coordinates { texture, uvs } => {
                self.textures.get(texture)?;
                let uvs = Some(at_corners(uvs, indices)?);
                Some(Look { uvs, ..Surface::Textured { texture: *texture }.into() })
            }
            Group::Layers { layers, entries } => {
                let [a, b, c] = indices.map(|index| entries.get(index as usize));
                let entries = [a?, b?, c?];
                let mut all = Vec::new();
                for (place, &(group, blend)) in layers.iter().enumerate() {
                    let indices = entries.map(|entry| *entry.get(place).unwrap_or(&0));
                    self.add_layer(Assignment { group, indices }, blend, &mut all)?;
                }
                Some(Look::of_layers(group, all))
            }
        }
    }

    /// Adds a layer, unless it is a texture whose image is missing.
    fn add_layer<'a>(
        &'a self,
        at: Assignment,
        blend: Blend,
        layers: &mut Vec<Layer<'a>>,
    ) -> Option<()> {
        let (content, is_material) = match self.groups.get(&at.group)? {
            Group::Colors { colors, are_materials, .. } => {
                (Some(Content::Colors(at_corners(colors, at.indices)?)), *are_materials)
            }
            Group::Coordinates { texture, uvs } => {
                let (texture, uvs) = (self.textures.get(texture)?, at_corners(uvs, at.indices)?);
                let image = texture.image.as_ref().map(Handle::get);
                (image.map(|image| Content::Texture { texture, image, uvs }), false)
            }
            Group::Layers { .. } => return None,
        };
        layers.extend(content.map(|content| Layer { blend, is_material, content }));
        Some(())
    }
}

impl<'a> Look<'a> {
    fn of_colors(colors: [Vec3; 3]) -> Self {
        let white = Surface::Solid { color: bits(Vec4::ONE), finish: None };
        Self { colors: Some(colors.map(|color| color.extend(1.0))), ..white.into() }
    }

    fn of_layers(group: u32, layers: Vec<Layer<'a>>) -> Self {
        let Some((.., uvs)) = layers.iter().find_map(Layer::texture) else {
            return Self::of_colors(Vec3::AXES.map(|corner| layers::blend_at(&layers, corner)));
        };
        if !layers::are_aligned(&layers) {
            return Self { layers, ..Surface::Atlas.into() };
        }
        let colors = layers.iter().filter_map(|layer| match layer.content {
            Content::Colors([color, ..]) => Some(bits(color)),
            Content::Texture { .. } => None,
        });
        let surface = Surface::Flattened { group, colors: colors.collect() };
        Self { surface, colors: None, uvs: Some(uvs), layers }
    }
}

/// Makes the material of each surface once.
pub(super) struct Materials<'a> {
    pub filaments: &'a [Vec4],
    made: Mutex<HashMap<(usize, Surface), Handle<Material>>>,
}

impl<'a> Materials<'a> {
    pub fn new(filaments: &'a [Vec4]) -> Self {
        Self { filaments, made: Mutex::default() }
    }

    /// The material of a look in the part with this index and these properties.
    pub fn get(
        &self,
        (part, properties): (usize, &Properties),
        look: &Look,
        loading: &LoadContext,
    ) -> Result<Handle<Material>> {
        let key = (part, look.surface.clone());
        if let Some(material) = self.made.lock().get(&key) {
            return Ok(material.clone());
        }
        loading.reserve(1, 4 * size_of::<Material>(), "material")?;
        let textured = |texture| match texture {
            Some(texture) => plain_material(true).with_texture(Slot::BaseColor, texture),
            None => plain_material(false),
        };
        let material = match look.surface {
            Surface::Inherited | Surface::Atlas => plain_material(false),
            Surface::Filament(number) => {
                match self.filaments.get(number - 1).or(self.filaments.first()) {
                    Some(color) => {
                        Material { base_color: color.with_w(1.0), ..plain_material(true) }
                    }
                    None => plain_material(false),
                }
            }
            Surface::Solid { color, finish } => {
                let base_color = Vec4::from(color.map(f32::from_bits));
                let finish =
                    finish.and_then(|(id, i)| properties.finishes.get(&id)?.get(i as usize));
                let alpha_mode =
                    if base_color.w < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
                Material {
                    base_color,
                    alpha_mode,
                    ..finish.cloned().unwrap_or(plain_material(true))
                }
            }
            Surface::Textured { texture } => textured(properties.textures[&texture].texture()),
            Surface::Flattened { .. } => textured(layers::flatten(&look.layers, loading)?),
        };
        Ok(self.made.lock().entry(key).or_insert(material.into()).clone())
    }
}
