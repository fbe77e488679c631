//! The geoms that MuJoCo's viewer shows, as nodes with meshes.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::bodies::Bodies;
use super::elements::{self, Element};
use super::materials::{Materials, Paint};
use super::meshes::Meshes;
use super::shapes::{self, Primitive, Quality};
use super::spec::{Asset, Spec};
use super::surface::{Mapping, Surface};
use crate::formats::ModelBuilder;
use crate::formats::robot::tag::Tag;
use crate::joint::{Pose, rotation_from_z};
use crate::loading::{LoadContext, Result, collect_in_order};
use crate::{Geometry, Handle, Mesh, Node};

/// The viewer starts with the groups up to this one.
const LAST_SHOWN_GROUP: f64 = 2.0;

#[derive(Clone, Copy)]
enum Shape<'a> {
    /// A primitive, with half of its size along each axis. A capsule's leaves out its caps.
    Primitive(Primitive, Vec3),
    /// A mesh or a height field.
    Asset(Asset<'a>),
}

struct Geom<'e, 'a> {
    element: &'e Element<'a>,
    pose: Pose,
    shape: Shape<'a>,
    paint: Paint<'a>,
}

pub(super) fn add(
    loading: &LoadContext,
    spec: &Spec,
    elements: &[Element],
    bodies: &mut Bodies,
    builder: &mut ModelBuilder,
) -> Result<()> {
    let mut geoms = Vec::new();
    for element in elements::named(elements, "geom") {
        geoms.extend(Geom::if_shown(loading, element)?);
    }
    let meshes = Meshes::read(loading, geoms.iter().filter_map(Geom::asset))?;
    let mut materials = Materials::read(loading, geoms.iter().map(|geom| geom.paint))?;
    geoms.retain(|geom| geom.asset().is_none_or(|asset| meshes.get(asset).is_some()));
    for geom in &geoms {
        let local = match geom.shape {
            Shape::Primitive(primitive, size) => Some(primitive.bounds(size)),
            Shape::Asset(asset) => meshes.get(asset).map(|surface| surface.bounds),
        };
        let body = &mut bodies.all[geom.element.scope.body];
        if let Some(local) = local.filter(|bounds| !bounds.is_empty()) {
            let in_world = local.transformed(&(body.world_pose * geom.pose).matrix().as_affine3a());
            body.bounds = body.bounds.union(in_world);
        }
    }
    bodies.gather_bounds();
    let quality = Quality::of(spec, bodies.center_and_extent())?;
    let (geometries, indices) = geometries(loading, &geoms, &meshes, &materials, quality)?;
    let mut shared = HashMap::new();
    for (geom, index) in geoms.iter().zip(indices) {
        let material = materials.of(geom.paint)?;
        let mesh = shared.entry((index, material.id()));
        let mesh = Some(mesh.or_insert_with(|| Mesh::new(&geometries[index], material)).clone());
        // A search for another body's name must not end at this geom.
        let own_body = geom.element.scope.body;
        let name = geom.element.name().filter(|it| bodies.find(it).is_none_or(|it| it == own_body));
        let parent = Some(bodies.of(geom.element).node);
        builder.add_posed(Node { name, parent, mesh, ..Node::default() }, geom.pose)?;
    }
    builder.model.summary = materials.summary(geometries.len());
    Ok(())
}

/// The distinct geometries, and the index of each geom's among them.
fn geometries(
    loading: &LoadContext,
    geoms: &[Geom],
    meshes: &Meshes,
    materials: &Materials,
    quality: Quality,
) -> Result<(Vec<Handle<Geometry>>, Vec<usize>)> {
    let (mut distinct, mut by_key) = (Vec::<(Shape, Mapping)>::new(), HashMap::new());
    let mut indices = Vec::new();
    for geom in geoms {
        let mapping = materials.mapping(geom.paint)?;
        let shape_key = match geom.shape {
            Shape::Primitive(primitive, size) => Ok((primitive, size.to_array().map(f32::to_bits))),
            Shape::Asset(asset) => Err(asset.tag.address()),
        };
        indices.push(*by_key.entry((shape_key, mapping.key())).or_insert_with(|| {
            distinct.push((geom.shape, mapping));
            distinct.len() - 1
        }));
    }
    // All are charged before any is made, so that too many are refused at once.
    for (shape, mapping) in &distinct {
        let triangles = match shape {
            Shape::Primitive(primitive, _) => primitive.triangle_count(quality),
            Shape::Asset(asset) => meshes.get(*asset).map_or(0, |surface| surface.triangles.len()),
        };
        loading.reserve(triangles, mapping.triangle_bytes(), "triangles")?;
    }
    let build = |(shape, mapping): (Shape, Mapping)| {
        let surface = match shape {
            Shape::Primitive(primitive, size) => shapes::surface(primitive, size, quality),
            Shape::Asset(asset) => {
                meshes.get(asset).cloned().unwrap_or(Surface::new(Vec::new(), false))
            }
        };
        Ok(surface.into_geometry(mapping, loading)?.into())
    };
    Ok((collect_in_order(distinct.into_par_iter().map(build))?, indices))
}

pub(super) fn is_in_shown_group(tag: &Tag) -> Result<bool> {
    Ok(tag.number("group")?.is_none_or(|group| group <= LAST_SHOWN_GROUP))
}

/// The place of a geom or a site in its body, with half the length that its `fromto` gives.
pub(super) fn pose_and_half_length(element: &Element) -> Result<(Pose, Option<f64>)> {
    let Some([a, b, c, d, e, f]) = element.tag.array("fromto")? else {
        return Ok((element.pose()?, None));
    };
    let (from, to) = (DVec3::new(a, b, c), DVec3::new(d, e, f));
    let rotation = rotation_from_z((from - to).normalize_or(DVec3::Z));
    let pose = Pose { position: from.midpoint(to), rotation };
    Ok((element.scope.frame * pose, Some(from.distance(to) / 2.0)))
}

impl<'e, 'a> Geom<'e, 'a> {
    fn if_shown(loading: &LoadContext, element: &'e Element<'a>) -> Result<Option<Self>> {
        let (tag, spec) = (&element.tag, element.scope.spec);
        if !is_in_shown_group(tag)? {
            return Ok(None);
        }
        let paint = Paint::of(spec, tag)?;
        if !paint.is_visible() {
            return Ok(None);
        }
        let (pose, half_length) = pose_and_half_length(element)?;
        let asset =
            |kind| spec.asset(tag, kind)?.ok_or_else(|| tag.broken(format!("it has no {kind}")));
        let shape = match tag.text("type").unwrap_or("sphere") {
            "mesh" | "sdf" => Shape::Asset(asset("mesh")?),
            "hfield" => Shape::Asset(asset("hfield")?),
            _ if tag.text("mesh").is_some() => {
                loading.warn("a primitive that is fitted to a mesh is drawn as that mesh".into());
                Shape::Asset(asset("mesh")?)
            }
            name => {
                let unknown = || tag.broken(format_args!("{name:?} is no type of geom"));
                let primitive = Primitive::named(name).ok_or_else(unknown)?;
                Shape::Primitive(primitive, half_size(tag, primitive, half_length)?)
            }
        };
        Ok(Some(Self { element, pose, shape, paint }))
    }

    fn asset(&self) -> Option<Asset<'a>> {
        if let Shape::Asset(asset) = self.shape { Some(asset) } else { None }
    }
}

fn half_size(tag: &Tag, primitive: Primitive, half_length: Option<f64>) -> Result<Vec3> {
    let numbers = tag.numbers("size")?;
    let [x, y, z] = [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(0.0));
    let size = Vec3::from(
        match (primitive, half_length) {
            (Primitive::Plane, _) => [x.max(0.0), y.max(0.0), 1.0],
            (Primitive::Sphere, _) => [x; 3],
            (_, Some(half_length)) => [x, x, half_length],
            (Primitive::Capsule | Primitive::Cylinder, None) => [x, x, y],
            (Primitive::Box | Primitive::Ellipsoid, None) => [x, y, z],
        }
        .map(|half| half as f32),
    );
    if !size.is_finite() || (primitive != Primitive::Plane && size.min_element() <= 0.0) {
        return Err(tag.broken("its size must be finite, and above 0"));
    }
    Ok(size)
}
