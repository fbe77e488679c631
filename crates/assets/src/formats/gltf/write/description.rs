//! What a scene hands to the writer. It need not keep any of glTF's rules.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};

use crate::{AssetId, Handle, Lens, Light, Material, Mesh, Model, Primitive, Transform};

/// All that goes into one glTF file.
#[derive(Debug, Default)]
pub struct Export {
    /// Where the zero of the nodes lies in the file's coordinates.
    pub origin: DVec3,
    /// The nodes, parents first.
    pub nodes: Vec<ExportNode>,
    /// The skins that nodes refer to.
    pub skins: Vec<ExportSkin>,
    /// The cameras, in the order that the file is to have them.
    pub cameras: Vec<ExportCamera>,
    /// The names of the material variants.
    pub variants: Vec<String>,
    /// The copies of models that have animations.
    pub copies: Vec<ExportCopy>,
    /// The animations.
    pub clips: Vec<ExportClip>,
}

/// A node as it is shown.
#[derive(Debug, Default)]
pub struct ExportNode {
    /// The node's name.
    pub name: Option<String>,
    /// The index of the node's parent.
    pub parent: Option<usize>,
    /// The node's transform, relative to its parent.
    pub transform: Transform,
    /// Whether the node and its descendants are hidden.
    pub is_hidden: bool,
    /// What the node draws.
    pub primitives: Vec<ExportPrimitive>,
    /// Multiplies the base colours of the node's own primitives.
    pub tint: Option<Vec3>,
    /// The weight of each morph target. Missing ones are 0.
    pub morph_weights: Vec<f32>,
    /// The index of the node's skin.
    pub skin: Option<usize>,
    /// The light that the node carries.
    pub light: Option<Light>,
    /// The index of the camera that the node carries.
    pub camera: Option<usize>,
}

/// A primitive as it is shown, with its other materials.
#[derive(Debug)]
pub struct ExportPrimitive {
    /// The geometry, and the material that it is shown in.
    pub primitive: Primitive,
    /// The index of each variant that has another material, with that material.
    pub variants: Vec<(usize, Handle<Material>)>,
}

/// For each joint, its node and its inverse bind matrix.
#[derive(Debug)]
pub struct ExportSkin(pub Vec<(usize, Affine3A)>);

/// A camera that one node carries.
#[derive(Debug)]
pub struct ExportCamera {
    /// The camera's name.
    pub name: Option<String>,
    /// The camera's lens, which is valid and in the units of the world.
    pub lens: Lens,
}

/// How a model's animations reach one copy of it.
#[derive(Debug)]
pub struct ExportCopy {
    /// The model.
    pub model: Arc<Model>,
    /// The node for each of the model's, unless that was removed.
    pub nodes: Vec<Option<usize>>,
    /// The materials that the copy has to itself, by the ids of the model's.
    pub materials: BTreeMap<AssetId, AssetId>,
    /// The clip whose pose the nodes and materials hold.
    pub posed_by: Option<usize>,
    /// Added to the translations of the model's roots.
    pub shift: Vec3,
    /// Scales the lengths of lights and volumes.
    pub unit: f32,
    /// Scales the lengths of lenses.
    pub lens_scale: f32,
}

/// An animation of the file, which may play clips of several copies at once.
#[derive(Debug, Default)]
pub struct ExportClip {
    /// The animation's name.
    pub name: Option<String>,
    /// The index of each copy, and of the clip that it plays.
    pub parts: Vec<(usize, usize)>,
}

/// Each node whose mesh depends on the variant, with its mesh in each of the model's variants.
pub fn variant_meshes(model: &Model) -> impl Iterator<Item = (usize, Vec<&Mesh>)> {
    model.variant_nodes.iter().map(|(node, meshes)| {
        let mesh = |variant| meshes.by_variant.get(&variant).unwrap_or(&meshes.default);
        (*node, (0..model.variants.len()).map(mesh).collect())
    })
}
