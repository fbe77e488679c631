//! One model part: its objects, their properties, and the items to build.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::{DAffine3, DVec3, Vec3};

use super::properties::Properties;
use super::stream::{self, Stream, Tag};
use crate::formats::surface::RebasedPositions;
use crate::loading::{LoadContext, LoadError, Result, broken};
use crate::text::quoted;

/// What the namespaces of the extensions that are read have in them. Sets of triangles do not show.
const KNOWN_EXTENSIONS: [&str; 4] = ["/core/", "/material/", "/production/2015/", "/trianglesets/"];
/// The settings by which Cura makes a mesh change others, and not be printed.
const CURA_MODIFIERS: [&str; 3] = ["anti_overhang_mesh", "cutting_mesh", "infill_mesh"];

#[derive(Default)]
pub(super) struct Part {
    pub metres_per_unit: f64,
    pub objects: BTreeMap<u32, Object>,
    pub properties: Properties,
    pub items: Vec<Reference>,
}

#[derive(Default)]
pub(super) struct Object {
    pub name: Option<String>,
    /// Whether its type is `other`, which is never built.
    pub is_other: bool,
    pub is_modifier: bool,
    /// The properties of the triangles that have none of their own.
    pub default: Option<Assignment>,
    /// The point that the positions are measured from.
    pub origin: DVec3,
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// The properties of the first triangles, up to the last one that has any.
    pub assignments: Vec<Option<Assignment>>,
    /// The codes of the triangles that were painted in a slicer.
    pub paint: HashMap<usize, Box<[u8]>>,
    pub components: Vec<Reference>,
}

/// A group of properties, and an index into it for each corner of a triangle.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Assignment {
    pub group: u32,
    pub indices: [u32; 3],
}

/// A build item or a component.
pub(super) struct Reference {
    /// The part that has the object, if it is another one.
    pub path: Option<String>,
    pub id: u32,
    pub transform: DAffine3,
}

impl Part {
    pub fn read(bytes: &[u8], loading: &LoadContext) -> Result<Self> {
        stream::parse(bytes, loading, |xml, model| {
            if model.name() != b"model" {
                return Err(broken!(
                    "its root element is {}, and not <model>",
                    quoted(model.name())
                ));
            }
            check_extensions(&model)?;
            let mut part = Self { metres_per_unit: unit(&model)?, ..Self::default() };
            while let Some(section) = xml.child_of(&model)? {
                while let Some(tag) = xml.child_of(&section)? {
                    match (section.name(), tag.name()) {
                        (b"resources", b"object") => part.add_object(xml, &tag, loading)?,
                        (b"resources", _) => part.properties.read(xml, &tag, loading)?,
                        (b"build", b"item") => {
                            part.items.push(Reference::read(xml, &tag, loading)?)
                        }
                        _ => {}
                    }
                }
            }
            Ok(part)
        })
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.items.iter().chain(self.objects.values().flat_map(|object| &object.components))
    }

    /// An item for each object that is no component of another.
    pub fn outermost_objects(&self) -> Vec<Reference> {
        let local = self.references().filter(|reference| reference.path.is_none());
        let inner = BTreeSet::from_iter(local.map(|reference| reference.id));
        let ids = self.objects.keys().filter(|id| !inner.contains(id));
        ids.map(|&id| Reference { path: None, id, transform: DAffine3::IDENTITY }).collect()
    }

    fn add_object(&mut self, xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<()> {
        loading.reserve(1, 2 * size_of::<Object>(), "object")?;
        let id = tag.required_index("id")?;
        if self.objects.insert(id, Object::read(xml, tag, loading)?).is_some() {
            return Err(broken!("two objects have the id {id}"));
        }
        Ok(())
    }
}

fn unit(model: &Tag) -> Result<f64> {
    let name = model.get("unit")?.unwrap_or_default().to_ascii_lowercase();
    match name.as_str() {
        "micron" => Ok(1e-6),
        "millimeter" | "" => Ok(1e-3),
        "centimeter" => Ok(1e-2),
        "inch" => Ok(0.0254),
        "foot" => Ok(0.3048),
        "meter" => Ok(1.0),
        _ => Err(broken!(
            "its unit {} is none of micron, millimeter, centimeter, inch, foot and meter",
            quoted(name.as_bytes())
        )),
    }
}

/// The specification forbids reading a model that requires an extension which the reader lacks.
fn check_extensions(model: &Tag) -> Result<()> {
    let required = model.get("requiredextensions")?.unwrap_or_default();
    let prefixes = BTreeSet::from_iter(required.split_ascii_whitespace().map(str::as_bytes));
    for attribute in model.attributes() {
        let (key, value) = attribute?;
        let namespace = String::from_utf8_lossy(&value);
        if key.strip_prefix(b"xmlns:").is_some_and(|prefix| prefixes.contains(prefix))
            && !KNOWN_EXTENSIONS.iter().any(|known| namespace.contains(known))
        {
            return Err(LoadError::unsupported(
                format!("it requires the extension {namespace:?}"),
                "Export it as plain meshes from the program that made it",
            ));
        }
    }
    Ok(())
}

impl Reference {
    fn read(xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<Self> {
        loading.reserve(1, 2 * size_of::<Self>(), "component")?;
        let transform = match xml.numbers(tag, "transform")?.as_slice() {
            [] => DAffine3::IDENTITY,
            // 3MF's vectors are rows, so the rows of its matrix are our columns.
            numbers if numbers.len() == 12 => DAffine3::from_cols_slice(numbers),
            numbers => {
                return Err(broken!("a transform needs 12 numbers, and has {}", numbers.len()));
            }
        };
        let path = tag.get("path")?.filter(|path| !path.is_empty());
        Ok(Self { path, id: tag.required_index("objectid")?, transform })
    }
}

impl Object {
    fn read(xml: &mut Stream, tag: &Tag, loading: &LoadContext) -> Result<Self> {
        let indices = [tag.index("pindex")?.unwrap_or(0); 3];
        let mut object = Self {
            name: tag.get("name")?,
            is_other: tag.get("type")?.is_some_and(|kind| kind == "other"),
            default: tag.index("pid")?.map(|group| Assignment { group, indices }),
            ..Self::default()
        };
        let warn = |what: &str| loading.warn(format!("it has {what}, which were left out"));
        while let Some(section) = xml.child_of(tag)? {
            match section.name() {
                b"displacementmesh" => warn("displacements"),
                b"levelset" => warn("level sets"),
                b"booleanshape" => {
                    warn("boolean operations");
                    object.components.push(Reference::read(xml, &section, loading)?);
                }
                _ => {}
            }
            while let Some(inner) = xml.child_of(&section)? {
                match inner.name() {
                    b"vertices" => object.read_vertices(xml, &inner)?,
                    b"triangles" => object.read_triangles(xml, &inner)?,
                    b"component" => object.components.push(Reference::read(xml, &inner, loading)?),
                    b"metadata" => object.is_modifier |= is_cura_modifier(xml, &inner)?,
                    b"beamlattice" => warn("beam lattices"),
                    _ => {}
                }
            }
        }
        let count = object.positions.len();
        match object.triangles.as_flattened().iter().max() {
            Some(&last) if last as usize >= count => {
                Err(broken!("a triangle uses the vertex {last}, and its mesh has only {count}"))
            }
            _ => Ok(object),
        }
    }

    fn read_vertices(&mut self, xml: &mut Stream, list: &Tag) -> Result<()> {
        let mut positions = RebasedPositions::default();
        while let Some(vertex) = xml.child_of(list)? {
            let mut coordinates = [None; 3];
            for attribute in vertex.attributes() {
                if let (&[axis @ b'x'..=b'z'], value) = attribute? {
                    coordinates[usize::from(axis - b'x')] = Some(xml.number(&value)?);
                }
            }
            let [Some(x), Some(y), Some(z)] = coordinates else {
                return Err(vertex.lacks("x, y or z"));
            };
            positions.push(DVec3::new(x, y, z));
        }
        (self.origin, self.positions) = positions.finish();
        Ok(())
    }

    fn read_triangles(&mut self, xml: &mut Stream, list: &Tag) -> Result<()> {
        while let Some(triangle) = xml.child_of(list)? {
            self.add_triangle(&triangle)?;
        }
        Ok(())
    }

    fn add_triangle(&mut self, triangle: &Tag) -> Result<()> {
        let (mut corners, mut indices, mut group) = ([None; 3], [None; 3], None);
        for attribute in triangle.attributes() {
            let (key, value) = attribute?;
            match *key {
                _ if value.is_empty() => {}
                [b'v', n @ b'1'..=b'3'] => {
                    corners[usize::from(n - b'1')] = Some(stream::index(&value)?)
                }
                [b'p', n @ b'1'..=b'3'] => {
                    indices[usize::from(n - b'1')] = Some(stream::index(&value)?)
                }
                [b'p', b'i', b'd'] => group = Some(stream::index(&value)?),
                _ if key == b"paint_color" || key.ends_with(b"mmu_segmentation") => {
                    self.paint.insert(self.triangles.len(), value.into());
                }
                _ => {}
            }
        }
        let [Some(a), Some(b), Some(c)] = corners else {
            return Err(triangle.lacks("v1, v2 or v3"));
        };
        if let Some(first) = indices[0]
            && let Some(group) = group.or(self.default.map(|default| default.group))
        {
            let indices = indices.map(|index| index.unwrap_or(first));
            self.assignments.resize(self.triangles.len(), None);
            self.assignments.push(Some(Assignment { group, indices }));
        }
        self.triangles.push([a, b, c]);
        Ok(())
    }
}

fn is_cura_modifier(xml: &Stream, metadata: &Tag) -> Result<bool> {
    let name = metadata.get("name")?.unwrap_or_default();
    let setting = name.strip_prefix("cura:").unwrap_or(&name);
    Ok(CURA_MODIFIERS.contains(&setting) && xml.text_of(metadata).eq_ignore_ascii_case(b"true"))
}
