//! The colours and textures of a URDF file.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec4, Vec4};

use super::packages::Packages;
use crate::formats::robot::files::{self, Spellings};
use crate::formats::robot::tag::Tag;
use crate::formats::surface;
use crate::loading::{LoadContext, Result};
use crate::{AlphaMode, AssetId, Handle, Image, Material, Slot, Texture};

pub(super) struct Materials<'a> {
    loading: &'a LoadContext<'a>,
    packages: &'a Packages<'a>,
    /// The first definition of each name. One inside a link counts for the others too.
    named: HashMap<&'a str, &'a Tag>,
    images: BTreeMap<Spellings, Handle<Image>>,
    converted: HashMap<([u32; 4], Option<AssetId>), Handle<Material>>,
    by_definition: HashMap<usize, Handle<Material>>,
}

impl<'a> Materials<'a> {
    /// Reads the textures that `visuals` use.
    pub fn read(
        loading: &'a LoadContext<'a>,
        robot: &'a Tag,
        visuals: impl Iterator<Item = &'a Tag>,
        packages: &'a Packages<'a>,
    ) -> Result<Self> {
        let inline = robot.children_named("link").flat_map(Tag::descendants);
        let mut named = HashMap::new();
        for tag in robot.children.iter().chain(inline).filter(|tag| is_definition(tag)) {
            if let Some(name) = tag.text("name") {
                named.entry(name).or_insert(tag);
            }
        }
        let (images, converted, by_definition) = Default::default();
        let mut materials = Self { loading, packages, named, images, converted, by_definition };
        let used = visuals.filter_map(|visual| materials.definition(visual));
        let used: HashMap<_, _> = used.map(|tag| (tag.address(), tag)).collect();
        let names = used.values().filter_map(|tag| texture_name(tag));
        materials.images = files::read_images(loading, names.map(|name| packages.spellings(name)))?;
        Ok(materials)
    }

    fn definition(&self, visual: &'a Tag) -> Option<&'a Tag> {
        let tag = visual.child("material")?;
        if is_definition(tag) { Some(tag) } else { self.named.get(tag.text("name")?).copied() }
    }

    /// The name of the material that a visual asks for, if the file does not define it.
    pub fn lacking(&self, visual: &'a Tag) -> Option<&'a str> {
        visual.child("material")?.text("name").filter(|_| self.definition(visual).is_none())
    }

    pub fn of_visual(&mut self, visual: &'a Tag) -> Result<Option<Handle<Material>>> {
        let Some(tag) = self.definition(visual) else { return Ok(None) };
        if let Some(material) = self.by_definition.get(&tag.address()) {
            return Ok(Some(material.clone()));
        }
        let image =
            texture_name(tag).and_then(|name| self.images.get(&self.packages.spellings(name)));
        let color = tag.child("color").map_or(Ok(None), |color| self.color(color))?;
        let plain = surface::plain_material(image.is_some());
        let base_color = color.unwrap_or(plain.base_color);
        let convert = || {
            let alpha_mode = if base_color.w < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
            let textures = image.map(|image| (Slot::BaseColor, Texture::new(image)));
            let textures = textures.into_iter().collect();
            Material { base_color, alpha_mode, textures, ..plain }.into()
        };
        let key = (base_color.to_array().map(f32::to_bits), image.map(Handle::id));
        let material = self.converted.entry(key).or_insert_with(convert).clone();
        self.by_definition.insert(tag.address(), material.clone());
        Ok(Some(material))
    }

    /// Colours are sRGB, since RViz shows their numbers as they are.
    fn color(&self, tag: &Tag) -> Result<Option<Vec4>> {
        let mut rgba = match tag.numbers("rgba")?[..] {
            [] => return Ok(None),
            [r, g, b] => DVec4::new(r, g, b, 1.0),
            [r, g, b, a] => DVec4::new(r, g, b, a),
            _ => return Err(tag.broken("rgba needs 4 numbers")),
        };
        if rgba.truncate().max_element() > 2.0 {
            self.loading.warn("a colour far above 1 was taken to run from 0 to 255".into());
            rgba =
                (rgba.truncate() / 255.0).extend(rgba.w / if rgba.w > 1.0 { 255.0 } else { 1.0 });
        }
        Ok(Some(surface::linear_color(rgba.as_vec4().clamp(Vec4::ZERO, Vec4::ONE))))
    }

    pub fn count(&self) -> usize {
        self.converted.len()
    }

    pub fn texture_count(&self) -> usize {
        self.images.len()
    }
}

fn is_definition(tag: &Tag) -> bool {
    tag.name() == "material" && (tag.child("color").is_some() || texture_name(tag).is_some())
}

fn texture_name(material: &Tag) -> Option<&str> {
    material.child("texture")?.text("filename")
}
