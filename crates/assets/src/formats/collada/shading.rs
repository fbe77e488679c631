//! Turns an effect into a physically based material.

use std::collections::HashMap;

use glam::{Vec3, Vec4};

use super::asset::Exporter;
use super::document::{Collada, Element};
use super::effects::Effect;
use super::images::{Alpha, Picture};
use crate::formats::surface::{self, ScalarMap, TexturePacker, phong_roughness};
use crate::loading::Result;
use crate::{AlphaMode, Material, Slot, Texture};

/// The weights by which the specification makes one opacity of a colour.
const LUMINANCE: Vec3 = Vec3::new(0.212_671, 0.715_16, 0.072_169);
/// The exponent that a shininess of 1 stands for, where exporters write one from 0 to 1.
const MAX_EXPONENT: f32 = 128.0;

/// A material whose textures still name their sets of coordinates.
pub(super) struct Shading<'a> {
    pub material: Material,
    pub texcoords: Vec<(Slot, &'a str)>,
}

struct Conversion<'s, 'a> {
    effect: &'s Effect<'a>,
    pictures: &'s HashMap<Element<'a>, Picture>,
    packer: &'s TexturePacker<'a>,
    collada: &'s Collada<'a>,
    material: Material,
    texcoords: Vec<(Slot, &'a str)>,
}

pub(super) fn convert<'a>(
    effect: &Effect<'a>,
    pictures: &HashMap<Element<'a>, Picture>,
    packer: &TexturePacker<'a>,
    collada: &Collada<'a>,
) -> Result<Shading<'a>> {
    let material =
        Material::dielectric(Vec3::ONE, 0.6).with_double_sided(effect.double_sided.unwrap_or(true));
    let mut conversion =
        Conversion { effect, pictures, packer, collada, material, texcoords: vec![] };
    let base = conversion.base_color();
    if effect.shader != "constant" {
        conversion.lighting()?;
    }
    conversion.opacity(base)?;
    for property in ["ambient", "shininess", "reflective", "displacement"] {
        let image = |name| effect.maps.get(name).map(|map| map.image);
        if image(property).is_some() && image(property) != image(base) {
            conversion.warn(&format!("its {property} map was left out"));
        }
    }
    Ok(Shading { material: conversion.material, texcoords: conversion.texcoords })
}

impl Conversion<'_, '_> {
    fn warn(&self, warning: &str) {
        self.collada.warn(format!("the material {:?}: {warning}", self.effect.name));
    }

    /// A property's linear colour. SketchUp writes the codes that its screen shows.
    fn color(&self, property: &str) -> Option<Vec3> {
        let color = *self.effect.values.get(property)?;
        let is_srgb = matches!(self.collada.asset.exporter, Exporter::SketchUp { .. });
        Some(if is_srgb { surface::linear_color(color) } else { color }.truncate())
    }

    fn number(&self, property: &str) -> Option<f32> {
        self.effect.values.get(property).map(|value| value.x)
    }

    fn map(&self, property: &str) -> Option<(Texture, Alpha)> {
        let map = self.effect.maps.get(property)?;
        let picture = self.pictures.get(&map.image)?;
        Some((map.texture(picture.image.clone()), picture.alpha))
    }

    fn set_texture(&mut self, slot: Slot, property: &str, texture: Texture) {
        self.material.textures.insert(slot, texture);
        self.texcoords.push((slot, self.effect.maps[property].texcoord));
    }

    /// Uses a property's map unchanged, and returns whether there is one.
    fn attach(&mut self, slot: Slot, property: &str) -> bool {
        let Some((texture, _)) = self.map(property) else { return false };
        self.set_texture(slot, property, texture);
        true
    }

    /// Sets the base colour, and returns the property that it comes from.
    fn base_color(&mut self) -> &'static str {
        let Effect { shader, values, maps, .. } = self.effect;
        self.material.unlit = *shader == "constant";
        let sources =
            if self.material.unlit { ["emission", "diffuse"] } else { ["diffuse", "ambient"] };
        let is_set = |name: &&str| maps.contains_key(name) || values.contains_key(name);
        let property = sources.into_iter().find(is_set).unwrap_or("diffuse");
        if !self.attach(Slot::BaseColor, property) {
            let is_black = self.material.unlit && !maps.contains_key(property);
            let color =
                self.color(property).unwrap_or(Vec3::splat(if is_black { 0.0 } else { 0.8 }));
            self.material.base_color = color.min(Vec3::ONE).extend(1.0);
        }
        property
    }

    fn lighting(&mut self) -> Result<()> {
        self.material.emissive = match self.attach(Slot::Emissive, "emission") {
            true => Vec3::ONE,
            false => self.color("emission").unwrap_or(Vec3::ZERO),
        };
        if let Some((bump, _)) = self.map("bump") {
            self.set_texture(Slot::Normal, "bump", self.packer.normals_of_bump(bump)?);
        }
        if self.effect.shader == "lambert" {
            self.material.specular = 0.0;
            return Ok(());
        }
        if !self.attach(Slot::SpecularColor, "specular")
            && !self.attach(Slot::SpecularColor, "spec_level")
        {
            // Exporters write 0.5 for an ordinary dielectric.
            let strength = self.color("specular").map_or(0.0, Vec3::max_element);
            let level = self.number("spec_level").unwrap_or(1.0);
            self.material.specular = (2.0 * strength * level).min(1.0);
        }
        if let Some(shininess) = self.number("shininess") {
            let exponent = if shininess <= 1.0 { MAX_EXPONENT * shininess } else { shininess };
            self.material.roughness = phong_roughness(exponent);
        }
        Ok(())
    }

    /// Whether `<transparent>` counts by its colour and not its alpha, and whether 0 is opaque there.
    fn opaque_mode(&self) -> (bool, bool) {
        match (self.effect.opaque_mode, self.collada.asset.exporter) {
            (Some(mode), _) => (mode.starts_with("RGB"), mode.ends_with("ZERO")),
            (None, Exporter::SketchUp { version }) if version < [7, 1] => (false, true),
            (None, Exporter::Illusoft) => (false, true),
            (None, Exporter::Fbx) if self.effect.values.contains_key("transparent") => (true, true),
            (None, _) => (false, false),
        }
    }

    /// The opacity that colours and numbers give.
    fn plain_opacity(&self, base: &str) -> f32 {
        let values = &self.effect.values;
        let (color, factor) = (values.get("transparent"), self.number("transparency"));
        if color.is_none() && factor.is_none() {
            // LightWave writes an alpha of 0 on colours that are opaque.
            return values.get(base).map(|color| color.w).filter(|&a| a > 0.0).unwrap_or(1.0);
        }
        let (is_by_color, is_inverted) = self.opaque_mode();
        let color = color.unwrap_or(&Vec4::ONE);
        let amount = if is_by_color { color.truncate().dot(LUMINANCE) } else { color.w };
        let amount = amount * factor.unwrap_or(1.0);
        let opacity = if is_inverted { 1.0 - amount } else { amount };
        if opacity < 1e-3 && !matches!(self.collada.asset.exporter, Exporter::SketchUp { .. }) {
            self.warn("its transparency would make it invisible, and was taken to mean opaque");
            return 1.0;
        }
        opacity
    }

    fn opacity(&mut self, base: &str) -> Result<()> {
        let base_map = self.map(base);
        let mut alpha = base_map.as_ref().map_or(Alpha::Unused, |(_, alpha)| *alpha);
        let mut opacity = 1.0;
        if let Some((texture, own_alpha)) = self.map("transparent") {
            let is_base = base_map.is_some_and(|(base, _)| base.image == texture.image);
            // Where both name one image, its alpha is meant, whatever the mode says.
            if !is_base {
                alpha = if own_alpha == Alpha::Unused { Alpha::Graded } else { own_alpha };
                self.opacity_map(texture, own_alpha)?;
            }
        } else if !self.effect.maps.contains_key("transparent") {
            opacity = self.plain_opacity(base).clamp(0.0, 1.0);
            // An alpha that nothing refers to may hold gloss or heights, unless it has holes.
            alpha = if alpha == Alpha::Graded { Alpha::Unused } else { alpha };
        }
        self.material.alpha_mode = match alpha {
            _ if opacity < 0.999 => AlphaMode::Blend,
            Alpha::Graded => AlphaMode::Blend,
            Alpha::CutOut => AlphaMode::Mask(0.5),
            Alpha::Unused => return Ok(()),
        };
        self.material.base_color.w = opacity;
        Ok(())
    }

    fn opacity_map(&mut self, texture: Texture, alpha: Alpha) -> Result<()> {
        let (is_by_color, is_inverted) = self.opaque_mode();
        let has_alpha = alpha != Alpha::Unused;
        let mut map = ScalarMap::new(texture, has_alpha.then_some(b'm'));
        map.scale = self.number("transparency").filter(|&factor| factor > 0.0).unwrap_or(1.0);
        // Maya names a file's transparency as a colour, and that is the reverse of its alpha.
        if is_inverted && !(is_by_color && has_alpha) {
            (map.scale, map.bias) = (-map.scale, 1.0);
        }
        if let Some(texture) = self.packer.in_channel(&map, 3)? {
            self.set_texture(Slot::Opacity, "transparent", texture);
        }
        Ok(())
    }
}
