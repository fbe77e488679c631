//! The groups of materials, colours and texture coordinates that triangles refer to.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};

use super::stream::{Stream, Tag};
use crate::formats::surface;
use crate::loading::{LoadContext, Result};
use crate::text::quoted;
use crate::{Filter, Handle, Image, Material, Sampling, Texture, Wrap};

/// Each triangle of a group is looked up in every layer, and real files have a few.
const MAX_LAYERS: usize = 16;

#[derive(Default)]
pub(super) struct Properties {
    pub groups: BTreeMap<u32, Group>,
    pub textures: BTreeMap<u32, Texture2d>,
    /// The display properties, each as a white material.
    pub finishes: BTreeMap<u32, Vec<Material>>,
}

pub(super) enum Group {
    /// Base or composite materials, or else plain colours. The colours are linear.
    Colors {
        colors: Vec<Vec4>,
        are_materials: bool,
        finishes: Option<u32>,
    },
    Coordinates {
        texture: u32,
        uvs: Vec<Vec2>,
    },
    /// Multiproperties: each entry has an index into the group of each layer.
    Layers {
        layers: Vec<(u32, Blend)>,
        entries: Vec<Vec<u32>>,
    },
}

/// How a layer is combined with those below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Blend {
    Mix,
    Multiply,
}

pub(super) struct Texture2d {
    pub path: String,
    /// The image, once it is decoded, unless that fails.
    pub image: Option<Handle<Image>>,
    pub sampling: Sampling,
    /// Whether it is transparent beyond its edges, along u and v.
    pub has_border: [bool; 2],
}

/// The linear value of a colour such as `#FF8000` or `#FF8000C0`.
pub(super) fn parse_color(text: &str) -> Option<Vec4> {
    let digits = text.trim().trim_start_matches('#');
    let code = u32::from_str_radix(digits, 16).ok()?;
    let code = match digits.len() {
        6 => code << 8 | 0xFF,
        8 => code,
        _ => return None,
    };
    Some(surface::linear_color(Vec4::from(code.to_be_bytes().map(f32::from)) / 255.0))
}

fn color_of(tag: &Tag, name: &str, loading: &LoadContext) -> Result<Vec4> {
    let text = tag.get(name)?.unwrap_or_default();
    Ok(parse_color(&text).unwrap_or_else(|| {
        loading.warn(format!("{} is not a colour, and grey stands in", quoted(text.as_bytes())));
        surface::plain_material(false).base_color
    }))
}

/// Reads each child of a group.
fn entries<T>(
    xml: &mut Stream,
    group: &Tag,
    loading: &LoadContext,
    mut read: impl FnMut(&mut Stream, &Tag) -> Result<T>,
) -> Result<Vec<T>> {
    let mut all = Vec::new();
    while let Some(entry) = xml.child_of(group)? {
        loading.reserve(1, size_of::<T>(), "property")?;
        all.push(read(xml, &entry)?);
    }
    Ok(all)
}

impl Properties {
    pub fn material_count(&self) -> usize {
        let count = |group: &Group| match group {
            Group::Colors { colors, are_materials: true, .. } => colors.len(),
            _ => 1,
        };
        self.groups.values().map(count).sum()
    }

    /// Adds a resource that is no object, if it is of a kind that shows.
    pub fn read(&mut self, xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<()> {
        loading.reserve(1, 2 * size_of::<Group>(), "resource")?;
        let finishes = tag.index("displaypropertiesid")?;
        let group = match tag.name() {
            b"basematerials" | b"colorgroup" => {
                let are_materials = tag.name() == b"basematerials";
                let name = if are_materials { "displaycolor" } else { "color" };
                let colors = entries(xml, tag, loading, |_, entry| color_of(entry, name, loading))?;
                Group::Colors { colors, are_materials, finishes }
            }
            b"compositematerials" => {
                let colors = self.composites(xml, tag, loading)?;
                Group::Colors { colors, are_materials: true, finishes }
            }
            b"texture2dgroup" => coordinates(xml, tag, loading)?,
            b"multiproperties" => layers(xml, tag, loading)?,
            _ => return self.read_other(xml, tag, loading),
        };
        self.groups.insert(tag.required_index("id")?, group);
        Ok(())
    }

    fn read_other(&mut self, xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<()> {
        match tag.name() {
            b"texture2d" => {
                self.textures.insert(tag.required_index("id")?, Texture2d::read(tag)?);
            }
            name if name.ends_with(b"texturedisplayproperties") => {
                loading.warn("it has maps of metalness or of gloss, which were left out".into());
            }
            name if name.ends_with(b"displayproperties") => {
                self.finishes
                    .insert(tag.required_index("id")?, entries(xml, tag, loading, finish)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Mixes the colours of base materials in each composite's proportions.
    fn composites(&self, xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<Vec<Vec4>> {
        let base = match self.groups.get(&tag.required_index("matid")?) {
            Some(Group::Colors { colors, .. }) => colors.as_slice(),
            _ => &[],
        };
        let parts = tag.indices("matindices")?.into_iter().map(|i| base.get(i as usize).copied());
        let Some(parts) = parts.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) else {
            return Ok(Vec::new());
        };
        let even = parts.iter().sum::<Vec4>() / parts.len() as f32;
        entries(xml, tag, loading, |xml, composite| {
            let shares = xml.numbers(composite, "values")?;
            let shares = shares.iter().take(parts.len()).map(|&share| (share as f32).max(0.0));
            let sum: Vec4 = shares.clone().zip(&parts).map(|(share, color)| share * color).sum();
            Ok(Some(sum / shares.sum::<f32>()).filter(|mix| mix.is_finite()).unwrap_or(even))
        })
    }
}

fn coordinates(xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<Group> {
    let uvs = entries(xml, tag, loading, |xml, entry| {
        let mut uv = [0.0; 2];
        for attribute in entry.attributes() {
            if let (&[axis @ (b'u' | b'v')], value) = attribute? {
                uv[usize::from(axis - b'u')] = xml.number(&value)?;
            }
        }
        Ok(surface::flipped_uv(uv[0], uv[1]))
    })?;
    Ok(Group::Coordinates { texture: tag.required_index("texid")?, uvs })
}

fn layers(xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<Group> {
    let methods = tag.get("blendmethods")?.unwrap_or_default();
    let methods = methods.split_ascii_whitespace();
    let methods = methods.map(|name| if name == "multiply" { Blend::Multiply } else { Blend::Mix });
    let methods = [Blend::Mix].into_iter().chain(methods).chain(std::iter::repeat(Blend::Mix));
    let groups = tag.indices("pids")?;
    if groups.len() > MAX_LAYERS {
        loading.warn(format!("the layers of properties beyond {MAX_LAYERS} were left out"));
    }
    let layers = groups.into_iter().zip(methods).take(MAX_LAYERS).collect();
    let entries = entries(xml, tag, loading, |_, multi| multi.indices("pindices"))?;
    Ok(Group::Layers { layers, entries })
}

/// One entry of a group of display properties.
fn finish(xml: &mut Stream, tag: &Tag) -> Result<Material> {
    let mut number = |name, default: f32| -> Result<f32> {
        let first = xml.numbers(tag, name)?.first().map(|&number| number as f32);
        Ok(first.filter(|number| number.is_finite()).unwrap_or(default))
    };
    let plain = surface::plain_material(true);
    Ok(match tag.name() {
        b"pbmetallic" => Material {
            metallic: number("metallicness", 0.0)?.clamp(0.0, 1.0),
            roughness: number("roughness", 1.0)?.clamp(0.0, 1.0),
            ..plain
        },
        b"pbspecular" => Material {
            specular_glossiness: true,
            specular_color: (tag.get("specularcolor")?.as_deref().and_then(parse_color))
                .map_or(Vec3::splat(0.04), Vec4::truncate),
            glossiness: number("glossiness", 0.0)?.clamp(0.0, 1.0),
            ..plain
        },
        b"translucent" => Material {
            transmission: 1.0,
            ior: number("refractiveindex", 1.0)?.max(1.0),
            roughness: number("roughness", 0.0)?.clamp(0.0, 1.0),
            ..plain
        },
        _ => plain,
    })
}

impl Texture2d {
    fn read(tag: &Tag) -> Result<Self> {
        let styles =
            [tag.get("tilestyleu")?, tag.get("tilestylev")?].map(Option::unwrap_or_default);
        let wrap = styles.each_ref().map(|style| match style.as_str() {
            "mirror" => Wrap::Mirror,
            "clamp" | "none" => Wrap::Clamp,
            _ => Wrap::Repeat,
        });
        let is_blocky = tag.get("filter")?.is_some_and(|filter| filter == "nearest");
        let magnify = if is_blocky { Filter::Nearest } else { Filter::Linear };
        Ok(Self {
            path: tag.get("path")?.unwrap_or_default(),
            image: None,
            sampling: Sampling { wrap, magnify, ..Sampling::default() },
            has_border: styles.map(|style| style == "none"),
        })
    }

    pub fn texture(&self) -> Option<Texture> {
        Some(Texture { sampling: self.sampling, ..Texture::new(self.image.as_ref()?) })
    }
}
