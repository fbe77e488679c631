//! The images of `<texture>` assets, from files or from MuJoCo's built-in patterns.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::{PI, SQRT_2};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use glam::{DVec3, UVec2};
use rayon::prelude::*;

use super::cube_map;
use super::spec::Asset;
use crate::formats::robot::files::{self, Spellings};
use crate::formats::robot::tag::Tag;
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::{Handle, Image, Limit};

/// The attributes that name a file for each face of a cube, and the letters for those in a grid.
pub(super) const FACE_FILES: [&str; 6] =
    ["fileright", "fileleft", "fileup", "filedown", "filefront", "fileback"];
const FACE_LETTERS: [char; 6] = ['R', 'L', 'U', 'D', 'F', 'B'];
const DOWN: usize = 3;

type Files = BTreeMap<Spellings, Handle<Image>>;

/// The images that could be made, by the addresses of their assets. A cube's is an atlas.
pub(super) fn read<'a>(
    loading: &LoadContext,
    used: impl Iterator<Item = Asset<'a>>,
) -> Result<HashMap<usize, Handle<Image>>> {
    let assets: BTreeMap<_, _> = used.map(|asset| (asset.tag.address(), asset)).collect();
    let files = files::read_images(loading, assets.values().flat_map(|&asset| file_names(asset)))?;
    let images =
        assets.into_par_iter().map(|(address, asset)| match image(loading, asset, &files) {
            Ok(image) => Ok(image.map(|image| (address, image))),
            Err(error) => loading.leave_out_texture(error).map(|()| None),
        });
    Ok(collect_in_order(images)?.into_iter().flatten().collect())
}

pub(super) fn is_cube(tag: &Tag) -> bool {
    tag.text("type") != Some("2d")
}

fn file_names(asset: Asset) -> impl Iterator<Item = Spellings> {
    let is_built_in = asset.tag.text("builtin").is_some_and(|name| name != "none");
    let attributes = ["file"].into_iter().chain(FACE_FILES).filter(move |_| !is_built_in);
    attributes.filter_map(move |attribute| asset.file(attribute))
}

/// A texture's image, unless one of its files could not be read.
fn image(loading: &LoadContext, asset: Asset, files: &Files) -> Result<Option<Handle<Image>>> {
    let tag = asset.tag;
    if file_names(asset).next().is_none() {
        return Ok(Some(Pattern::of(tag)?.image(loading)?.into()));
    }
    if file_names(asset).any(|name| !files.contains_key(&name)) {
        return Ok(None);
    }
    let file = |attribute| asset.file(attribute).map(|name| &files[&name]);
    let whole = file("file").map(|image| flipped(loading, tag, image)).transpose()?;
    if !is_cube(tag) {
        return whole.map(Some).ok_or_else(|| tag.broken("it has no file"));
    }
    // Each face is a square of an image, at a column and a row of such squares.
    let [rows, columns] = tag.array("gridsize")?.unwrap_or([1.0; 2]).map(|it| (it as u32).max(1));
    let faces: [_; 6] = std::array::from_fn(|face| match &whole {
        Some(image) if (rows, columns) == (1, 1) => Some((image.get(), UVec2::ZERO)),
        Some(image) => {
            let place = tag.text("gridlayout")?.find(FACE_LETTERS[face])? as u32;
            (place / columns < rows)
                .then(|| (image.get(), UVec2::new(place % columns, place / columns)))
        }
        None => Some((file(FACE_FILES[face])?.get(), UVec2::ZERO)),
    });
    let grid = if whole.is_some() { UVec2::new(columns, rows) } else { UVec2::ONE };
    let widths = faces.iter().flatten().map(|(image, _)| image.size()[0] / grid.x);
    let width = widths.max().unwrap_or(1).max(1);
    let fill = texel(color(tag, "rgb1", 0.8)?);
    let atlas = cube_map::atlas(loading, width, |face, at| {
        let Some((image, cell)) = &faces[face] else { return fill };
        let size = UVec2::from(image.size()).as_u64vec2();
        let in_grid = cell.as_u64vec2() * u64::from(width) + at.as_u64vec2();
        let at = (in_grid * size / (grid.as_u64vec2() * u64::from(width))).as_uvec2();
        image.pixel(at.x, at.y)
    });
    Ok(Some(atlas?.into()))
}

fn flipped(loading: &LoadContext, tag: &Tag, image: &Handle<Image>) -> Result<Handle<Image>> {
    let flips = glam::BVec2::new(tag.is_true("hflip"), tag.is_true("vflip"));
    if !flips.any() {
        return Ok(image.clone());
    }
    let source = image.get();
    loading.reserve_decompressed(source.pixels().len(), 4, "pixels")?;
    let last = UVec2::from(source.size()) - 1;
    let pixel = |x, y| {
        let at = UVec2::select(flips, last - UVec2::new(x, y), UVec2::new(x, y));
        source.pixel(at.x, at.y)
    };
    Ok(Image::from_fn(source.size(), pixel).into())
}

fn color(tag: &Tag, attribute: &str, default: f64) -> Result<DVec3> {
    Ok(tag.vector(attribute)?.unwrap_or(DVec3::splat(default)))
}

fn texel(color: DVec3) -> [u8; 4] {
    (color.extend(1.0) * 255.0).to_array().map(|code| code as u8)
}

struct Pattern<'a> {
    kind: &'a str,
    mark: &'a str,
    is_cube: bool,
    size: UVec2,
    colors: [DVec3; 2],
    mark_color: DVec3,
    /// The share of the texels that random marks cover.
    density: f64,
}

impl<'a> Pattern<'a> {
    fn of(tag: &'a Tag) -> Result<Self> {
        let kind =
            tag.text("builtin").filter(|kind| ["checker", "flat", "gradient"].contains(kind));
        let side = |name| tag.number(name).map(|side| side.unwrap_or(0.0) as u32);
        let size = UVec2::new(side("width")?, side(if is_cube(tag) { "width" } else { "height" })?);
        if size.min_element() == 0 && kind.is_some() {
            return Err(tag.broken("it has no width and height"));
        }
        Ok(Self {
            kind: kind.ok_or_else(|| tag.broken("it has no file, and no built-in pattern"))?,
            mark: tag.text("mark").unwrap_or_default(),
            is_cube: is_cube(tag),
            size,
            colors: [color(tag, "rgb1", 0.8)?, color(tag, "rgb2", 0.5)?],
            mark_color: color(tag, "markrgb", 0.0)?,
            density: tag.number("random")?.unwrap_or(0.01),
        })
    }

    fn image(&self, loading: &LoadContext) -> Result<Image> {
        let faces = if self.is_cube { 6 } else { 1 };
        let pixels = self.size.as_u64vec2().element_product().saturating_mul(faces);
        loading.check(Limit::ImagePixels, pixels, || format!("a texture has {pixels} pixels"))?;
        // A few bytes describe a pattern, so it is charged as an instance is, and not as an image.
        loading.reserve(pixels as usize, 4, "pixels")?;
        if self.is_cube {
            return cube_map::atlas(loading, self.size.x, |face, at| self.texel(face, at));
        }
        Ok(Image::from_fn(self.size.into(), |x, y| self.texel(0, UVec2::new(x, y))))
    }

    fn texel(&self, face: usize, at: UVec2) -> [u8; 4] {
        if self.is_marked(face, at) {
            return texel(self.mark_color);
        }
        let [first, second] = self.colors;
        texel(match self.kind {
            "checker" => {
                let beyond = at.cmpge(self.size / 2);
                let is_swapped = face >= 4;
                self.colors[usize::from(beyond.x ^ beyond.y ^ is_swapped)]
            }
            "gradient" => {
                let point = 2.0 * at.as_vec2() / (self.size - 1).max(UVec2::ONE).as_vec2() - 1.0;
                let along = if self.is_cube {
                    f64::from(cube_map::direction(face, point).y).asin() * 2.0 / PI
                } else {
                    1.0 - 2.0 * f64::from(point.length())
                };
                let eased = (SQRT_2 * along / along.hypot(1.0)).clamp(-1.0, 1.0);
                second.lerp(first, eased.midpoint(1.0))
            }
            _ => self.colors[usize::from(face == DOWN)],
        })
    }

    fn is_marked(&self, face: usize, at: UVec2) -> bool {
        match self.mark {
            "edge" => at.min_element() == 0 || at.cmpeq(self.size - 1).any(),
            "cross" => at.cmpeq(self.size / 2).any() || at.cmpeq((self.size - 1) / 2).any(),
            "random" => {
                let hash =
                    BuildHasherDefault::<DefaultHasher>::default().hash_one((face, at.x, at.y));
                (hash as f64) < self.density * u64::MAX as f64
            }
            _ => false,
        }
    }
}
