//! Reads the colours and maps of a material from the common profile of its effect.

use std::collections::HashMap;

use glam::{DVec4, Vec2, Vec4};

use super::document::{Collada, Element, descendant, flag_of, kind_of, name_of, text_of};
use crate::loading::Result;
use crate::text::xml::ElementExt;
use crate::{Filter, Handle, Image, Sampling, Texture, Wrap};

const SHADERS: [&str; 4] = ["constant", "lambert", "phong", "blinn"];
const PROPERTIES: [&str; 8] = [
    "emission",
    "ambient",
    "diffuse",
    "specular",
    "shininess",
    "reflective",
    "transparent",
    "transparency",
];
/// The properties that exporters put in `<extra>`.
const EXTRAS: [&str; 3] = ["bump", "spec_level", "displacement"];

pub(super) struct Effect<'a> {
    /// The name of the material.
    pub name: &'a str,
    /// One of the [`SHADERS`].
    pub shader: &'a str,
    /// How `<transparent>` is to be read, if the file says.
    pub opaque_mode: Option<&'a str>,
    pub double_sided: Option<bool>,
    /// The properties that are colours or numbers. A number is in `x`.
    pub values: HashMap<&'static str, Vec4>,
    pub maps: HashMap<&'static str, Map<'a>>,
}

pub(super) struct Map<'a> {
    pub image: Element<'a>,
    /// The name that an instance binds a set of texture coordinates to.
    pub texcoord: &'a str,
    sampling: Sampling,
    repeat: Vec2,
    offset: Vec2,
    /// The angle by which the coordinates turn about the image's centre.
    rotation: f32,
}

/// An effect's params, by their sids. A material may replace them.
struct Params<'s, 'a> {
    by_sid: HashMap<&'a str, Element<'a>>,
    collada: &'s Collada<'a>,
}

impl<'a> Effect<'a> {
    /// The effect of a `<material>`, if it has one in the common profile.
    pub fn read(material: Element<'a>, collada: &Collada<'a>) -> Result<Option<Self>> {
        let Some(instance) = material.child("instance_effect") else { return Ok(None) };
        let Some(element) = collada.follow(instance, "url", "effect") else { return Ok(None) };
        collada.charge(element)?;
        let profile = element.children_named("profile_COMMON").flat_map(|one| one.descendants());
        let Some(shader) = profile.into_iter().find(|&one| SHADERS.contains(&kind_of(one))) else {
            return Ok(None);
        };
        let defined = element.descendants().filter(|&one| kind_of(one) == "newparam");
        let defined = defined.filter_map(|param| Some((param.attribute("sid")?, param)));
        let set = instance.children_named("setparam");
        let set = set.filter_map(|param| Some((param.attribute("ref")?, param)));
        let params = Params { by_sid: defined.chain(set).collect(), collada };
        let mut effect = Self {
            name: name_of(material),
            shader: kind_of(shader),
            opaque_mode: shader.child("transparent").and_then(|one| one.attribute("opaque")),
            double_sided: descendant(element, "double_sided").and_then(flag_of),
            values: HashMap::new(),
            maps: HashMap::new(),
        };
        let common = PROPERTIES.map(|name| (name, shader.child(name)));
        let extras = EXTRAS.map(|name| (name, descendant(element, name)));
        for (name, property) in common.into_iter().chain(extras) {
            let Some(property) = property else { continue };
            effect.values.extend(params.value(property)?.map(|value| (name, value)));
            if let Some(texture) = property.child("texture") {
                effect.maps.extend(params.map(texture)?.map(|map| (name, map)));
            }
        }
        Ok(Some(effect))
    }
}

impl<'a> Params<'_, 'a> {
    fn value(&self, property: Element<'a>) -> Result<Option<Vec4>> {
        let param = property.child("param").and_then(|one| self.by_sid.get(one.attribute("ref")?));
        let mut literals = param.unwrap_or(&property).children();
        let is_literal =
            |&one: &Element| ["color", "float", "float3", "float4"].contains(&kind_of(one));
        let Some(literal) = literals.find(is_literal) else { return Ok(None) };
        let numbers = self.collada.numbers(literal)?;
        let value = DVec4::from(std::array::from_fn(|i| *numbers.get(i).unwrap_or(&1.0))).as_vec4();
        Ok((value.is_finite() && !numbers.is_empty()).then_some(value.max(Vec4::ZERO)))
    }

    /// Follows a `<texture>` to its sampler, its surface and its image. Exporters skip either of the
    /// first two.
    fn map(&self, texture: Element<'a>) -> Result<Option<Map<'a>>> {
        let param = |sid: &str, kind| self.by_sid.get(sid)?.child(kind);
        let mut name = texture.attribute("texture").unwrap_or_default();
        let sampler = param(name, "sampler2D");
        if let Some(sampler) = sampler {
            let instance = sampler.child("instance_image").and_then(|one| one.attribute("url"));
            name = instance.or(sampler.child("source").map(text_of)).unwrap_or(name);
        }
        if let Some(init_from) = param(name, "surface").and_then(|one| one.child("init_from")) {
            name = text_of(init_from);
        }
        let Some(image) = self.collada.find("image", name, texture) else {
            self.collada.loading.leave_out_texture(format!("there is no image {name:?}").into())?;
            return Ok(None);
        };
        let placement = |name, default: f32| -> Result<f32> {
            let holder = descendant(texture, name).and_then(|one| one.parent()).unwrap_or(texture);
            Ok(self.collada.number_of(holder, name)?.map_or(default, |number| number as f32))
        };
        Ok(Some(Map {
            image,
            texcoord: texture.attribute("texcoord").unwrap_or_default(),
            sampling: sampler.map(sampling).unwrap_or_default(),
            repeat: Vec2::new(placement("repeatU", 1.0)?, placement("repeatV", 1.0)?),
            offset: Vec2::new(placement("offsetU", 0.0)?, placement("offsetV", 0.0)?),
            rotation: placement("rotateUV", 0.0)?.to_radians(),
        }))
    }
}

fn sampling(sampler: Element) -> Sampling {
    let setting = |name| sampler.child(name).map(text_of);
    let wrap = ["wrap_s", "wrap_t"].map(|name| match setting(name) {
        Some("MIRROR" | "MIRROR_ONCE") => Wrap::Mirror,
        Some("CLAMP" | "BORDER") => Wrap::Clamp,
        _ => Wrap::Repeat,
    });
    let is_blocky = setting("magfilter") == Some("NEAREST");
    let magnify = if is_blocky { Filter::Nearest } else { Filter::Linear };
    Sampling { wrap, magnify, ..Sampling::default() }
}

impl Map<'_> {
    /// The image in Maya's placement, whose v runs up.
    pub fn texture(&self, image: Handle<Image>) -> Texture {
        let centre = Vec2::splat(0.5);
        let offset = Vec2::new(self.offset.x, 1.0 - self.repeat.y - self.offset.y);
        Texture {
            sampling: self.sampling,
            scale: self.repeat,
            rotation: self.rotation,
            offset: centre + Vec2::from_angle(-self.rotation).rotate(offset - centre),
            ..Texture::new(image)
        }
    }
}
