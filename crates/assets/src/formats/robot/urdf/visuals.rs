//! The meshes and shapes that links show.

use std::collections::{BTreeMap, HashMap};
use std::f64::consts::FRAC_PI_2;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::materials::Materials;
use super::origin;
use super::packages::Packages;
use crate::formats::robot::files::{self, Spellings};
use crate::formats::robot::tag::Tag;
use crate::formats::{self, ModelBuilder, surface};
use crate::loading::{LoadContext, Result};
use crate::{AssetId, Geometry, Handle, Material, Mesh, Node, Primitive, Summary, shapes};

/// The side of the square that stands for PyBullet's endless `<plane>`, in metres.
const PLANE_SIDE: f64 = 30.0;

/// What a mesh's file holds.
struct Part {
    meshes: Vec<(DAffine3, Mesh)>,
    is_stl: bool,
    lacks_materials: bool,
    summary: Summary,
}

/// Adds a node for each visual below its link. A robot with no visuals shows its collision shapes.
pub(super) fn add(
    loading: &LoadContext,
    robot: &Tag,
    links: &BTreeMap<&str, usize>,
    packages: &Packages,
    builder: &mut ModelBuilder,
) -> Result<()> {
    let mut visuals = shapes_of(robot, "visual");
    if visuals.is_empty() {
        visuals = shapes_of(robot, "collision");
        if !visuals.is_empty() {
            loading.warn("it has no visuals, so its collision shapes are shown".into());
        }
    }
    let names = visuals.iter().filter_map(|visual| visual.shape.text("filename"));
    let names = names.map(|name| packages.spellings(name));
    let parts = files::read_meshes(loading, names, |path| read_part(loading, path))?;
    let mut materials = Materials::read(loading, robot, visuals.iter().map(|it| it.tag), packages)?;
    let mut meshes = Meshes::new(loading, packages, parts);
    for Visual { link, tag, shape } in visuals {
        let Some((sizing, part)) = meshes.part(shape)? else { continue };
        let link_from_part = origin(tag)?.matrix() * sizing;
        let material = materials.of_visual(tag)?;
        let own_name = tag.text("name").filter(|name| !links.contains_key(name));
        let name = own_name.map_or_else(|| format!("{link}/{}", tag.name()), Into::into);
        for (place, mesh) in &part.meshes {
            let mesh = match &material {
                Some(material) => meshes.painted(mesh, material, part.is_stl),
                None => mesh.clone(),
            };
            if let Some(lacking) = materials.lacking(tag).filter(|_| has_plain_material(&mesh)) {
                loading.warn(format!(
                    "the material {lacking:?} is not defined; a plain one stands in"
                ));
                builder.model.lacks_materials = true;
            }
            let (name, parent) = (Some(name.clone()), Some(links[link]));
            let node = Node { name, parent, mesh: Some(mesh), ..Node::default() };
            builder.add_node_at(node, link_from_part * *place)?;
        }
        builder.model.lacks_materials |= part.lacks_materials && material.is_none();
    }
    let parts = || meshes.files.values().chain(meshes.shapes.values()).map(|part| &part.summary);
    builder.model.summary = Summary {
        meshes: parts().map(|summary| summary.meshes).sum(),
        materials: materials.count() + parts().map(|summary| summary.materials).sum::<usize>(),
        textures: materials.texture_count()
            + parts().map(|summary| summary.textures).sum::<usize>(),
    };
    Ok(())
}

struct Visual<'a> {
    link: &'a str,
    tag: &'a Tag,
    /// The child of its `<geometry>`.
    shape: &'a Tag,
}

fn shapes_of<'a>(robot: &'a Tag, role: &str) -> Vec<Visual<'a>> {
    let mut visuals = Vec::new();
    for link in robot.children_named("link") {
        let name = link.text("name").unwrap_or_default();
        for tag in link.children_named(role) {
            let shape = tag.child("geometry").and_then(|geometry| geometry.children.first());
            visuals.extend(shape.map(|shape| Visual { link: name, tag, shape }));
        }
    }
    visuals
}

fn read_part(loading: &LoadContext, path: &Path) -> Result<Arc<Part>> {
    let model = formats::read_part(loading, path)?;
    if !model.has_geometry() {
        return Err(format!("{path:?} has no geometry").into());
    }
    Ok(Arc::new(Part {
        meshes: files::placed_meshes(&model),
        is_stl: path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("stl")),
        lacks_materials: model.lacks_materials,
        summary: model.summary,
    }))
}

/// Whether a primitive has the material that a reader gives where the file names none.
fn is_plain(primitive: &Primitive) -> bool {
    let material = primitive.material.get();
    *material == surface::plain_material(false).with_double_sided(material.double_sided)
}

fn has_plain_material(mesh: &Mesh) -> bool {
    mesh.primitives().iter().any(is_plain)
}

/// Shares each geometry among all its uses, and each mesh among those in one material.
struct Meshes<'a> {
    loading: &'a LoadContext<'a>,
    packages: &'a Packages<'a>,
    files: BTreeMap<Spellings, Arc<Part>>,
    /// Shapes of unit size, by their name and a capsule's length in radii.
    shapes: HashMap<(String, u32), Arc<Part>>,
    painted: HashMap<(usize, AssetId), Mesh>,
    colorless: HashMap<AssetId, Handle<Geometry>>,
}

impl<'a> Meshes<'a> {
    fn new(
        loading: &'a LoadContext<'a>,
        packages: &'a Packages<'a>,
        files: BTreeMap<Spellings, Arc<Part>>,
    ) -> Self {
        let (shapes, painted, colorless) = Default::default();
        Self { loading, packages, files, shapes, painted, colorless }
    }

    /// What a shape draws, after the transform that gives it its size.
    fn part(&mut self, shape: &Tag) -> Result<Option<(DAffine3, Arc<Part>)>> {
        if shape.name() == "mesh" {
            let scale = match shape.numbers("scale")?[..] {
                [factor] => DVec3::splat(factor),
                _ => shape.vector("scale")?.unwrap_or(DVec3::ONE),
            };
            let Some(name) = shape.text("filename") else {
                return files::leave_out_mesh(self.loading, shape.broken("it has no filename"))
                    .map(|()| None);
            };
            let part = self.files.get(&self.packages.spellings(name));
            return Ok(part.map(|part| (DAffine3::from_scale(scale), Arc::clone(part))));
        }
        let number = |name| {
            shape
                .number(name)?
                .map(f64::abs)
                .ok_or_else(|| shape.broken(format!("it has no {name}")))
        };
        let name = shape.name().trim_start_matches("drake.");
        let (size, length) = match name {
            "box" => {
                (shape.vector("size")?.ok_or_else(|| shape.broken("it has no size"))?.abs(), 0.0)
            }
            "sphere" => (DVec3::splat(number("radius")?), 0.0),
            "ellipsoid" => (DVec3::new(number("a")?, number("b")?, number("c")?), 0.0),
            "cylinder" => (DVec3::splat(number("radius")?).with_z(number("length")?), 0.0),
            "capsule" => (DVec3::splat(number("radius")?), number("length")? / number("radius")?),
            "plane" => (DVec3::splat(PLANE_SIDE), 0.0),
            _ => {
                self.loading.warn(format!("the shape <{name}> is not known, and was left out"));
                return Ok(None);
            }
        };
        // ROS's frames often carry a shape of no size.
        if size.cmpgt(DVec3::ZERO).bitmask().count_ones() < 2 {
            return Ok(None);
        }
        Ok(Some((DAffine3::from_scale(size), self.unit_shape(name, length as f32)?)))
    }

    fn unit_shape(&mut self, name: &str, length: f32) -> Result<Arc<Part>> {
        let key = (name.to_owned(), length.to_bits());
        if let Some(part) = self.shapes.get(&key) {
            return Ok(Arc::clone(part));
        }
        let geometry = match name {
            "box" => shapes::cuboid([1.0; 3]),
            "cylinder" => shapes::cylinder(1.0, 1.0),
            "capsule" => shapes::capsule(1.0, length),
            "plane" => shapes::plane(1.0),
            _ => shapes::sphere(1.0),
        };
        self.loading.reserve(1, geometry.bytes_in_memory(), "shape")?;
        // The shapes stand along Y, and URDF's along Z.
        let place = DAffine3::from_rotation_x(FRAC_PI_2);
        let part = Part {
            meshes: vec![(place, Mesh::new(geometry, surface::plain_material(false)))],
            is_stl: false,
            lacks_materials: false,
            summary: Summary { meshes: 1, ..Summary::default() },
        };
        Ok(Arc::clone(self.shapes.entry(key).or_insert(part.into())))
    }

    /// A mesh in `material` where it has none of its own. As in RViz, an STL file's colours do not count.
    fn painted(&mut self, mesh: &Mesh, material: &Handle<Material>, is_stl: bool) -> Mesh {
        let key = (mesh.address(), material.id());
        if let Some(painted) = self.painted.get(&key) {
            return painted.clone();
        }
        let mut primitives = mesh.primitives().to_vec();
        for primitive in primitives.iter_mut().filter(|it| is_stl || is_plain(it)) {
            let geometry = primitive.geometry.get();
            if is_stl && !geometry.vertices().colors.is_empty() {
                let colorless =
                    self.colorless.entry(primitive.geometry.id()).or_insert_with(|| {
                        let mut copy = Geometry::clone(&geometry);
                        copy.take_colors();
                        copy.into()
                    });
                primitive.geometry = colorless.clone();
            }
            primitive.material = material.clone();
        }
        self.painted.entry(key).or_insert(Mesh::from_iter(primitives)).clone()
    }
}
