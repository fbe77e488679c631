//! The formats that are written, and the choice among them.

use std::path::Path;

use super::gltf::write::{Export, GltfFormat};

/// The format of an exported file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    /// The whole scene, as glTF.
    Gltf(GltfFormat),
    /// The scene's Gaussian splats, as one cloud.
    Ply,
}

impl ExportFormat {
    /// The format that a path's extension asks for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "glb" => Some(Self::Gltf(GltfFormat::Binary)),
            "gltf" => Some(Self::Gltf(GltfFormat::Text)),
            "ply" => Some(Self::Ply),
            _ => None,
        }
    }

    /// The bytes of the file, and a warning for each kind of thing that it cannot hold. The error
    /// says why there can be no such file.
    pub fn encode(self, export: &Export) -> Result<(Vec<u8>, Vec<String>), String> {
        match self {
            Self::Gltf(format) => export.encode(format),
            Self::Ply => super::ply::encode_splats(export),
        }
    }
}
