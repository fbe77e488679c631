//! What a model file holds.

use std::path::{Path, PathBuf};

use crate::{Lens, Light, Mesh, Result, Transform, gltf};

/// One node of a model's hierarchy.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Node {
    /// Its name in the file.
    pub name: Option<String>,
    /// The index of its parent, which comes before it.
    pub parent: Option<usize>,
    /// Its place, relative to its parent.
    pub transform: Transform,
    /// What it looks like.
    pub mesh: Option<Mesh>,
    /// The light that it carries.
    pub light: Option<Light>,
    /// The index of the camera that it carries.
    pub camera: Option<usize>,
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
    /// The name of each animation.
    pub animations: Vec<Option<String>>,
}

/// The default scene of a model file, decoded and ready to draw.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) nodes: Vec<Node>,
    pub(crate) cameras: Vec<(Option<String>, Lens)>,
    pub(crate) summary: Summary,
    pub(crate) warnings: Vec<String>,
    pub(crate) files: Vec<PathBuf>,
}

impl Model {
    /// Reads a glTF 2.0 or GLB file, with the buffers and images that it refers to.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        gltf::load(path.as_ref())
    }

    /// Its nodes, parents first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The name and lens of each camera that the file defines.
    pub fn cameras(&self) -> &[(Option<String>, Lens)] {
        &self.cameras
    }

    /// How much the file defines.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Whatever was dropped, replaced or guessed while reading it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The model's own file, and every other that it names.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The triangles that its nodes draw, counting each instance.
    pub fn triangle_count(&self) -> u64 {
        let primitives = self.nodes.iter().flat_map(|node| &node.mesh).flat_map(Mesh::primitives);
        primitives.map(|primitive| primitive.geometry.get().triangle_count() as u64).sum()
    }
}
