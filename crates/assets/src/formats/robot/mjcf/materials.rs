//! MuJoCo's materials, as physically based ones. `pyrolith.mujoco` maps them in the same way.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec2, DVec4, Vec3, Vec4};

use super::spec::{Asset, Spec};
use super::surface::Mapping;
use super::textures;
use crate::formats::robot::tag::Tag;
use crate::formats::surface::{self, ScalarMap, TexturePacker};
use crate::loading::{LoadContext, Result};
use crate::{AlphaMode, Handle, Image, Material, Slot, Summary, Texture};

const DEFAULT_RGBA: [f64; 4] = [0.5, 0.5, 0.5, 1.0];
const DEFAULT_SHININESS: f64 = 0.5;
const DEFAULT_SPECULAR: f64 = 0.5;
/// The slots that the roles of layers fill as they are. Where two fill one, the later one wins.
const SLOTS: [(&str, Slot); 7] = [
    ("rgb", Slot::BaseColor),
    ("rgba", Slot::BaseColor),
    ("normal", Slot::Normal),
    ("emissive", Slot::Emissive),
    ("orm", Slot::MetallicRoughness),
    ("orm", Slot::Occlusion),
    ("occlusion", Slot::Occlusion),
];

/// What a geom is drawn in.
#[derive(Clone, Copy)]
pub(super) struct Paint<'a> {
    material: Option<Asset<'a>>,
    srgba: Vec4,
}

impl<'a> Paint<'a> {
    /// As in MuJoCo, a geom's own colour overrides its material's unless it is the default.
    pub fn of(spec: &'a Spec, tag: &Tag) -> Result<Self> {
        let material = spec.asset(tag, "material")?;
        let rgba = match (rgba(tag)?.unwrap_or(DEFAULT_RGBA), material) {
            (DEFAULT_RGBA, Some(material)) => rgba(material.tag)?.unwrap_or([1.0; 4]),
            (own, _) => own,
        };
        Ok(Self { material, srgba: DVec4::from(rgba).as_vec4().clamp(Vec4::ZERO, Vec4::ONE) })
    }

    pub fn is_visible(self) -> bool {
        self.srgba.w > 0.0
    }
}

fn rgba(tag: &Tag) -> Result<Option<[f64; 4]>> {
    match tag.numbers("rgba")?[..] {
        [r, g, b] => Ok(Some([r, g, b, 1.0])),
        _ => tag.array("rgba"),
    }
}

/// A material's textures by their roles.
type Layers<'a> = BTreeMap<&'a str, Asset<'a>>;

fn layers(Asset { spec, tag }: Asset) -> Result<Layers> {
    let mut layers = Layers::from_iter(spec.asset(tag, "texture")?.map(|texture| ("rgb", texture)));
    for layer in tag.children_named("layer") {
        let role = layer.required("role")?;
        layers.extend(spec.asset(layer, "texture")?.map(|texture| (role, texture)));
    }
    Ok(layers)
}

pub(super) struct Materials<'a> {
    packer: TexturePacker<'a>,
    /// The layers that have images, by the address of their material.
    layers: HashMap<usize, Layers<'a>>,
    images: HashMap<usize, Handle<Image>>,
    /// Each material in white.
    uncolored: HashMap<usize, Material>,
    converted: HashMap<(Option<usize>, [u32; 4]), Handle<Material>>,
}

impl<'a> Materials<'a> {
    pub fn read(
        loading: &'a LoadContext<'a>,
        used: impl Iterator<Item = Paint<'a>>,
    ) -> Result<Self> {
        let assets: BTreeMap<_, _> =
            used.filter_map(|paint| paint.material).map(|it| (it.tag.address(), it)).collect();
        let mut all = HashMap::new();
        for (address, material) in assets {
            all.insert(address, layers(material)?);
        }
        let images = textures::read(loading, all.values().flat_map(Layers::values).copied())?;
        for layers in all.values_mut() {
            layers.retain(|_, texture| images.contains_key(&texture.tag.address()));
        }
        let (uncolored, converted) = Default::default();
        Ok(Self { packer: TexturePacker::new(loading), layers: all, images, uncolored, converted })
    }

    /// All of a material's textures share the mapping of its first.
    pub fn mapping(&self, paint: Paint) -> Result<Mapping> {
        let Some(Asset { tag, .. }) = paint.material else { return Ok(Mapping::default()) };
        let layers = &self.layers[&tag.address()];
        let Some(first) = layers.get("rgb").or(layers.values().next()) else {
            return Ok(Mapping::default());
        };
        Ok(Mapping {
            is_cube: textures::is_cube(first.tag),
            is_uniform: tag.is_true("texuniform"),
            repeats: tag.array("texrepeat")?.map(|repeats| DVec2::from(repeats).as_vec2()),
            needs_tangents: layers.contains_key("normal"),
        })
    }

    pub fn of(&mut self, paint: Paint) -> Result<Handle<Material>> {
        let address = paint.material.map(|material| material.tag.address());
        let key = (address, paint.srgba.to_array().map(f32::to_bits));
        if let Some(material) = self.converted.get(&key) {
            return Ok(material.clone());
        }
        let mut material = match paint.material {
            Some(Asset { tag, .. }) => self.uncolored(tag)?,
            None => Material::dielectric(Vec3::ONE, roughness(DEFAULT_SHININESS, DEFAULT_SPECULAR)),
        };
        material.base_color = surface::linear_color(paint.srgba);
        if address.is_none_or(|address| !self.layers[&address].contains_key("emissive")) {
            material.emissive *= material.base_color.truncate();
        }
        if material.base_color.w < 1.0 {
            material.alpha_mode = AlphaMode::Blend;
        }
        Ok(self.converted.entry(key).or_insert(material.into()).clone())
    }

    fn uncolored(&mut self, tag: &Tag) -> Result<Material> {
        if let Some(material) = self.uncolored.get(&tag.address()) {
            return Ok(material.clone());
        }
        let layers = &self.layers[&tag.address()];
        let has = |role| layers.contains_key(role) || layers.contains_key("orm");
        // A negative factor is one that the model does not give.
        let factor = |name| {
            tag.number(name).map(|it| it.filter(|&it| it >= 0.0).map(|it| it.min(1.0) as f32))
        };
        let phong = roughness(
            tag.number("shininess")?.unwrap_or(DEFAULT_SHININESS),
            tag.number("specular")?.unwrap_or(DEFAULT_SPECULAR),
        );
        let mut material = Material {
            roughness: factor("roughness")?.unwrap_or(if has("roughness") { 1.0 } else { phong }),
            metallic: factor("metallic")?.unwrap_or(has("metallic").into()),
            emissive: Vec3::splat(tag.number("emission")?.unwrap_or(0.0).clamp(0.0, 1e6) as f32),
            textures: self.textures(layers)?,
            ..Material::default()
        };
        let base = material.textures.get(&Slot::BaseColor).cloned();
        let has_holes =
            |base: &Texture| base.image.get().pixels().iter().any(|pixel| pixel[3] < 255);
        let reads_alpha = layers.contains_key("rgba")
            || layers.get("rgb").is_some_and(|texture| texture.tag.text("nchannel") == Some("4"));
        if layers.contains_key("opacity") || (reads_alpha && base.as_ref().is_some_and(has_holes)) {
            material.alpha_mode = AlphaMode::Blend;
        }
        match (layers.contains_key("emissive"), material.emissive == Vec3::ZERO) {
            (true, true) => material.emissive = Vec3::ONE,
            (false, false) => material.textures.extend(base.map(|base| (Slot::Emissive, base))),
            _ => {}
        }
        Ok(self.uncolored.entry(tag.address()).or_insert(material).clone())
    }

    fn textures(&self, layers: &Layers) -> Result<BTreeMap<Slot, Texture>> {
        let texture = |role| Some(Texture::new(&self.images[&layers.get(role)?.tag.address()]));
        let [metallic, roughness, opacity] = ["metallic", "roughness", "opacity"]
            .map(|role| texture(role).map(|texture| ScalarMap::new(texture, Some(b'r'))));
        let mut textures = BTreeMap::new();
        let packed = self.packer.metallic_roughness(metallic.as_ref(), roughness.as_ref())?;
        textures.extend(packed.map(|texture| (Slot::MetallicRoughness, texture)));
        if let Some(map) = opacity {
            textures
                .extend(self.packer.in_channel(&map, 3)?.map(|texture| (Slot::Opacity, texture)));
        }
        textures.extend(SLOTS.into_iter().filter_map(|(role, slot)| Some((slot, texture(role)?))));
        Ok(textures)
    }

    pub fn summary(&self, meshes: usize) -> Summary {
        Summary { meshes, materials: self.converted.len(), textures: self.images.len() }
    }
}

/// OpenGL's exponent is 128 times the shininess. A weak highlight becomes a wide one.
fn roughness(shininess: f64, specular: f64) -> f32 {
    let strength = (specular / DEFAULT_SPECULAR).clamp(0.0, 1.0) as f32;
    1.0 - (1.0 - surface::phong_roughness(128.0 * shininess as f32)) * strength
}
