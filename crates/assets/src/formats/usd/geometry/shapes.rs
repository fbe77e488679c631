//! The basic shapes. Those that differ only in size or axis share one geometry.

use glam::{DAffine3, DMat3, DVec3, Vec2, Vec3};

use super::{Elements, Recipe, Smoothing};
use crate::formats::surface::{self, PolygonMesh, Rate};
use crate::formats::usd::skel;
use crate::formats::usd::stage::{Attribute, Prim, REST, Time};
use crate::loading::Result;
use crate::{Geometry, shapes};

pub(super) const TYPES: [&str; 8] =
    ["Capsule", "Capsule_1", "Cone", "Cube", "Cylinder", "Cylinder_1", "Plane", "Sphere"];

pub(in super::super) struct Shape<'a> {
    prim: Prim<'a>,
    /// Two measures, each with its fallback: a radius and a height, or two sides.
    measures: [(Option<Attribute<'a>>, f64); 2],
    /// The radius at the top, as a share of the first measure.
    taper: f32,
}

impl<'a> Shape<'a> {
    pub fn of(prim: Prim<'a>) -> Option<Self> {
        let measures = match prim.type_name() {
            "Cube" => [("size", 2.0); 2],
            "Sphere" => [("radius", 1.0); 2],
            "Plane" => [("width", 2.0), ("length", 2.0)],
            "Cone" | "Cylinder" => [("radius", 1.0), ("height", 2.0)],
            "Cylinder_1" => [("radiusBottom", 1.0), ("height", 2.0)],
            "Capsule" => [("radius", 0.5), ("height", 1.0)],
            "Capsule_1" => [("radiusBottom", 0.5), ("height", 1.0)],
            _ => return None,
        };
        let mut shape = Self {
            prim,
            measures: measures.map(|(name, size)| (prim.attribute(name), size)),
            taper: 1.0,
        };
        if prim.type_name().ends_with("_1") {
            let [bottom, _] = shape.measured(REST);
            shape.taper = (prim.get("radiusTop").unwrap_or(measures[0].1) / bottom) as f32;
        }
        Some(shape)
    }

    /// A measure of nothing becomes a tiny one, since others are taken as shares of it.
    fn measured(&self, time: Time) -> [f64; 2] {
        self.measures.each_ref().map(|(attribute, fallback)| {
            attribute
                .as_ref()
                .and_then(|measure| measure.at(time))
                .unwrap_or(*fallback)
                .abs()
                .max(1e-6)
        })
    }

    pub fn times(&self) -> Vec<f64> {
        Attribute::times_of(self.measures.iter().flat_map(|(attribute, _)| attribute))
    }

    /// A capsule's height in radii, which no scale can change.
    fn slenderness(&self) -> f32 {
        let [radius, height] = self.measured(REST);
        if self.prim.type_name().starts_with("Capsule") { (height / radius) as f32 } else { 0.0 }
    }

    /// All that the shared geometry depends on.
    pub fn form(&self) -> (&str, [u32; 2]) {
        (self.prim.type_name(), [self.taper, self.slenderness()].map(f32::to_bits))
    }

    /// The transform from the shared geometry, which stands along Y, to this shape.
    pub fn fit(&self, time: Time) -> DAffine3 {
        let [first, second] = self.measured(time);
        let scale = match self.prim.type_name() {
            "Cube" => return DAffine3::from_scale(DVec3::splat(first)),
            "Plane" => DVec3::new(first, 1.0, second),
            "Capsule" | "Capsule_1" => DVec3::splat(first),
            _ => DVec3::new(first, second, first),
        };
        let turn = match self.prim.get::<String>("axis").as_deref() {
            Some("X") => DMat3::from_cols(DVec3::Z, DVec3::X, DVec3::Y),
            Some("Y") => DMat3::IDENTITY,
            _ => DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y),
        };
        DAffine3::from_mat3(turn * DMat3::from_diagonal(scale))
    }

    fn geometry(&self) -> Geometry {
        match self.prim.type_name() {
            "Cube" => shapes::cuboid(Vec3::ONE),
            "Sphere" => shapes::sphere(1.0),
            "Plane" => shapes::plane(1.0),
            "Cone" => shapes::cone(1.0, 1.0),
            "Capsule" | "Capsule_1" => shapes::capsule(1.0, self.slenderness()),
            _ => shapes::cylinder(1.0, 1.0),
        }
    }
}

pub(super) fn read(recipe: &Recipe, shape: &Shape) -> Result<Elements> {
    if recipe.slots[0].color.is_some() || recipe.slots[0].opacity.is_some() {
        recipe.prim.warn("is a basic shape with colours that vary, and they were dropped");
    }
    let geometry = shape.geometry();
    let vertices = geometry.vertices();
    recipe.prim.stage.loading.reserve(vertices.positions.len(), 64, "vertices")?;
    let uvs = surface::Attribute::<Vec2>::new(Rate::Vertex, vertices.uv_sets[0].clone());
    // Half of the triangles at a pole are slivers, which rounding can turn over.
    let has_area = |triangle: &[usize; 3]| {
        let [a, b, c] = triangle.map(|vertex| vertices.positions[vertex]);
        (b - a).cross(c - a).length() > 1e-6
    };
    let mut mesh = PolygonMesh {
        positions: vertices.positions.clone(),
        corners: geometry
            .triangles()
            .filter(has_area)
            .flatten()
            .map(|vertex| vertex as u32)
            .collect(),
        normals: Some(surface::Attribute::new(Rate::Vertex, vertices.normals.clone())),
        uv_sets: vec![uvs],
        ..PolygonMesh::default()
    };
    if shape.taper != 1.0 {
        let centre = Vec3::Y * shape.slenderness() / 2.0;
        let scale = if centre == Vec3::ZERO {
            Vec3::new(shape.taper, 1.0, shape.taper)
        } else {
            Vec3::splat(shape.taper)
        };
        for position in mesh.positions.iter_mut().filter(|position| position.y > 0.0) {
            *position = centre + scale * (*position - centre);
        }
    }
    if let Some(primvars) = &recipe.influences {
        mesh.influences = skel::influences(primvars, mesh.positions.len())?;
    }
    Ok(Elements::Polygons(
        mesh,
        if shape.taper == 1.0 { Smoothing::None } else { Smoothing::Normals },
    ))
}
