//! Finds and decodes the images of textures, and lays them on surfaces.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec4};
use rayon::prelude::*;
use ufbx::{BlendMode, WrapMode};

use super::FbxFile;
use crate::loading::{Result, collect_in_order};
use crate::repairs::udim::{self, Tile};
use crate::{Handle, Image, Texture, Wrap};

/// A texture's index in the file, with the tile that it is wanted for.
pub(super) type TextureKey = (usize, Option<Tile>);

/// Where an image's bytes are.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    /// Inside the model, at this address of its parsed scene.
    Embedded(usize),
    File(PathBuf),
}

/// Decoded textures. Until a mesh is known, `uv_set` is an index into the names of all sets.
pub(super) struct Textures(BTreeMap<TextureKey, Texture>);

pub(super) fn note_references(file: FbxFile) {
    for texture in &file.scene.textures {
        let names = spellings(file, texture, None);
        if !names.is_empty() {
            let names = Vec::from_iter(names.iter().map(String::as_str));
            file.loading.note_reference(file.loading.folder(), &names);
        }
    }
}

/// The names that the file gives an image, and the one that it has once the SDK has unpacked it.
fn spellings(file: FbxFile, texture: &ufbx::Texture, tile: Option<Tile>) -> Vec<String> {
    let given = [&texture.relative_filename, &texture.absolute_filename];
    let mut names = Vec::from_iter(given.map(|name| name.to_string()));
    names.retain(|name| !name.is_empty());
    if let Some(last_part) = names.first().and_then(|name| name.rsplit(['/', '\\']).next()) {
        let model = file.loading.path.file_stem().unwrap_or_default().to_string_lossy();
        names.push(format!("{model}.fbm/{last_part}"));
    }
    names.into_iter().map(|name| tile.map_or(name.clone(), |tile| tile.file_name(&name))).collect()
}

fn is_pattern(texture: &ufbx::Texture) -> bool {
    let names = [&texture.relative_filename, &texture.absolute_filename];
    texture.content.is_empty() && names.iter().any(|name| udim::is_pattern(name))
}

/// Whether a texture has an image for each UDIM tile.
pub(super) fn is_tiled(texture: &ufbx::Texture) -> bool {
    layers(texture).iter().any(|layer| is_pattern(layer.texture))
}

struct Layer<'a> {
    texture: &'a ufbx::Texture,
    mode: BlendMode,
    opacity: f32,
}

/// The images of a texture, from the bottom up. Of a graph of nodes, the first image stands for all.
fn layers<'a>(texture: &'a ufbx::Texture) -> Vec<Layer<'a>> {
    let layer = |texture: &'a ufbx::Texture, mode, opacity: f64| {
        Some(Layer { texture: texture.file_textures.first()?, mode, opacity: opacity as f32 })
    };
    if texture.layers.is_empty() {
        return Vec::from_iter(layer(texture, BlendMode::Over, 1.0));
    }
    texture.layers.iter().filter_map(|it| layer(&it.texture, it.blend_mode, it.alpha)).collect()
}

impl Textures {
    /// `uv_names` is sorted, and has the name of each texture's set.
    pub fn read(file: FbxFile, wanted: &BTreeSet<TextureKey>, uv_names: &[String]) -> Result<Self> {
        let key_of = |layer: &Layer, tile| (layer.texture.element.typed_id as usize, tile);
        let mut files = BTreeSet::new();
        for &(index, tile) in wanted {
            let layers = layers(&file.scene.textures[index]);
            file.loading.reserve(layers.len(), size_of::<Texture>(), "textures")?;
            files.extend(layers.iter().map(|layer| key_of(layer, tile)));
        }
        let images = decode(file, files)?;
        let mut textures = BTreeMap::new();
        for &(index, tile) in wanted {
            let source = &file.scene.textures[index];
            warn_of_graph(file, source);
            let placed = layers(source).into_iter().filter_map(|layer| {
                let image = images.get(&key_of(&layer, tile))?.clone();
                Some((place(file, layer.texture, image, uv_names), layer))
            });
            if let Some(texture) = flatten(file, source, placed.collect())? {
                textures.insert((index, tile), texture);
            }
        }
        Ok(Self(textures))
    }

    pub fn get(&self, key: TextureKey) -> Option<&Texture> {
        self.0.get(&key)
    }
}

fn warn_of_graph(file: FbxFile, texture: &ufbx::Texture) {
    let name = &texture.element.name;
    if texture.file_textures.is_empty() {
        file.loading.warn(format!("the texture {name:?} has no image, and was left out"));
        file.loading.note_missing_texture();
    } else if texture.file_textures.len() > texture.layers.len().max(1) {
        file.loading.warn(format!("the texture {name:?} is a graph, of which one image was taken"));
    }
}

/// Decodes the images of file textures in parallel, each once. One that fails is a warning.
fn decode(
    file: FbxFile,
    keys: BTreeSet<TextureKey>,
) -> Result<BTreeMap<TextureKey, Handle<Image>>> {
    let FbxFile { scene, loading, .. } = file;
    let mut images = BTreeMap::new();
    let mut users = BTreeMap::<Location, Vec<TextureKey>>::new();
    for key @ (index, tile) in keys {
        let texture = &scene.textures[index];
        let names = spellings(file, texture, tile);
        let names = Vec::from_iter(names.iter().map(String::as_str));
        if !texture.content.is_empty() {
            users.entry(Location::Embedded(texture.content.as_ptr().addr())).or_default().push(key);
        } else if tile.is_none() && is_pattern(texture) {
            images.insert(key, udim::placeholder());
        } else if !names.is_empty() {
            match loading.find(loading.folder(), &names) {
                Ok(path) => users.entry(Location::File(path)).or_default().push(key),
                Err(error) => loading.leave_out_texture(error)?,
            }
        }
    }
    loading.add_work(users.len() as u64);
    let decoded = collect_in_order(users.into_par_iter().map(|(location, keys)| {
        let image = match location {
            Location::File(path) => loading.read_image(&path),
            Location::Embedded(_) => {
                let texture = &scene.textures[keys[0].0];
                let name = Path::new(&*texture.filename);
                let image = Image::decode(&texture.content, Some(name), loading);
                image.map(Handle::new).map_err(|error| error.at(format!("cannot decode {name:?}")))
            }
        };
        loading.advance(1);
        match image {
            Ok(image) => Ok(keys.into_iter().map(|key| (key, image.clone())).collect()),
            Err(error) => loading.leave_out_texture(error).map(|()| Vec::new()),
        }
    }))?;
    images.extend(decoded.into_iter().flatten());
    Ok(images)
}

fn place(
    file: FbxFile,
    source: &ufbx::Texture,
    image: Handle<Image>,
    uv_names: &[String],
) -> Texture {
    let mut texture = Texture::new(image);
    texture.uv_set = uv_names.partition_point(|name| **name < *source.uv_set) as u32;
    texture.sampling.wrap = [source.wrap_u, source.wrap_v].map(|mode| match mode {
        WrapMode::Repeat => Wrap::Repeat,
        WrapMode::Clamp => Wrap::Clamp,
    });
    if source.has_uv_transform {
        // Exporters write how often the image repeats as its scaling, so this applies to the UVs.
        let m = &source.texture_to_uv;
        let numbers = [m.m00, m.m10, m.m01, m.m11, m.m03, m.m13].map(|number| number as f32);
        if !transform(&mut texture, Affine2::from_cols_array(&numbers)) {
            let name = &source.element.name;
            file.loading.warn(format!("the transform of the texture {name:?} was left out"));
        }
    }
    texture
}

/// Sets the transform of coordinates that run up the image. Returns whether it is a sound one.
pub(super) fn transform(texture: &mut Texture, upwards: Affine2) -> bool {
    let is_sound = upwards.is_finite() && upwards.matrix2.determinant().is_normal();
    if is_sound {
        let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
        let (scale, angle, offset) = (flip * upwards * flip).to_scale_angle_translation();
        (texture.scale, texture.rotation, texture.offset) = (scale, -angle, offset);
    }
    is_sound
}

/// Paints layers into one image. Those that lie otherwise than the lowest are a warning.
fn flatten(
    file: FbxFile,
    source: &ufbx::Texture,
    mut layers: Vec<(Texture, Layer)>,
) -> Result<Option<Texture>> {
    let Some(lowest) = layers.first().map(|(texture, _)| texture.clone()) else { return Ok(None) };
    let count = layers.len();
    let placement = |texture: &Texture| (texture.uv_set, texture.transform());
    layers.retain(|(texture, _)| placement(texture) == placement(&lowest));
    let upper = layers.iter().skip(1).filter_map(|(texture, layer)| {
        Some((texture.image.get(), blend_function(layer.mode)?, layer.opacity))
    });
    let upper: Vec<_> = upper.collect();
    if 1 + upper.len() < count {
        let name = &source.element.name;
        file.loading.warn(format!("some layers of the texture {name:?} were left out"));
    }
    if upper.is_empty() {
        return Ok(Some(lowest));
    }
    let base = lowest.image.get();
    let size = upper.iter().map(|(image, ..)| image.size()).fold(base.size(), Ord::max);
    file.loading.reserve_decompressed(size[0] as usize * size[1] as usize, 4 * count, "pixels")?;
    let image = Image::from_fn(size, |x, y| {
        let texel = |image: &Image| {
            let scaled =
                |at: u32, i: usize| u64::from(at) * u64::from(image.size()[i]) / u64::from(size[i]);
            Vec4::from(image.pixel(scaled(x, 0) as u32, scaled(y, 1) as u32).map(f32::from)) / 255.0
        };
        let painted = upper.iter().fold(texel(&base), |below, (image, blend, opacity)| {
            let above = texel(image);
            below.lerp(blend(below, above.with_w(1.0)), above.w * opacity)
        });
        (255.0 * painted + 0.5).to_array().map(|code| code as u8)
    });
    Ok(Some(Texture { image: image.into(), ..lowest }))
}

fn blend_function(mode: BlendMode) -> Option<fn(Vec4, Vec4) -> Vec4> {
    Some(match mode {
        BlendMode::Translucent | BlendMode::Over | BlendMode::Replace => |_, above| above,
        BlendMode::Additive | BlendMode::LinearDodge => |below, above| below + above,
        BlendMode::Multiply => |below, above| below * above,
        BlendMode::Screen => |below, above| below + above - below * above,
        BlendMode::Darken => Vec4::min,
        BlendMode::Lighten => Vec4::max,
        _ => return None,
    })
}
