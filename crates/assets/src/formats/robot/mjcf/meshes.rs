//! The surfaces of `<mesh>` and `<hfield>` assets.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec2, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::spec::Asset;
use super::surface::{Corner, Surface, Triangle, face_normal};
use super::{convex_hull, shapes};
use crate::formats;
use crate::formats::robot::files::{self, Spellings};
use crate::formats::robot::tag::Tag;
use crate::joint::unit_quaternion;
use crate::loading::{LoadContext, Result, collect_in_order};

/// In MuJoCo, a face that is further from a vertex's normal than this makes a crease there.
const CREASE_COSINE: f32 = 0.8;

/// The surfaces that could be made, by the addresses of their assets.
pub(super) struct Meshes(HashMap<usize, Surface>);

impl Meshes {
    pub fn read<'a>(loading: &LoadContext, used: impl Iterator<Item = Asset<'a>>) -> Result<Self> {
        let assets: BTreeMap<_, _> = used.map(|asset| (asset.tag.address(), asset)).collect();
        let meshes = assets.values().filter(|asset| asset.tag.name() == "mesh");
        let names = meshes.filter_map(|asset| asset.file("file"));
        let bare = loading.without_materials();
        let by_name =
            files::read_meshes(loading, names, |path| read_file(&bare, path).map(Arc::new))?;
        let surfaces = assets.into_par_iter().map(|(address, asset)| {
            match surface(loading, asset, &by_name) {
                Ok(surface) => Ok(surface.map(|surface| (address, surface))),
                Err(error) => files::leave_out_mesh(loading, error).map(|()| None),
            }
        });
        Ok(Self(collect_in_order(surfaces)?.into_iter().flatten().collect()))
    }

    pub fn get(&self, asset: Asset) -> Option<&Surface> {
        self.0.get(&asset.tag.address())
    }
}

/// An asset's surface, unless its file could not be read.
fn surface(
    loading: &LoadContext,
    asset: Asset,
    by_name: &BTreeMap<Spellings, Arc<Surface>>,
) -> Result<Option<Surface>> {
    let tag = asset.tag;
    if tag.name() == "hfield" {
        return height_field(loading, asset).map(Some);
    }
    let raw = match asset.file("file").map(|name| by_name.get(&name)) {
        Some(Some(raw)) => Arc::clone(raw),
        Some(None) => return Ok(None),
        None => inline(tag)?.into(),
    };
    reserve(loading, raw.triangles.len())?;
    let scale = tag.vector("scale")?.unwrap_or(DVec3::ONE).as_vec3();
    let turn = tag.array("refquat")?.and_then(unit_quaternion).unwrap_or_default().inverse();
    let place = Affine3A::from_scale(scale)
        * Affine3A::from_quat(turn.as_quat())
        * Affine3A::from_translation(-tag.vector("refpos")?.unwrap_or_default().as_vec3());
    let mut triangles: Vec<_> = transformed(raw.triangles.iter().copied(), place).collect();
    if !triangles.as_flattened().iter().all(|corner| corner.position.is_finite()) {
        return Err(tag.broken("its vertices are too large"));
    }
    set_normals(&mut triangles, tag.is_true("smoothnormal"));
    Ok(Some(Surface::new(triangles, raw.has_uvs)))
}

fn reserve(loading: &LoadContext, triangles: usize) -> Result<()> {
    loading.reserve(triangles, size_of::<Triangle>(), "triangles")
}

fn transformed(
    triangles: impl Iterator<Item = Triangle>,
    place: Affine3A,
) -> impl Iterator<Item = Triangle> {
    let for_normals = place.matrix3.inverse().transpose();
    let is_mirrored = place.matrix3.determinant() < 0.0;
    triangles.map(move |[a, b, c]| {
        (if is_mirrored { [a, c, b] } else { [a, b, c] }).map(
            |Corner { position, normal, uv, .. }| {
                Corner::new(
                    place.transform_point3(position),
                    (for_normals * normal).normalize_or_zero(),
                    uv,
                )
            },
        )
    })
}

/// Gives each corner that has no normal the mean of the faces around it, weighted by area. Unless the
/// mesh `is_smooth`, faces across a crease do not count. A corner at a crease has its face's normal.
fn set_normals(triangles: &mut [Triangle], is_smooth: bool) {
    let mut indices = FxHashMap::default();
    let mut index_of = |corner: Corner| {
        let next = indices.len();
        *indices.entry((corner.position + 0.0).to_array().map(f32::to_bits)).or_insert(next)
    };
    let faces: Vec<_> =
        triangles.iter().map(|it| (face_normal(it), it.map(&mut index_of))).collect();
    let is_crease =
        |a: Vec3, b: Vec3| a.normalize_or_zero().dot(b.normalize_or_zero()) < CREASE_COSINE;
    let sums = |counts: &dyn Fn(Vec3, usize) -> bool| {
        let mut sums = vec![Vec3::ZERO; indices.len()];
        for &(normal, vertices) in &faces {
            vertices.into_iter().filter(|&it| counts(normal, it)).for_each(|it| sums[it] += normal);
        }
        sums
    };
    let all = sums(&|_, _| true);
    let means = sums(&|normal, vertex| is_smooth || !is_crease(normal, all[vertex]));
    for (triangle, &(flat, vertices)) in triangles.iter_mut().zip(&faces) {
        for (corner, vertex) in triangle.iter_mut().zip(vertices) {
            let normal = if corner.normal == Vec3::ZERO { means[vertex] } else { corner.normal };
            corner.normal =
                (if is_crease(normal, flat) { flat } else { normal }).normalize_or_zero();
        }
    }
}

fn read_file(loading: &LoadContext, path: &Path) -> Result<Surface> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("msh")) {
        return msh(loading, &loading.read(path)?)
            .map_err(|error| error.at(format_args!("{path:?}")));
    }
    let (mut triangles, mut points, mut has_uvs) = (Vec::new(), Vec::new(), false);
    for (place, mesh) in files::placed_meshes(&formats::read_part(loading, path)?) {
        for geometry in mesh.primitives().iter().map(|primitive| primitive.geometry.get()) {
            reserve(loading, geometry.triangle_count())?;
            let vertices = geometry.vertices();
            let uvs = vertices.uv_sets.first().map_or(&[][..], Vec::as_slice);
            let corner = |index| corner(index, &vertices.positions, &vertices.normals, uvs);
            triangles.extend(transformed(
                geometry.triangles().map(|it| it.map(corner)),
                place.as_affine3a(),
            ));
            has_uvs |= !uvs.is_empty();
            if triangles.is_empty() && points.len() <= 3 * convex_hull::MAX_POINTS {
                let placed =
                    vertices.positions.iter().map(|it| place.as_affine3a().transform_point3(*it));
                points.extend(placed.flat_map(|point| point.to_array()));
            }
        }
    }
    if triangles.is_empty() {
        let hull = indexed([points, Vec::new(), Vec::new()], Vec::new());
        return hull.map_err(|error| error.at(format_args!("{path:?}")));
    }
    Ok(Surface::new(triangles, has_uvs))
}

fn corner(index: usize, positions: &[Vec3], normals: &[Vec3], uvs: &[Vec2]) -> Corner {
    let (normal, uv) = (normals.get(index).copied(), uvs.get(index).copied());
    Corner::new(positions[index], normal.unwrap_or_default(), uv.unwrap_or_default())
}

/// A surface from the coordinates of positions, normals and texture coordinates that share indices.
fn indexed(
    [positions, normals, uvs]: [Vec<f32>; 3],
    mut faces: Vec<[usize; 3]>,
) -> Result<Surface> {
    let vectors =
        |numbers: &[f32]| Vec::from_iter(numbers.as_chunks().0.iter().copied().map(Vec3::from));
    let (positions, normals) = (vectors(&positions), vectors(&normals));
    let uvs: Vec<_> = uvs.as_chunks().0.iter().copied().map(Vec2::from).collect();
    if faces.is_empty() {
        if positions.len() > convex_hull::MAX_POINTS {
            return Err(
                format!("it has no faces, and over {} vertices", convex_hull::MAX_POINTS).into()
            );
        }
        let points: Vec<_> = positions.iter().map(|point| point.as_dvec3()).collect();
        faces =
            convex_hull::of(&points).ok_or("it has no faces, and its vertices enclose nothing")?;
    }
    if faces.as_flattened().iter().any(|&index| index >= positions.len()) {
        return Err("a face names a vertex that is not there".into());
    }
    let triangles =
        faces.iter().map(|face| face.map(|index| corner(index, &positions, &normals, &uvs)));
    Ok(Surface::new(triangles.collect(), !uvs.is_empty()))
}

fn inline(tag: &Tag) -> Result<Surface> {
    if tag.text("builtin").is_some() || tag.child("plugin").is_some() {
        return Err(tag.broken("built-in meshes and those of plugins are not made"));
    }
    let floats = |name| tag.numbers(name).map(|all| all.into_iter().map(|it| it as f32).collect());
    let index = |number: f64| if number < 0.0 { usize::MAX } else { number as usize };
    let faces = tag.numbers("face")?.as_chunks().0.iter().map(|face| face.map(index)).collect();
    let attributes = [floats("vertex")?, floats("normal")?, floats("texcoord")?];
    indexed(attributes, faces).map_err(|error| tag.broken(error))
}

/// MuJoCo's own binary format: four counts, and then positions, normals, texture coordinates and faces.
fn msh(loading: &LoadContext, bytes: &[u8]) -> Result<Surface> {
    let integer = |word: [u8; 4]| u32::from_le_bytes(word) as usize;
    let (counts, mut words) =
        bytes.as_chunks().0.split_first_chunk::<4>().ok_or("it is cut short")?;
    let mut take = |list: usize, width: usize| {
        words.split_off(..integer(counts[list]).saturating_mul(width)).ok_or("it is cut short")
    };
    let attributes = [take(0, 3)?, take(1, 3)?, take(2, 2)?].map(floats);
    let faces: Vec<_> = take(3, 3)?.as_chunks().0.iter().map(|face| face.map(integer)).collect();
    reserve(loading, faces.len())?;
    indexed(attributes, faces)
}

fn floats(words: &[[u8; 4]]) -> Vec<f32> {
    words.iter().map(|&word| f32::from_le_bytes(word)).collect()
}

fn height_field(loading: &LoadContext, asset: Asset) -> Result<Surface> {
    let tag = asset.tag;
    let size = tag.array("size")?.ok_or_else(|| tag.broken("it has no size"))?.map(|it| it as f32);
    let (mut heights, columns) = match asset.file("file") {
        Some(name) => heights_of_file(loading, &files::find(loading, &name)?)?,
        None if tag.text("elevation").is_none() => (vec![0.0; 4], 2),
        None => {
            let columns = tag.number("ncol")?.unwrap_or(0.0) as usize;
            let heights: Vec<_> =
                tag.numbers("elevation")?.into_iter().map(|it| it as f32).collect();
            (upside_down(&heights, columns), columns)
        }
    };
    let is_grid =
        columns >= 2 && heights.len() / columns >= 2 && heights.len().is_multiple_of(columns);
    if !is_grid || !heights.iter().chain(&size).all(|number| number.is_finite()) {
        return Err(tag.broken("its heights are not a grid of finite numbers"));
    }
    reserve(loading, 2 * heights.len())?;
    let least = heights.iter().copied().fold(f32::MAX, f32::min);
    let span = heights.iter().copied().fold(least, f32::max) - least;
    heights.iter_mut().for_each(|height| *height = (*height - least) / span.max(f32::MIN_POSITIVE));
    Ok(shapes::height_field(&heights, columns, size))
}

/// The heights in a PNG image, or after the two counts of MuJoCo's binary format, with a row's length.
fn heights_of_file(loading: &LoadContext, path: &Path) -> Result<(Vec<f32>, usize)> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        let image = loading.read_image(path)?.get();
        reserve(loading, image.pixels().len())?;
        let heights: Vec<_> = image.pixels().iter().map(|pixel| f32::from(pixel[0])).collect();
        let columns = image.size()[0] as usize;
        return Ok((upside_down(&heights, columns), columns));
    }
    match loading.read(path)?.as_chunks().0 {
        [_, columns, heights @ ..] => Ok((floats(heights), u32::from_le_bytes(*columns) as usize)),
        _ => Err(format!("{path:?} is cut short").into()),
    }
}

fn upside_down(heights: &[f32], columns: usize) -> Vec<f32> {
    heights.chunks(columns.max(1)).rev().flatten().copied().collect()
}
