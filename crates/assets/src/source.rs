//! Where an asset came from, so that it can be shared, watched and named in a scene file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Slot;
use crate::internal::NodeTable;

/// A file to load an asset from. Any path converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source(Arc<Place>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    /// The path as the caller spelled it, for messages.
    as_given: PathBuf,
    absolute: PathBuf,
    scene: Option<String>,
    variant: Option<String>,
}

impl Source {
    /// Takes one of a glTF file's scenes, by name or else by index, in place of its default one.
    #[must_use]
    pub fn with_scene(self, name_or_index: impl Into<String>) -> Self {
        Self(Arc::new(Place { scene: Some(name_or_index.into()), ..Place::clone(&self.0) }))
    }

    /// Composes a USD file with other variants, as in `color=red,wheels=wide`. A glTF file's
    /// variants come from [`Model::with_variant`](crate::Model::with_variant).
    #[must_use]
    pub fn with_variant(self, selection: impl Into<String>) -> Self {
        Self(Arc::new(Place { variant: Some(selection.into()), ..Place::clone(&self.0) }))
    }

    /// The variants of a USD file that were chosen.
    pub fn variant(&self) -> Option<&str> {
        self.0.variant.as_deref()
    }

    /// The file's absolute path.
    pub fn path(&self) -> &Path {
        &self.0.absolute
    }

    /// The glTF scene that was chosen.
    pub fn scene(&self) -> Option<&str> {
        self.0.scene.as_deref()
    }

    /// The path as it was given, for as long as that still means the same file.
    pub(crate) fn spelling(&self) -> &Path {
        let Place { as_given, absolute, .. } = &*self.0;
        if resolve(as_given) == *absolute { as_given } else { absolute }
    }
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        let path = path.as_ref();
        Self(Arc::new(Place {
            as_given: path.into(),
            absolute: resolve(path),
            scene: None,
            variant: None,
        }))
    }
}

/// Resolves the links among a path's folders. A link in place of the file itself stays, since the
/// files that a model names lie beside the link.
fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or(path.into());
    let real = absolute.ancestors().skip(1).find_map(|folder| {
        Some(folder.canonicalize().ok()?.join(absolute.strip_prefix(folder).ok()?))
    });
    real.unwrap_or(absolute)
}

/// Where an asset can be read again.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The asset is a whole file.
    File(Source),
    /// The asset lies inside a model.
    ModelPart(ModelPart),
    /// The asset was made in memory, and a scene keeps it in a file of this name.
    Sidecar(String),
    /// The asset is a placeholder for such a file, which could not be read.
    MissingSidecar(Source),
}

/// How a scene file refers to a variant. A name outlasts an export in another order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(untagged, expecting = "a variant must be a name or an index")]
pub enum VariantKey {
    /// The variant's place in the file.
    Index(usize),
    /// The variant's name, which no other has.
    Name(String),
}

impl std::fmt::Display for VariantKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Index(index) => write!(f, "{index}"),
            Self::Name(name) => write!(f, "{name:?}"),
        }
    }
}

/// The geometry or material of a model's primitive, or one of that material's images.
#[derive(Clone, Debug)]
pub struct ModelPart {
    /// The model's file.
    pub model: Source,
    /// The variant that the model is in.
    pub variant: Option<VariantKey>,
    /// The table that `node` is a key of. Without one, `node` is an index.
    pub table: Option<Arc<NodeTable>>,
    /// The first node that uses the asset.
    pub node: usize,
    /// The index of the primitive in that node's mesh.
    pub primitive: usize,
    /// The texture's slot, if the asset is an image.
    pub slot: Option<Slot>,
}
