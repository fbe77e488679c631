//! Skins and morphs, which deform a mesh's positions.

use glam::{DAffine3, Vec3};

use super::asset::Exporter;
use super::document::{Collada, Element, kind_of, name_of};
use super::geometry::vertices_of;
use super::sources::{NO_INDEX, Source, input, read_indices};
use super::{primitives, transforms};
use crate::MorphTarget;
use crate::formats::surface::{Influences, PolygonMesh};
use crate::loading::Result;
use crate::text::xml::ElementExt;

/// The controllers between an instance and its geometry.
#[derive(Default)]
pub(super) struct Controllers<'a> {
    pub skin: Option<Skin<'a>>,
    pub morph: Option<Morph<'a>>,
}

pub(super) struct Skin<'a> {
    /// The sid or id of each joint, with its inverse bind matrix.
    pub joints: Vec<(&'a str, DAffine3)>,
    pub bind_shape: DAffine3,
    /// Whether some weight goes to the unmoved bind shape, which is one more joint after the others.
    pub uses_bind_shape: bool,
    /// Where the influences of each position start, and where those of the last one end.
    starts: Vec<usize>,
    influences: Vec<(u16, f32)>,
}

pub(super) struct Morph<'a> {
    /// The `<vertices>` of each target.
    targets: Vec<Element<'a>>,
    /// Whether the targets are displacements already.
    is_relative: bool,
    pub weights: Vec<f32>,
    /// The source of the weights, which animations name.
    pub weight_source: Element<'a>,
}

impl<'a> Controllers<'a> {
    /// Follows a chain of controllers to its `<geometry>`.
    pub fn read(mut element: Element<'a>, collada: &Collada<'a>) -> Result<(Element<'a>, Self)> {
        let mut controllers = Self::default();
        while kind_of(element) == "controller" {
            collada.charge(element)?;
            let inner = match (element.child("skin"), element.child("morph"), &controllers) {
                (Some(skin), _, Self { skin: None, .. }) => {
                    controllers.skin = Some(Skin::read(skin, collada)?);
                    skin
                }
                (_, Some(morph), Self { morph: None, .. }) => {
                    controllers.morph = Some(Morph::read(morph, collada)?);
                    morph
                }
                (None, None, _) => return Err(element.broken("it has no skin and no morph")),
                _ => return Err(element.broken("it is in a cycle, or below one of its own kind")),
            };
            element = match collada.follow(inner, "source", "geometry") {
                Some(geometry) => geometry,
                None => collada.require(inner, "source", "controller")?,
            };
        }
        // Blender writes shape keys as a morph that nothing refers to.
        if matches!(collada.asset.exporter, Exporter::Blender { .. })
            && controllers.morph.is_none()
            && let Some(morph) = collada.follow(element, "id", "morph")
        {
            collada.charge(morph)?;
            controllers.morph = Some(Morph::read(morph, collada)?);
        }
        Ok((element, controllers))
    }

    /// Gives a mesh its influences and morph targets. `used` has the index in `base` of each of its
    /// positions.
    pub fn deform(
        &self,
        mesh: &mut PolygonMesh,
        used: &[usize],
        base: &Source,
        collada: &Collada,
    ) -> Result<()> {
        if let Some(skin) = &self.skin {
            mesh.influences = skin.influences_at(used, collada)?;
        }
        if let Some(morph) = &self.morph {
            morph.add_targets(mesh, used, base, collada)?;
        }
        Ok(())
    }
}

impl<'a> Skin<'a> {
    fn read(skin: Element<'a>, collada: &Collada<'a>) -> Result<Self> {
        let (Some(joints), Some(weights)) = (skin.child("joints"), skin.child("vertex_weights"))
        else {
            return Err(skin.broken("it needs both <joints> and <vertex_weights>"));
        };
        let names = input(joints, "JOINT").ok_or_else(|| joints.broken("it has no input JOINT"))?;
        let names = collada.names(names)?;
        if names.len() >= usize::from(u16::MAX) {
            return Err(joints.broken(format_args!("it has over {} joints", u16::MAX - 1)));
        }
        let matrices = collada.required_source(joints, "INV_BIND_MATRIX")?;
        let numbers = Vec::from_iter(matrices.flattened().take(16 * names.len()));
        if numbers.len() < 16 * names.len() {
            return Err(joints.broken("it has more joints than inverse bind matrices"));
        }
        let mut bind_shape = DAffine3::IDENTITY;
        if let Some(matrix) = skin.child("bind_shape_matrix") {
            bind_shape = transforms::Step::read(matrix, "matrix", collada)?.matrix();
        }
        let mut skin = Self {
            joints: names.into_iter().zip(numbers.chunks(16).map(transforms::from_rows)).collect(),
            bind_shape,
            uses_bind_shape: false,
            starts: vec![0],
            influences: Vec::new(),
        };
        skin.read_weights(weights, collada)?;
        Ok(skin)
    }

    fn read_weights(&mut self, element: Element, collada: &Collada) -> Result<()> {
        let weights = collada.required_source(element, "WEIGHT")?;
        let [joint_offset, weight_offset] =
            ["JOINT", "WEIGHT"].map(|name| input(element, name).map_or(0, primitives::offset_of));
        let stride =
            1 + element.children_named("input").map(primitives::offset_of).max().unwrap_or(0);
        let (mut counts, mut indices) = (Vec::new(), Vec::new());
        for (name, list) in [("vcount", &mut counts), ("v", &mut indices)] {
            if let Some(child) = element.child(name) {
                read_indices(child, list)?;
            }
        }
        let bind_shape = self.joints.len() as u16;
        let mut pairs = indices.chunks_exact(stride);
        for count in counts {
            let start = self.influences.len();
            for _ in 0..count {
                let pair = pairs.next().ok_or_else(|| element.broken("its <v> is too short"))?;
                let joint = match pair[joint_offset] {
                    NO_INDEX => bind_shape,
                    joint if joint < u32::from(bind_shape) => joint as u16,
                    joint => return Err(element.broken(format_args!("there is no joint {joint}"))),
                };
                let weight = weights.get(pair[weight_offset] as usize, 0);
                let weight =
                    weight.ok_or_else(|| element.broken("it names a missing weight"))? as f32;
                self.influences.extend((weight > 0.0).then_some((joint, weight)));
            }
            if self.influences.len() == start {
                self.influences.push((bind_shape, 1.0));
            }
            self.starts.push(self.influences.len());
        }
        self.uses_bind_shape = self.influences.iter().any(|&(joint, _)| joint == bind_shape);
        Ok(())
    }

    fn influences_at(&self, used: &[usize], collada: &Collada) -> Result<Influences> {
        let (count, last) = (self.starts.len() - 1, used.iter().max().unwrap_or(&0));
        if *last >= count {
            return Err(format!("a skin has weights for {count} vertices, of over {last}").into());
        }
        let own =
            |&position: &usize| &self.influences[self.starts[position]..self.starts[position + 1]];
        let per_position = used.iter().map(|position| own(position).len()).max().unwrap_or(0);
        collada.loading.reserve(used.len(), 8 * per_position, "joint weights")?;
        let padded = |position| {
            own(position).iter().copied().chain(std::iter::repeat((0, 0.0))).take(per_position)
        };
        Ok(Influences { per_position, all: used.iter().flat_map(padded).collect() })
    }
}

impl<'a> Morph<'a> {
    fn read(morph: Element<'a>, collada: &Collada<'a>) -> Result<Self> {
        let inputs = morph.child("targets").unwrap_or(morph);
        let (Some(ids), Some(weights)) =
            (input(inputs, "MORPH_TARGET"), input(inputs, "MORPH_WEIGHT"))
        else {
            return Err(morph.broken("it needs the inputs MORPH_TARGET and MORPH_WEIGHT"));
        };
        let mut targets = Vec::new();
        for id in collada.names(ids)? {
            let lack = || morph.broken(format_args!("its target {id:?} is no mesh of this file"));
            let geometry = collada.find("geometry", id, morph).ok_or_else(lack)?;
            collada.charge(geometry)?;
            targets.push(vertices_of(geometry).ok_or_else(lack)?);
        }
        let values = collada.source(weights)?;
        Ok(Self {
            is_relative: morph.attribute("method") == Some("RELATIVE"),
            weights: (0..targets.len()).map(|i| values.get(i, 0).unwrap_or(0.0) as f32).collect(),
            weight_source: collada.require(weights, "source", "source")?,
            targets,
        })
    }

    /// A target's corners need not match those of its base, so its normals are not read. They change
    /// as the smooth normals of the surface do.
    fn add_targets(
        &self,
        mesh: &mut PolygonMesh,
        used: &[usize],
        base: &Source,
        collada: &Collada,
    ) -> Result<()> {
        let rest_normals = smooth_normals(mesh, mesh.positions.clone());
        for &vertices in &self.targets {
            collada.charge(vertices)?;
            collada.loading.reserve(mesh.corners.len(), 24, "morphed corners")?;
            let target = collada.required_source(vertices, "POSITION")?;
            if target.count < base.count {
                let name = name_of(vertices);
                collada
                    .warn(format!("the morph target {name:?} lacks vertices, and has no effect"));
                mesh.morph_targets.push(MorphTarget::default());
                continue;
            }
            let share = if self.is_relative { 0.0 } else { 1.0 };
            let offset = |&i: &usize| (target.vector(i) - share * base.vector(i)).as_vec3();
            let positions: Vec<_> = used.iter().map(offset).collect();
            let moved = mesh.positions.iter().zip(&positions).map(|(rest, by)| rest + by);
            let normals = smooth_normals(mesh, moved.collect());
            let normals = normals.iter().zip(&rest_normals).map(|(new, old)| new - old).collect();
            mesh.morph_targets.push(MorphTarget { positions, normals, ..MorphTarget::default() });
        }
        Ok(())
    }
}

/// The smooth normals of a mesh at other positions, if the mesh has normals at all.
fn smooth_normals(mesh: &PolygonMesh, positions: Vec<Vec3>) -> Vec<Vec3> {
    if mesh.normals.is_none() {
        return Vec::new();
    }
    let (corners, face_sizes) = (mesh.corners.clone(), mesh.face_sizes.clone());
    let mut moved = PolygonMesh { positions, corners, face_sizes, ..PolygonMesh::default() };
    moved.smooth_normals();
    moved.normals.map(|normals| normals.values).unwrap_or_default()
}
