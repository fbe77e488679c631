//! Makes glTF's material out of a look.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4};
use rayon::prelude::*;

use super::network::Map;
use super::textures::{Conversion, Images};
use super::{Look, Role};
use crate::formats::surface::{ScalarMap, TexturePacker};
use crate::formats::usd::files::{Asset, Files};
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::repairs::udim::{self, Tile};
use crate::{AlphaMode, Handle, Material, Node, Slot, Texture};

const ALPHA: usize = 3;

/// A look as one prim wears it. The numbers are the bits of floats.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in super::super) struct Finish {
    pub look: usize,
    /// The set of texture coordinates for each of the look's primvars.
    pub uv_sets: Vec<u32>,
    /// What the look's primvars give: their constant, or 1 where the vertices have them.
    pub color: Option<[u32; 3]>,
    pub opacity: Option<u32>,
    /// Whether the primvar of opacity is ever below 1.
    pub is_translucent: bool,
    pub is_double_sided: bool,
}

pub(in super::super) struct MaterialMaker<'a> {
    loading: &'a LoadContext<'a>,
    looks: &'a [Look],
    images: Images<'a>,
    packer: TexturePacker<'a>,
}

impl<'a> MaterialMaker<'a> {
    pub fn new(files: &'a Files<'a>, looks: &'a [Look]) -> Self {
        Self {
            loading: files.loading,
            looks,
            images: Images::new(files),
            packer: TexturePacker::new(files.loading),
        }
    }

    pub fn image_count(&self) -> usize {
        self.images.count()
    }

    /// A material with UDIM textures lacks them, until its meshes are split by tile.
    pub fn make_all(&self, finishes: &[Finish]) -> Result<Vec<Handle<Material>>> {
        let materials = self.make(finishes.iter().map(|finish| (finish, None)).collect())?;
        Ok(materials.into_iter().map(Handle::new).collect())
    }

    pub fn split_udim_tiles(
        &self,
        nodes: &mut [Node],
        finishes: &[Finish],
        materials: &[Handle<Material>],
    ) -> Result<()> {
        let is_tiled =
            |finish: &Finish| self.maps(finish).any(|map| udim::is_pattern(&map.file.name));
        let all = materials.iter().map(Handle::id).zip(finishes);
        let tiled: BTreeMap<_, _> = all.filter(|(_, finish)| is_tiled(finish)).collect();
        udim::split(nodes, &tiled, |wanted| {
            self.make(wanted.iter().map(|&(&finish, tile)| (finish, Some(tile))).collect())
        })
    }

    fn maps(&self, finish: &Finish) -> impl Iterator<Item = &'a Map> + use<'a> {
        self.looks[finish.look].inputs.values().flat_map(|input| &input.map)
    }

    fn make(&self, wanted: Vec<(&Finish, Option<Tile>)>) -> Result<Vec<Material>> {
        self.loading.reserve(wanted.len(), size_of::<Material>(), "materials")?;
        let files = wanted.iter().flat_map(|&(finish, tile)| {
            self.maps(finish).filter_map(move |map| file_of(map, tile))
        });
        self.images.read(files.collect())?;
        collect_in_order(wanted.into_par_iter().map(|(finish, tile)| {
            Draft {
                maker: self,
                look: &self.looks[finish.look],
                finish,
                tile,
                textures: BTreeMap::new(),
            }
            .finish()
        }))
    }
}

fn file_of(map: &Map, tile: Option<Tile>) -> Option<Asset> {
    if !udim::is_pattern(&map.file.name) {
        return Some(map.file.clone());
    }
    Some(Asset { name: tile?.file_name(&map.file.name), folder: map.file.folder.clone() })
}

/// One material in the making.
struct Draft<'a> {
    maker: &'a MaterialMaker<'a>,
    look: &'a Look,
    finish: &'a Finish,
    tile: Option<Tile>,
    textures: BTreeMap<Slot, Texture>,
}

impl<'a> Draft<'a> {
    fn finish(mut self) -> Result<Material> {
        let mut material =
            Material::dielectric(Vec3::ONE, 0.5).with_double_sided(self.finish.is_double_sided);
        self.base_color(&mut material)?;
        self.reflection(&mut material)?;
        material.emissive = self.color(Role::Emissive, Slot::Emissive)?;
        material.sheen_color = self.color(Role::SheenColor, Slot::SheenColor)?;
        material.sheen_roughness =
            self.channel(Role::SheenRoughness, Slot::SheenRoughness, ALPHA)?;
        material.clearcoat = self.channel(Role::Clearcoat, Slot::Clearcoat, 0)?;
        material.clearcoat_roughness =
            self.channel(Role::ClearcoatRoughness, Slot::ClearcoatRoughness, 1)?;
        material.transmission = self.channel(Role::Transmission, Slot::Transmission, 0)?;
        material.ior = self.constant(Role::Ior, 1.5).x.max(1.0);
        self.channel(Role::Occlusion, Slot::Occlusion, 0)?;
        material.normal_scale = self.normal_map()?;
        Ok(Material { textures: self.textures, ..material })
    }

    fn constant(&self, role: Role, default: f32) -> Vec4 {
        self.sound(self.look.inputs.get(&role).map_or(Vec4::splat(default), |input| input.value))
    }

    fn sound(&self, factor: Vec4) -> Vec4 {
        if !factor.is_finite() {
            self.maker.loading.note_non_finite();
            return Vec4::splat(0.5);
        }
        factor.max(Vec4::ZERO)
    }

    fn map(&self, role: Role) -> Option<(&'a Map, Texture)> {
        let map = self.look.inputs.get(&role)?.map.as_ref()?;
        let image = self.maker.images.get(&file_of(map, self.tile)?)?;
        let place = self.look.uv_primvars.iter().position(|name| *name == map.placement.primvar)?;
        Some((map, map.texture(image, self.finish.uv_sets[place])))
    }

    /// The factor and the sRGB texture of a colour. A scale with no bias needs no new image.
    fn color_map(&self, role: Role) -> Result<(Vec3, Option<Texture>)> {
        let Some((map, texture)) = self.map(role) else {
            return Ok((self.constant(role, 0.0).truncate(), None));
        };
        let [scale, bias] =
            [map.scale, map.bias].map(|v| map.channel.map_or(v.truncate(), |c| Vec3::splat(v[c])));
        let is_factor = bias == Vec3::ZERO;
        let conversion = Conversion {
            channel: map.channel,
            // An image of floats is linear whatever it is called.
            decodes: map.is_srgb.unwrap_or(true) || is_of_floats(&map.file),
            scale: if is_factor { Vec4::ONE } else { scale.extend(1.0) },
            bias: bias.extend(0.0),
            encodes: true,
        };
        let factor = if is_factor { self.sound(scale.extend(1.0)).truncate() } else { Vec3::ONE };
        Ok((factor, Some(self.maker.images.convert(texture, conversion)?)))
    }

    fn color(&mut self, role: Role, slot: Slot) -> Result<Vec3> {
        let (factor, texture) = self.color_map(role)?;
        self.textures.extend(texture.map(|texture| (slot, texture)));
        Ok(factor)
    }

    /// The factor and the map of a number from 0 to 1.
    fn scalar_map(&self, role: Role, default: f32) -> Result<(f32, Option<ScalarMap>)> {
        let Some((map, texture)) = self.map(role) else {
            return Ok((self.constant(role, default).x.min(1.0), None));
        };
        let channel = map.channel.unwrap_or(0);
        let decodes = map.is_srgb == Some(true) && channel != ALPHA;
        let texture =
            self.maker.images.convert(texture, Conversion { decodes, ..Conversion::NONE })?;
        let (scale, bias, plain) = (
            map.scale[channel],
            map.bias[channel],
            ScalarMap::new(texture, Some(b"rgbm"[channel])),
        );
        if bias == 0.0 && (0.0..=1.0).contains(&scale) && role != Role::Occlusion {
            return Ok((scale, Some(plain)));
        }
        Ok((1.0, Some(ScalarMap { scale, bias, ..plain })))
    }

    fn channel(&mut self, role: Role, slot: Slot, channel: usize) -> Result<f32> {
        let (factor, map) = self.scalar_map(role, 0.0)?;
        if let Some(map) = map {
            self.textures.extend(
                self.maker.packer.in_channel(&map, channel)?.map(|texture| (slot, texture)),
            );
        }
        Ok(factor)
    }

    fn base_color(&mut self, material: &mut Material) -> Result<()> {
        let images = &self.maker.images;
        let (color, mut texture) = self.color_map(Role::BaseColor)?;
        let (opacity, mut alpha) = self.scalar_map(Role::Opacity, 1.0)?;
        let is_plain_alpha =
            |map: &ScalarMap| (map.letter, map.scale, map.bias) == (Some(b'm'), 1.0, 0.0);
        // Exporters connect the alpha of images that have none.
        alpha
            .take_if(|alpha| is_plain_alpha(alpha) && !images.is_translucent(&alpha.texture.image));
        let color = self.finish.color.map_or(color, |bits| bits.map(f32::from_bits).into());
        let opacity = self.finish.opacity.map_or(opacity, f32::from_bits);
        material.base_color = self.sound(color.extend(opacity)).min(Vec4::ONE);
        let threshold = self.constant(Role::OpacityThreshold, 0.0).x;
        if opacity < 1.0 || alpha.is_some() || self.finish.is_translucent {
            material.alpha_mode =
                if threshold > 0.0 { AlphaMode::Mask(threshold) } else { AlphaMode::Blend };
            // The colour's own alpha counts only where it is connected.
            let is_own = alpha
                .take_if(|alpha| is_plain_alpha(alpha) && texture.as_ref() == Some(&alpha.texture))
                .is_some();
            if let Some(holed) =
                texture.take_if(|texture| !is_own && images.is_translucent(&texture.image))
            {
                texture =
                    Some(images.convert(holed, Conversion { bias: Vec4::W, ..Conversion::NONE })?);
            }
        }
        if let Some(alpha) = alpha {
            self.textures.extend(
                self.maker
                    .packer
                    .in_channel(&alpha, ALPHA)?
                    .map(|texture| (Slot::Opacity, texture)),
            );
        }
        self.textures.extend(texture.map(|texture| (Slot::BaseColor, texture)));
        Ok(())
    }

    /// Reads the roughness, with the metalness or the specular colour.
    fn reflection(&mut self, material: &mut Material) -> Result<()> {
        let (roughness, roughness_map) = self.scalar_map(Role::Roughness, 0.5)?;
        if !self.look.inputs.contains_key(&Role::SpecularColor) {
            let (metallic, metallic_map) = self.scalar_map(Role::Metallic, 0.0)?;
            (material.metallic, material.roughness) = (metallic, roughness);
            let texture = self
                .maker
                .packer
                .metallic_roughness(metallic_map.as_ref(), roughness_map.as_ref())?;
            self.textures.extend(texture.map(|texture| (Slot::MetallicRoughness, texture)));
            return Ok(());
        }
        let (color, texture) = self.color_map(Role::SpecularColor)?;
        (material.specular_glossiness, material.specular_color) = (true, color);
        material.glossiness = if roughness_map.is_some() { 1.0 } else { 1.0 - roughness };
        let gloss = roughness_map.map(|map| ScalarMap {
            scale: -roughness * map.scale,
            bias: 1.0 - roughness * map.bias,
            ..map
        });
        let [r, g, b] = b"rgb".map(|letter| Some(ScalarMap::new(texture.clone()?, Some(letter))));
        let texture =
            self.maker.packer.pack([&r, &g, &b, &gloss].map(Option::as_ref), [true; 4])?;
        self.textures.extend(texture.map(|texture| (Slot::SpecularGlossiness, texture)));
        Ok(())
    }

    /// Adds the normal map, and returns the scale of its slopes.
    fn normal_map(&mut self) -> Result<f32> {
        let Some((map, texture)) = self.map(Role::Normal) else { return Ok(1.0) };
        let (scale, bias) = (map.scale.truncate(), map.bias.truncate());
        // Many exporters leave out the scale and the bias that unpack the vectors.
        let is_packed = bias == Vec3::ZERO;
        let is_steepened =
            scale.x == scale.y && scale.z == 2.0 && bias == -scale / 2.0 && scale.is_finite();
        let conversion = match is_packed || is_steepened {
            true => Conversion::NONE,
            false => Conversion {
                scale: (scale / 2.0).extend(1.0),
                bias: (bias / 2.0 + 0.5).extend(0.0),
                ..Conversion::NONE
            },
        };
        self.textures.insert(Slot::Normal, self.maker.images.convert(texture, conversion)?);
        Ok(if is_steepened { scale.x / 2.0 } else { 1.0 })
    }
}

fn is_of_floats(file: &Asset) -> bool {
    let extension = file.name.trim_end_matches(']').rsplit('.').next().unwrap_or_default();
    ["exr", "hdr"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}
