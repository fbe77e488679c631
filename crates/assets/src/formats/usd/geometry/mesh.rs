//! Meshes: their faces, primvars, subsets and subdivision tags.

use glam::{Vec2, Vec3, Vec4};

use super::{Elements, Paint, Primvar, Recipe, Smoothing, motion};
use crate::formats::surface::subdivision::{Scheme, SubdivisionRules};
use crate::formats::surface::{Attribute, FaceCorner, PolygonMesh, Rate};
use crate::formats::usd::keys::Keys;
use crate::formats::usd::skel;
use crate::formats::usd::stage::{Element, Prim};
use crate::loading::Result;

pub(super) fn array<T: Element>(prim: Prim, name: &str) -> Vec<T> {
    prim.get(name).unwrap_or_default()
}

pub(super) fn read(recipe: &Recipe) -> Result<(Elements, Vec<Keys>)> {
    let prim = recipe.prim;
    let mut mesh = PolygonMesh {
        positions: array(prim, "points"),
        face_sizes: array(prim, "faceVertexCounts"),
        corners: array(prim, "faceVertexIndices"),
        is_clockwise: prim.is("orientation", "leftHanded"),
        uv_sets: recipe.uv_sets.iter().map(uv_set).collect(),
        ..PolygonMesh::default()
    };
    let scheme = prim.get::<String>("subdivisionScheme");
    let smoothing = match subdivision_rules(prim, scheme.as_deref()) {
        Some(rules) => Smoothing::Subdivision(rules),
        None => {
            mesh.normals = recipe.normals.read();
            if mesh.normals.is_none() && scheme.is_none() {
                Smoothing::Normals
            } else {
                Smoothing::None
            }
        }
    };
    assign_slots(&mut mesh, recipe);
    // A mesh whose faces are broken is reported when it is built.
    mesh.colors = colors(&mut mesh, recipe).unwrap_or_default();
    if let Some(primvars) = &recipe.influences {
        mesh.influences = skel::influences(primvars, mesh.positions.len())?;
    }
    for &shape in &recipe.blend_shapes {
        mesh.morph_targets.push(skel::morph_target(shape, mesh.positions.len())?);
    }
    let keys = motion::add_frames(prim, &mesh.positions, &mut mesh.morph_targets)?;
    Ok((Elements::Polygons(mesh, smoothing), keys))
}

fn uv_set(primvar: &Primvar) -> Attribute<Vec2> {
    let mut set =
        primvar.read().unwrap_or_else(|| Attribute::new(Rate::Constant, vec![Vec2::ZERO]));
    set.values.iter_mut().for_each(|uv| uv.y = 1.0 - uv.y);
    set
}

/// Catmull-Clark is USD's fallback, and many exporters of plain polygons leave it so. A mesh that
/// names no scheme is therefore subdivided only if it has sharp features.
fn subdivision_rules(prim: Prim, scheme: Option<&str>) -> Option<SubdivisionRules> {
    if !matches!(scheme, None | Some("catmullClark" | "loop")) {
        return None;
    }
    let sharpnesses = array(prim, "cornerSharpnesses");
    let corners = Vec::from_iter(array(prim, "cornerIndices").into_iter().zip(sharpnesses));
    let creases = creases(prim);
    (scheme.is_some() || !creases.is_empty() || !corners.is_empty()).then(|| SubdivisionRules {
        scheme: if scheme == Some("loop") { Scheme::Loop } else { Scheme::CatmullClark },
        creases,
        corners,
        rounds_border_corners: prim.is("interpolateBoundary", "edgeOnly"),
        has_linear_attributes: prim.is("faceVaryingLinearInterpolation", "all"),
        surface_count: 1,
    })
}

/// Each crease is a chain of edges, with one sharpness for all or one for each.
fn creases(prim: Prim) -> Vec<([u32; 2], f32)> {
    let (points, lengths) =
        (array::<u32>(prim, "creaseIndices"), array::<u32>(prim, "creaseLengths"));
    let sharpnesses = array::<f32>(prim, "creaseSharpnesses");
    let (mut edges, mut rest) = (Vec::new(), &points[..]);
    for (crease, &length) in lengths.iter().enumerate() {
        for pair in rest.split_off(..length as usize).unwrap_or_default().windows(2) {
            let place = if sharpnesses.len() == lengths.len() { crease } else { edges.len() };
            edges.push(([pair[0], pair[1]], sharpnesses.get(place).copied().unwrap_or(0.0)));
        }
    }
    edges
}

fn assign_slots(mesh: &mut PolygonMesh, recipe: &Recipe) {
    let subsets = (1..).zip(&recipe.subsets).map(|(slot, &subset)| (slot, subset, "indices"));
    for (slot, prim, name) in subsets.chain([(PolygonMesh::HOLE, recipe.prim, "holeIndices")]) {
        for face in array::<u32>(prim, name) {
            mesh.face_slots.resize(mesh.face_count(), 0);
            match mesh.face_slots.get_mut(face as usize) {
                Some(own) => *own = slot,
                None => prim.warn(format_args!("has {name} of faces that do not exist")),
            }
        }
    }
}

/// The colours and opacities that vary over the mesh. They are white where a material reads none.
fn colors(mesh: &mut PolygonMesh, recipe: &Recipe) -> Result<Option<Attribute<Vec4>>> {
    if recipe.slots.iter().all(|slot| slot.color.is_none() && slot.opacity.is_none()) {
        return Ok(None);
    }
    let (name, loading) = (recipe.prim.path(), recipe.prim.stage.loading);
    let mut layers = Vec::new();
    for Paint { color, opacity, .. } in &recipe.slots {
        let mut checked = |primvar: &Option<Primvar>, convert: fn(Vec3) -> Vec4| -> Result<_> {
            let Some(Attribute { rate, values, indices }) =
                primvar.as_ref().and_then(Primvar::read)
            else {
                return Ok(None);
            };
            mesh.colors = Some(Attribute {
                rate,
                values: values.into_iter().map(convert).collect(),
                indices,
            });
            mesh.check(name, loading).map(|()| mesh.colors.take())
        };
        layers.push([
            checked(color, |rgb| rgb.extend(1.0))?,
            checked(opacity, |a| Vec3::ONE.extend(a.x))?,
        ]);
    }
    if let [[only, None] | [None, only]] = &mut layers[..] {
        return Ok(only.take());
    }
    mesh.check(name, loading)?;
    let mut values = Vec::with_capacity(mesh.corners.len());
    for (face, range) in (0..).zip(mesh.face_starts().windows(2)) {
        let slot = layers.get(mesh.face_slots.get(face as usize).map_or(0, |&slot| slot as usize));
        for index in range[0]..range[1] {
            let corner = FaceCorner { face, index, position: mesh.corners[index as usize] };
            values
                .push(slot.into_iter().flatten().flatten().map(|layer| layer.at(corner)).product());
        }
    }
    values.resize(mesh.corners.len(), Vec4::ONE);
    Ok(Some(Attribute::new(Rate::FaceVarying, values)))
}
