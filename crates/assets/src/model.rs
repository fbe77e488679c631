//! What a model file holds.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine3A, DVec3, Quat};
use rustc_hash::FxHashSet;

use crate::handle::HandleExt;
use crate::internal::{ModelPart, NodeTable, Origin, VariantKey};
use crate::{
    Animation, Handle, Image, Joint, Light, LoadOptions, Mesh, NamedLens, Primitive, Result,
    Source, Transform, loading,
};

/// One node of a model's hierarchy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// The node's name in the file.
    pub name: Option<String>,
    /// The index of the node's parent, which comes before it.
    pub parent: Option<usize>,
    /// The node's transform, relative to its parent.
    pub transform: Transform,
    /// The mesh that the node draws.
    pub mesh: Option<Mesh>,
    /// The light that the node carries.
    pub light: Option<Light>,
    /// The index of the camera that the node carries.
    pub camera: Option<usize>,
    /// The joints that move the node's mesh, in place of the node's own transform.
    pub skin: Option<Arc<Skeleton>>,
    /// The weight at rest of each morph target of the node's mesh.
    pub morph_weights: Vec<f32>,
    /// False hides the node's mesh and light, and those of its descendants.
    pub visible: bool,
}

impl Default for Node {
    fn default() -> Self {
        Self {
            name: None,
            parent: None,
            transform: Transform::IDENTITY,
            mesh: None,
            light: None,
            camera: None,
            skin: None,
            morph_weights: Vec::new(),
            visible: true,
        }
    }
}

/// The joints of a skin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skeleton {
    /// The index of each joint among the model's [nodes](Model::nodes).
    pub joints: Vec<usize>,
    /// For each joint, the matrix from the mesh's coordinates to the joint's.
    pub inverse_bind_matrices: Vec<Affine3A>,
}

/// A mesh in its own materials, and in those of each variant that changes it.
#[derive(Debug)]
pub(crate) struct MeshVariants {
    pub default: Mesh,
    pub by_variant: BTreeMap<usize, Mesh>,
}

/// How much a file defines, whether or not its default scene uses it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of meshes.
    pub meshes: usize,
    /// The number of materials.
    pub materials: usize,
    /// The number of textures.
    pub textures: usize,
}

/// One scene of a model file, decoded and ready to draw.
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub(crate) origin: DVec3,
    /// Each node's pivot. It is `None` where the origin was subtracted from the vertices, and so is
    /// every node's pivot.
    pub(crate) node_pivots: Option<Vec<DVec3>>,
    pub(crate) scenes: Vec<Option<String>>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) node_table: Arc<NodeTable>,
    pub(crate) cameras: Vec<NamedLens>,
    pub(crate) animations: Vec<Animation>,
    pub(crate) joints: Vec<Joint>,
    pub(crate) variants: Vec<String>,
    /// The nodes whose mesh depends on the variant.
    pub(crate) variant_nodes: Vec<(usize, Arc<MeshVariants>)>,
    pub(crate) summary: Summary,
    pub(crate) warnings: Vec<String>,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) missing_files: Vec<PathBuf>,
    pub(crate) source: Option<Source>,
    pub(crate) variant: Option<usize>,
    /// The options to read the file again with, if its variants are composed.
    pub(crate) composition_options: Option<LoadOptions>,
    pub(crate) is_damaged: bool,
    pub(crate) lacks_textures: bool,
    pub(crate) lacks_materials: bool,
    /// Whether the model faces −Z by its format's convention, and not +Z as glTF's models do.
    pub(crate) faces_backwards: bool,
    /// The rotation that has turned the up axis which the file declares to +Y.
    pub(crate) upright: Quat,
    /// Whether `upright` follows its format's custom, and not a declaration in the file. The command
    /// then keeps the file's axes for its cameras.
    pub(crate) is_upright_by_custom: bool,
    pub(crate) is_placeholder: bool,
}

impl Model {
    /// Reads a file with one of the [`EXTENSIONS`](crate::EXTENSIONS), and the files that it refers to.
    pub fn load(source: impl Into<Source>) -> Result<Self> {
        Self::load_with(source, &LoadOptions::default())
    }

    /// As [`load`](Self::load), with options.
    pub fn load_with(source: impl Into<Source>, options: &LoadOptions) -> Result<Self> {
        loading::load(&source.into(), options)
    }

    /// The point of the file's coordinates from which the model's nodes are measured.
    ///
    /// It is zero unless the model lies so far out that single precision would blur it.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// The name of each scene that a glTF file defines.
    pub fn scenes(&self) -> &[Option<String>] {
        &self.scenes
    }

    /// The model's nodes, parents first. Joints from outside the scene are there too, and carry nothing.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Each camera that the file defines.
    pub fn cameras(&self) -> &[NamedLens] {
        &self.cameras
    }

    /// The model's animations.
    pub fn animations(&self) -> &[Animation] {
        &self.animations
    }

    /// The joints of a robot from a URDF or MJCF file. A URDF's fixed joints are not among them.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// The name of each set of materials that the model offers through `KHR_materials_variants`,
    /// or of each choice in a USD file, as `set=variant`.
    pub fn variants(&self) -> &[String] {
        &self.variants
    }

    /// The same model in one of its [variants](Self::variants), if that exists. A USD file is read
    /// again for that, and [`Source::with_variant`] tells why if that fails.
    pub fn with_variant(&self, index: usize) -> Option<Self> {
        if let (Some(options), Some(source)) = (&self.composition_options, &self.source) {
            let source = source.clone().with_variant(self.variants.get(index)?);
            return Self::load_with(source, options).ok();
        }
        // A placeholder stands for a model that may well have it.
        if index >= self.variants.len() && !self.is_placeholder {
            return None;
        }
        let mut model = Self { variant: Some(index), ..self.clone() };
        for (node, meshes) in &self.variant_nodes {
            let mesh = meshes.by_variant.get(&index).unwrap_or(&meshes.default);
            model.nodes[*node].mesh = Some(mesh.clone());
        }
        model.set_part_origins();
        Some(model)
    }

    /// The variant that the model is in, if one was chosen.
    pub fn variant(&self) -> Option<usize> {
        self.variant
    }

    /// The file that the model was read from.
    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    /// Whether the model is empty because its file could not be read.
    pub fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    /// How much the file defines.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Whatever was dropped, replaced or guessed while the model was read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the model names a texture that is missing or cannot be read.
    pub fn lacks_textures(&self) -> bool {
        self.lacks_textures
    }

    /// Whether the model names a material, or a file of materials, that is missing.
    pub fn lacks_materials(&self) -> bool {
        self.lacks_materials
    }

    /// The rotation that turns the model's front to +Z, as glTF asks. It is half a turn for an
    /// avatar of VRM 0.x.
    pub fn front_rotation(&self) -> Quat {
        if self.faces_backwards { Quat::from_xyzw(0.0, 1.0, 0.0, 0.0) } else { Quat::IDENTITY }
    }

    /// The model's own file, and every other that was read for it.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The paths at which the model's missing files were expected.
    pub(crate) fn missing_files(&self) -> &[PathBuf] {
        &self.missing_files
    }

    /// The number of triangles that the model's nodes draw, counting each instance.
    pub fn triangle_count(&self) -> u64 {
        let of_primitive = |part: &Primitive| part.geometry.get().triangle_count() as u64;
        let mut counts = HashMap::new();
        let of_mesh = |mesh: &Mesh| -> u64 {
            let count = || mesh.primitives().iter().map(of_primitive).sum();
            *counts.entry(mesh.address()).or_insert_with(count)
        };
        self.nodes.iter().flat_map(|node| &node.mesh).map(of_mesh).sum()
    }

    pub(crate) fn has_geometry(&self) -> bool {
        self.primitives().any(|part| !part.geometry.get().is_empty())
    }

    pub(crate) fn lacks_texture_coordinates(&self) -> bool {
        self.primitives().any(|part| {
            let geometry = part.geometry.get();
            geometry.vertices().uv_sets.is_empty()
                && geometry.triangle_count() > 0
                && !part.material.get().textures.is_empty()
        })
    }

    /// The model's distinct images.
    pub(crate) fn images(&self) -> Vec<Handle<Image>> {
        let materials: BTreeMap<_, _> =
            self.primitives().map(|p| (p.material.id(), &p.material)).collect();
        let mut images = BTreeMap::new();
        for material in materials.values() {
            images
                .extend(material.get().textures.values().map(|t| (t.image.id(), t.image.clone())));
        }
        images.into_values().collect()
    }

    /// Gives each geometry, material and image its first use as its origin, by which a scene file
    /// names it.
    pub(crate) fn set_part_origins(&self) {
        let Some(source) = &self.source else { return };
        let variant = self.variant_key();
        for (node, mesh) in self.meshes() {
            for (primitive, Primitive { geometry, material }) in
                mesh.primitives().iter().enumerate()
            {
                let origin = |slot| {
                    Origin::ModelPart(ModelPart {
                        model: source.clone(),
                        variant: variant.clone(),
                        table: Some(Arc::clone(&self.node_table)),
                        node,
                        primitive,
                        slot,
                    })
                };
                geometry.set_origin(|| origin(None));
                material.set_origin(|| {
                    for (&slot, texture) in &material.get().textures {
                        texture.image.set_origin(|| origin(Some(slot)));
                    }
                    origin(None)
                });
            }
        }
    }

    /// The model's distinct meshes, each with the first node that has it.
    pub(crate) fn meshes(&self) -> impl Iterator<Item = (usize, &Mesh)> {
        let mut seen = FxHashSet::default();
        let all = self.nodes.iter().enumerate().filter_map(|(i, n)| Some((i, n.mesh.as_ref()?)));
        all.filter(move |(_, mesh)| seen.insert(mesh.address()))
    }

    /// The primitives of the model's distinct meshes.
    pub(crate) fn primitives(&self) -> impl Iterator<Item = &Primitive> {
        self.meshes().flat_map(|(_, mesh)| mesh.primitives())
    }
}

/// What a scene needs of a [`Model`], to keep overrides when the model is exported again.
pub trait ModelExt: Sized {
    /// The point of a node's coordinates in the file that has become its zero, to keep numbers small.
    fn node_pivot(&self, node: usize) -> DVec3;

    /// The name for the root of a copy from `path`: the file's stem, with its extension if a search
    /// for a robot's link would otherwise end at the root.
    fn root_name(&self, path: &std::path::Path) -> String;

    /// The path of names of each node.
    fn node_table(&self) -> &Arc<NodeTable>;

    /// As [`Model::with_variant`]. A name that the model lacks is kept, with the default materials.
    fn with_variant_key(&self, key: &VariantKey) -> Option<Self>;

    /// The name of the chosen variant, or its index if the name is not unique.
    fn variant_key(&self) -> Option<VariantKey>;

    /// Whether the model was turned upright because its file declares another up axis than +Y.
    fn is_turned_upright(&self) -> bool;

    /// The rotation that stood the model upright, if only the custom of its format asks for it.
    fn customary_upright(&self) -> Option<Quat>;
}

impl ModelExt for Model {
    fn is_turned_upright(&self) -> bool {
        (self.upright * glam::Vec3::Y).y < 0.5
    }

    fn customary_upright(&self) -> Option<Quat> {
        self.is_upright_by_custom.then_some(self.upright)
    }

    fn node_pivot(&self, node: usize) -> DVec3 {
        match &self.node_pivots {
            Some(pivots) => pivots.get(node).copied().unwrap_or_default(),
            None => self.origin,
        }
    }

    fn root_name(&self, path: &std::path::Path) -> String {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_taken = !self.joints.is_empty()
            && self.nodes.iter().any(|node| node.name.as_deref() == Some(&stem));
        if is_taken { path.file_name().unwrap_or_default().to_string_lossy() } else { stem }.into()
    }

    fn node_table(&self) -> &Arc<NodeTable> {
        &self.node_table
    }

    fn with_variant_key(&self, key: &VariantKey) -> Option<Self> {
        let name = match key {
            VariantKey::Index(index) => return self.with_variant(*index),
            VariantKey::Name(name) => name,
        };
        if let Some(index) = self.variants.iter().position(|variant| variant == name) {
            return self.with_variant(index);
        }
        let mut model = self.clone();
        model.variants.push(name.clone());
        model.with_variant(self.variants.len())
    }

    fn variant_key(&self) -> Option<VariantKey> {
        if let Some(selection) = self.source.as_ref().and_then(Source::variant) {
            return Some(VariantKey::Name(selection.into()));
        }
        let index = self.variant?;
        let is_unique = |name| self.variants.iter().filter(|&other| other == name).count() == 1;
        Some(match self.variants.get(index) {
            Some(name) if is_unique(name) => VariantKey::Name(name.clone()),
            _ => VariantKey::Index(index),
        })
    }
}

impl From<&Model> for Handle<Model> {
    /// Copies the model's nodes, and shares their meshes.
    fn from(model: &Model) -> Self {
        Self::new(model.clone())
    }
}
