//! Follows connections through a shader network, to a constant, a texture or a primvar.

use std::cell::Cell;

use glam::{Affine2, Vec2, Vec4};

use crate::Wrap;
use crate::formats::usd::files::Asset;
use crate::formats::usd::stage::{Attribute, Data, Prim, REST};

/// How many connections one material may follow. They can form cycles, and can branch and rejoin.
const MAX_STEPS: usize = 1024;
/// The inputs that stand in for a node which is not evaluated, in order of preference.
const MAIN_INPUTS: [&str; 7] = ["in", "in1", "in2", "bg", "fg", "texcoord", "color"];

/// What a shader's input receives.
#[derive(Clone, Debug)]
pub(super) struct Input {
    /// The constant, which also stands in for a texture or a primvar that is missing.
    pub value: Vec4,
    pub map: Option<Map>,
    pub primvar: Option<String>,
}

/// A texture, as `scale * texel + bias`.
#[derive(Clone, Debug)]
pub(super) struct Map {
    pub file: Asset,
    /// The one channel that is read, unless it is the colour.
    pub channel: Option<usize>,
    pub scale: Vec4,
    pub bias: Vec4,
    /// Whether the texels are sRGB, if the file says so. Otherwise colours are, and data are not.
    pub is_srgb: Option<bool>,
    pub wrap: [Wrap; 2],
    pub placement: Placement,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Placement {
    pub primvar: String,
    /// Transforms the coordinates, which run up the image.
    pub transform: Affine2,
}

impl Input {
    pub fn constant(value: Vec4) -> Self {
        Self { value, map: None, primvar: None }
    }

    pub fn scaled(mut self, factor: Vec4) -> Self {
        self.value *= factor;
        if let Some(map) = &mut self.map {
            map.scale *= factor;
            map.bias *= factor;
        }
        self
    }

    fn is_constant(&self) -> bool {
        self.map.is_none() && self.primvar.is_none()
    }

    fn in_channel(mut self, channel: Option<usize>) -> Self {
        if let Some(channel) = channel {
            self.value = Vec4::splat(self.value[channel]);
            self.map.iter_mut().for_each(|map| map.channel = map.channel.or(Some(channel)));
        }
        self
    }
}

/// Where a chain of connections ends.
enum End<'a> {
    /// An attribute with a value, and its prim and name.
    Value(Attribute<'a>, Prim<'a>, String),
    /// A shader, and the name of its output.
    Output(Prim<'a>, String),
}

/// The network of one material.
pub(super) struct Network<'a> {
    material: Prim<'a>,
    steps: Cell<usize>,
}

impl<'a> Network<'a> {
    pub fn of(material: Prim<'a>) -> Self {
        Self { material, steps: Cell::new(0) }
    }

    /// Follows connections through node graphs and interfaces. One that leads to no value leaves the
    /// attribute its own.
    fn follow(&self, prim: Prim<'a>, name: String) -> Option<End<'a>> {
        if prim.type_name() == "Shader"
            && let Some(output) = name.strip_prefix("outputs:")
        {
            return Some(End::Output(prim, output.into()));
        }
        let connected = prim.connection(&name).and_then(|(source, name)| {
            if self.steps.replace(self.steps.get() + 1) >= MAX_STEPS {
                self.material.warn(
                    "has connections that form a cycle or are too many, and some were ignored",
                );
                return None;
            }
            self.follow(source, name)
        });
        connected.or_else(|| Some(End::Value(prim.attribute(&name)?, prim, name)))
    }

    /// The shader that one of the material's outputs leads to.
    pub fn shader(&self, output: &str) -> Option<Prim<'a>> {
        self.source(self.material, output.into())
    }

    pub fn source(&self, prim: Prim<'a>, name: String) -> Option<Prim<'a>> {
        if let End::Output(shader, _) = self.follow(prim, name)? { Some(shader) } else { None }
    }

    /// The value of an input that is not computed by another shader.
    pub fn value<T: Data>(&self, shader: Prim<'a>, name: &str) -> Option<T> {
        if let End::Value(value, ..) = self.follow(shader, format!("inputs:{name}"))? {
            value.at(REST)
        } else {
            None
        }
    }

    /// What an input receives. `fallback` stands in for a texture that cannot be read.
    pub fn input(&self, shader: Prim<'a>, name: &str, fallback: Vec4) -> Option<Input> {
        match self.follow(shader, format!("inputs:{name}"))? {
            End::Value(value, ..) => {
                if value.is_animated() {
                    self.material
                        .warn(format_args!("animates {name}, which stays as it is at the start"));
                }
                value.at(REST).map(Input::constant)
            }
            End::Output(node, output) => self.evaluate(node, &output, fallback),
        }
    }

    /// The texture of an input that names a file.
    pub fn file(&self, shader: Prim<'a>, name: &str) -> Option<Map> {
        let End::Value(value, owner, name) = self.follow(shader, format!("inputs:{name}"))? else {
            return None;
        };
        owner.warn_if_animated(&name);
        Some(Map {
            file: value.asset()?,
            channel: None,
            scale: Vec4::ONE,
            bias: Vec4::ZERO,
            is_srgb: owner
                .property_metadata::<String>(&name, "colorSpace")
                .and_then(|space| is_srgb(&space)),
            wrap: [Wrap::Repeat; 2],
            placement: Placement::default(),
        })
    }

    fn evaluate(&self, node: Prim<'a>, output: &str, fallback: Vec4) -> Option<Input> {
        let id = node.get::<String>("info:id").unwrap_or_default();
        let letter = output.strip_prefix("out").unwrap_or(output);
        let channel =
            ["r", "g", "b", "a", "x", "y", "z", "w"].iter().position(|&known| known == letter);
        let is = |kind: &str| id.trim_start_matches("ND_").starts_with(kind);
        let input = if let Some(map) = self.texture(node) {
            return Some(
                Input { map: Some(map), ..Input::constant(fallback) }
                    .in_channel(channel.map(|c| c % 4)),
            );
        } else if is("UsdUVTexture") {
            Input::constant(self.value(node, "fallback")?)
        } else if let Some(primvar) = self.primvar(node) {
            let value =
                self.value(node, "fallback").or(self.value(node, "default")).unwrap_or(fallback);
            Input { primvar: Some(primvar), ..Input::constant(value) }
        } else if is("constant") {
            self.input(node, "value", fallback)?
        } else if is("multiply") {
            let [a, b] = ["in1", "in2"]
                .map(|name| self.input(node, name, fallback).unwrap_or(Input::constant(Vec4::ONE)));
            if b.is_constant() {
                a.scaled(b.value)
            } else {
                b.scaled(if a.is_constant() { a.value } else { Vec4::ONE })
            }
        } else if is("extract") {
            self.input(node, "in", fallback)?
                .in_channel(Some(self.value::<u32>(node, "index").unwrap_or(0).min(3) as usize))
        } else {
            if !["convert", "dot", "normalmap", "separate"].into_iter().any(is) {
                self.material.warn(format_args!("has the node {id:?}, which is not evaluated"));
            }
            let mut inputs = MAIN_INPUTS.iter().filter_map(|name| self.input(node, name, fallback));
            inputs.clone().find(|input| !input.is_constant()).or_else(|| inputs.next())?
        };
        Some(input.in_channel(channel.map(|channel| channel % 4)))
    }

    /// Reads `UsdUVTexture` and MaterialX's image nodes, whose inputs do not collide.
    fn texture(&self, node: Prim<'a>) -> Option<Map> {
        let map = self.file(node, "file")?;
        let word =
            |names: [&str; 2]| names.iter().find_map(|name| self.value::<String>(node, name));
        let wrap =
            [["wrapS", "uaddressmode"], ["wrapT", "vaddressmode"]].map(|names| {
                match word(names).as_deref() {
                    Some("clamp" | "black" | "constant") => Wrap::Clamp,
                    Some("mirror") => Wrap::Mirror,
                    _ => Wrap::Repeat,
                }
            });
        let mut placement = self.placement(node, &["st", "texcoord"]);
        let tiling = Affine2::from_scale(self.value(node, "uvtiling").unwrap_or(Vec2::ONE));
        let offset = Affine2::from_translation(-self.value(node, "uvoffset").unwrap_or(Vec2::ZERO));
        placement.transform = offset * tiling * placement.transform;
        let is_gltf = node.get::<String>("info:id").is_some_and(|id| id.starts_with("ND_gltf"));
        Some(Map {
            scale: self.value(node, if is_gltf { "factor" } else { "scale" }).unwrap_or(Vec4::ONE),
            bias: self.value(node, "bias").unwrap_or(Vec4::ZERO),
            is_srgb: self
                .value::<String>(node, "sourceColorSpace")
                .and_then(|space| is_srgb(&space))
                .or(map.is_srgb),
            wrap,
            placement,
            ..map
        })
    }

    /// The name of the primvar that a node reads, if it is a reader.
    fn primvar(&self, node: Prim<'a>) -> Option<String> {
        let is_color =
            node.get::<String>("info:id").is_some_and(|id| id.starts_with("ND_geomcolor"));
        let name = self.value::<String>(node, "varname").or_else(|| self.value(node, "geomprop"));
        name.or(is_color.then(|| "displayColor".into()))
            .map(|name| name.trim_start_matches("primvars:").into())
    }

    /// The coordinates that the first of some inputs receives.
    fn placement(&self, shader: Prim<'a>, names: &[&str]) -> Placement {
        let Some(node) =
            names.iter().find_map(|name| self.source(shader, format!("inputs:{name}")))
        else {
            return Placement::default();
        };
        if let Some(primvar) = self.primvar(node) {
            return Placement { primvar, ..Placement::default() };
        }
        let id = node.get::<String>("info:id").unwrap_or_default();
        let vector = |name, fallback| self.value(node, name).unwrap_or(Vec2::splat(fallback));
        let angle = |name| self.value::<f32>(node, name).unwrap_or(0.0).to_radians();
        let own = if id.contains("UsdTransform2d") {
            Affine2::from_scale_angle_translation(
                vector("scale", 1.0),
                angle("rotation"),
                vector("translation", 0.0),
            )
        } else if id.starts_with("ND_place2d") {
            let pivot = vector("pivot", 0.0);
            Affine2::from_scale_angle_translation(
                vector("scale", 1.0).recip(),
                -angle("rotate"),
                pivot - vector("offset", 0.0),
            ) * Affine2::from_translation(-pivot)
        } else if id.starts_with("ND_multiply") {
            Affine2::from_scale(vector("in2", 1.0))
        } else {
            Affine2::IDENTITY
        };
        let inner = self.placement(node, &MAIN_INPUTS);
        Placement { transform: own * inner.transform, ..inner }
    }
}

fn is_srgb(color_space: &str) -> Option<bool> {
    match color_space.to_ascii_lowercase() {
        name if name.starts_with("srgb") => Some(true),
        name if name.starts_with("lin") || name == "raw" || name == "data" => Some(false),
        _ => None,
    }
}
