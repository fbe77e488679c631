//! Turns an MTL definition into a physically based material.

use std::f32::consts::TAU;

use glam::Vec3;

use super::definition::MtlMaterial;
use super::maps::{Map, MapKind};
use super::textures::Textures;
use crate::formats::surface::channels::{self, Channel};
use crate::formats::surface::{self, phong_roughness};
use crate::loading::{LoadContext, Result};
use crate::{AlphaMode, Handle, Image, Material, Slot};

const MIRROR: f32 = 5.0;
const GLASS: [f32; 2] = [6.0, 7.0];
/// The `illum` values that Blender writes for an opaque metal and for a blended one.
const BLENDER_METAL: [f32; 2] = [3.0, 6.0];

pub(super) fn material(
    definition: &MtlMaterial,
    textures: &Textures,
    loading: &LoadContext,
) -> Result<Material> {
    let material = Material::dielectric(Vec3::ONE, 1.0).with_double_sided(true);
    let mut conversion = Conversion { definition, textures, loading, material };
    conversion.diffuse();
    conversion.specular_lobe()?;
    conversion.layers();
    conversion.normal_map()?;
    let is_metal = conversion.material.metallic > 0.0;
    match definition.number("illum") {
        _ if definition.dialect.is_principled() => conversion.principled_transmission(),
        Some(MIRROR) if definition.number("pm").is_none() => conversion.mirror(),
        Some(model) if GLASS.contains(&model) && !is_metal => conversion.glass(),
        _ => {}
    }
    if conversion.material.transmission == 0.0 {
        conversion.opacity()?;
    } else if definition.maps.contains_key(&MapKind::Opacity) {
        conversion.warn("it is glass, so its map_d was ignored");
    }
    Ok(conversion.material)
}

fn is_grey(color: Vec3) -> bool {
    color.max_element() - color.min_element() < 0.01 && color.max_element() < 0.99
}

struct Conversion<'a> {
    definition: &'a MtlMaterial,
    textures: &'a Textures<'a>,
    loading: &'a LoadContext<'a>,
    material: Material,
}

impl<'a> Conversion<'a> {
    fn warn(&self, warning: &str) {
        self.loading.warn(format!("the material {:?}: {warning}", self.definition.name));
    }

    fn unit_number(&self, key: &str) -> Option<f32> {
        self.definition.number(key).map(|unit_number| unit_number.clamp(0.0, 1.0))
    }

    fn map(&self, role: MapKind) -> Option<(&'a Map, Handle<Image>)> {
        let map = self.definition.maps.get(&role)?;
        Some((map, self.textures.get(map)?))
    }

    /// Uses a map's image unchanged, and returns whether there is one.
    fn attach(&mut self, role: MapKind, slot: Slot) -> bool {
        let Some((map, image)) = self.map(role) else { return false };
        self.material.textures.insert(slot, map.texture(image));
        true
    }

    fn diffuse(&mut self) {
        let is_mapped = self.attach(MapKind::Diffuse, Slot::BaseColor);
        let color = match self.definition.color("kd") {
            // Maya writes black where a texture takes the colour's place.
            Some(Vec3::ZERO) if self.definition.maps.contains_key(&MapKind::Diffuse) => {
                self.warn("its black Kd would hide its map_Kd, and was ignored");
                None
            }
            Some(color) if color.max_element() > 2.0 && color == color.round() => {
                self.warn("its Kd was taken to run from 0 to 255");
                Some(surface::linear_color(color.extend(255.0) / 255.0).truncate())
            }
            Some(color) if is_mapped && is_grey(color) && self.definition.dialect.has_dummy_kd => {
                self.loading.warn(
                    "its exporter writes a grey Kd beside each texture, which was ignored".into(),
                );
                None
            }
            Some(color) if is_mapped && is_grey(color) => {
                self.loading.warn(
                    "a grey Kd darkens its texture, as MTL says (write Kd 1 1 1 for the texture alone)".into(),
                );
                Some(color)
            }
            color => color,
        };
        let color = color.unwrap_or(Vec3::splat(if is_mapped { 1.0 } else { 0.8 }));
        self.material.base_color = color.min(Vec3::ONE).extend(1.0);
    }

    fn specular_lobe(&mut self) -> Result<()> {
        let definition = self.definition;
        let is_mapped = self.attach(MapKind::Specular, Slot::SpecularColor);
        let is_pbr =
            self.unit_number("pr").is_some() || definition.maps.contains_key(&MapKind::Roughness);
        let is_matt = definition.number("illum").is_some_and(|model| model < 2.0);
        // Exporters write a Ks of 0.5 for an ordinary dielectric.
        self.material.specular = match definition.color("ks").map(Vec3::max_element) {
            _ if is_pbr || is_mapped => 1.0,
            _ if is_matt => 0.0,
            strength => strength.map_or(1.0, |strength| (2.0 * strength).min(1.0)),
        };
        let exponent = definition.number("ns");
        let is_principled = definition.dialect.is_principled();
        let classic_roughness =
            exponent.map(|exponent| match definition.dialect.smoothest_exponent {
                Some(smoothest) => 1.0 - (exponent / smoothest).clamp(0.0, 1.0).sqrt(),
                None => phong_roughness(exponent),
            });
        self.material.roughness = self.unit_number("pr").or(classic_roughness).unwrap_or(0.6);
        let is_metal =
            definition.number("illum").is_some_and(|model| BLENDER_METAL.contains(&model));
        let ambient = if is_principled && is_metal { definition.color("ka") } else { None };
        self.material.metallic =
            self.unit_number("pm").or(ambient.map(|ka| ka.x.min(1.0))).unwrap_or(0.0);

        let by_exponent = if is_pbr { None } else { self.map(MapKind::Exponent) };
        let exponent =
            by_exponent.as_ref().map(|_| exponent.filter(|&most| most > 0.0).unwrap_or(1000.0));
        let maps = [self.map(MapKind::Roughness).or(by_exponent), self.map(MapKind::Metallic)];
        let Some(&(first, _)) = maps.iter().flatten().next() else { return Ok(()) };
        let images =
            maps.each_ref().map(|map| map.as_ref().map(|(map, image)| (map.channel, image.get())));
        let pack = || {
            let [rough, metal] = images
                .each_ref()
                .map(|i| i.as_ref().map(|(letter, image)| Channel { image, letter: *letter }));
            let size = [rough, metal]
                .iter()
                .flatten()
                .map(|channel| channel.image.size())
                .max()
                .unwrap_or([1; 2]);
            let curve: [u8; 256] = std::array::from_fn(|code| {
                exponent.map_or(code as u8, |most| {
                    (255.0 * phong_roughness(most * code as f32 / 255.0)) as u8
                })
            });
            Image::from_fn(size, |x, y| {
                let [g, b] = [rough, metal]
                    .map(|channel| channel.map(|channel| channel.under([x, y], size)));
                [255, g.map_or(255, |code| curve[usize::from(code)]), b.unwrap_or(255), 255]
            })
        };
        let inputs: Vec<_> = maps.iter().flatten().map(|&(map, _)| map).collect();
        let kind = format!("{:?} {exponent:?}", maps.each_ref().map(Option::is_some));
        let packed = self.textures.converted(kind, &inputs, pack)?;
        self.material.textures.insert(Slot::MetallicRoughness, first.texture(packed));
        // In the PBR extension a map takes the number's place.
        self.material.roughness = if maps[0].is_some() { 1.0 } else { self.material.roughness };
        self.material.metallic = if maps[1].is_some() { 1.0 } else { self.material.metallic };
        Ok(())
    }

    fn layers(&mut self) {
        let emission = self.definition.color("ke").filter(|&emission| emission != Vec3::ZERO);
        let is_mapped = self.attach(MapKind::Emission, Slot::Emissive);
        self.material.emissive = emission.unwrap_or(Vec3::splat(f32::from(is_mapped)));
        let is_mapped = self.attach(MapKind::Sheen, Slot::SheenColor);
        self.material.sheen_color =
            Vec3::splat(if is_mapped { 1.0 } else { self.unit_number("ps").unwrap_or(0.0) });
        self.material.sheen_roughness = 0.5;
        self.material.clearcoat = self.unit_number("pc").unwrap_or(0.0);
        self.material.clearcoat_roughness = self.unit_number("pcr").unwrap_or(0.0);
        self.material.anisotropy = self.unit_number("aniso").unwrap_or(0.0);
        self.material.anisotropy_rotation = self.unit_number("anisor").unwrap_or(0.0) * TAU;
    }

    fn normal_map(&mut self) -> Result<()> {
        let stated = self.map(MapKind::Normal);
        let Some((map, mut image)) = stated.clone().or(self.map(MapKind::Bump)) else {
            return Ok(());
        };
        if stated.is_none() {
            let pixels = image.get();
            let holds_normals = channels::holds_normals(&pixels);
            let guess = if holds_normals { "normals" } else { "heights" };
            self.loading.warn(format!(
                "by its pixels, the bump map {:?} was taken to hold {guess}",
                map.file
            ));
            if !holds_normals {
                let heights = Channel { image: &pixels, letter: map.channel };
                image =
                    self.textures.converted("normals".into(), &[map], || heights.as_normals())?;
            }
        }
        self.material.textures.insert(Slot::Normal, map.texture(image));
        self.material.normal_scale = map.bump_scale;
        Ok(())
    }

    fn mirror(&mut self) {
        if let Some(tint) = self.definition.color("ks")
            && tint != Vec3::ZERO
            && self.map(MapKind::Diffuse).is_none()
        {
            self.material.base_color = tint.min(Vec3::ONE).extend(1.0);
        }
        self.material.metallic = 1.0;
        self.material.roughness = self.unit_number("pr").unwrap_or(0.0);
    }

    /// Blender writes its transmission as a grey filter.
    fn principled_transmission(&mut self) {
        let transmission = self.definition.color("tf").map_or(0.0, |filter| filter.x.min(1.0));
        if transmission > 0.0 && self.material.metallic == 0.0 {
            self.material.transmission = transmission;
            self.material.ior =
                self.definition.number("ni").filter(|&ior| ior >= 1.0).unwrap_or(1.5);
        }
    }

    /// Only the hue of the filter is used, since exporters disagree on whether 0 or 1 is clear.
    fn glass(&mut self) {
        let filter = ["tf", "kt", "kd"].into_iter().find_map(|key| self.definition.color(key));
        let tint =
            filter.map(|filter| filter / filter.max_element()).filter(|tint| tint.is_finite());
        self.material.base_color = tint.unwrap_or(Vec3::ONE).extend(1.0);
        self.material.ior = self.definition.number("ni").filter(|&ior| ior >= 1.0).unwrap_or(1.5);
        self.material.roughness = self.unit_number("pr").unwrap_or(0.0);
        self.material.transmission = 1.0;
        self.material.specular = 1.0;
        self.material.metallic = 0.0;
    }

    fn opacity(&mut self) -> Result<()> {
        let alpha = match (self.unit_number("d"), self.unit_number("tr")) {
            (Some(alpha), _) => alpha,
            // MeshLab and others write Tr where they mean d.
            (None, Some(1.0)) => {
                self.warn("Tr 1 would make it invisible, and was taken to mean opaque");
                1.0
            }
            (None, transparency) => 1.0 - transparency.unwrap_or(0.0),
        };
        if alpha == 0.0 {
            self.warn("d 0 makes it invisible");
        }
        let diffuse = self.map(MapKind::Diffuse);
        let mask = self.map(MapKind::Opacity);
        let is_cut_out =
            diffuse.as_ref().is_some_and(|(_, image)| channels::has_holes(&image.get()));
        let is_masked = mask.is_some();
        if let Some((map, image)) = mask {
            let pixels = image.get();
            let has_alpha = pixels.pixels().iter().any(|pixel| pixel[3] != pixels.pixels()[0][3]);
            // Blender names the diffuse image again, and means its alpha whatever that holds.
            let is_diffuse = diffuse.as_ref().is_some_and(|(_, diffuse)| *diffuse == image);
            if !is_diffuse || map.channel.is_some() {
                let channel =
                    Channel { image: &pixels, letter: map.channel.or(has_alpha.then_some(b'm')) };
                let image =
                    self.textures.converted("alpha".into(), &[map], || channel.as_alpha())?;
                self.material.textures.insert(Slot::Opacity, map.texture(image));
            }
        } else if is_cut_out {
            self.warn("it has no map_d, so the alpha of its map_Kd was taken for a mask");
        }
        self.material.base_color.w = alpha;
        self.material.alpha_mode = match alpha {
            ..1.0 => AlphaMode::Blend,
            _ if is_masked || is_cut_out => AlphaMode::Mask(0.5),
            _ => AlphaMode::Opaque,
        };
        Ok(())
    }
}
