//! The table of the formats that are read, and the remedy for those that are not.

use std::path::Path;

use super::{gltf, obj, ply, points, splats, stl};
use crate::Model;
use crate::files::OpenFile;
use crate::loading::{LoadContext, LoadError, Result};

/// The reader of one format.
pub(crate) struct Importer {
    extensions: &'static [&'static str],
    pub(super) read: fn(&LoadContext, OpenFile) -> Result<Model>,
    /// Whether a file can have several scenes, of which the reader chooses one.
    pub(super) has_scenes: bool,
    /// Whether a variant can change anything, so that the reader must compose the file anew.
    composes_variants: bool,
    /// The folders beside its own that such a model may read, besides those for textures.
    pub siblings: &'static [&'static str],
    /// Whether such a model may read its ROS package, and the packages beside that.
    pub reads_packages: bool,
    /// Tells a file of this format from others, where its extension is not its own.
    recognizes: Option<fn(&Path) -> bool>,
}

const IMPORTERS: &[Importer] = &[
    Importer { has_scenes: true, ..Importer::new(&["gltf", "glb", "vrm"], gltf::read) },
    Importer::new(&["obj"], obj::read),
    Importer::new(&["stl"], stl::read),
    Importer::new(&["ply"], ply::read),
    Importer::new(&["splat"], splats::raw::read),
    #[cfg(feature = "spz")]
    Importer::new(&["spz"], splats::spz::read),
    #[cfg(feature = "las")]
    Importer::new(&["las", "laz"], points::las::read),
    Importer::new(&["pcd"], points::pcd::read),
    Importer::new(&["xyz", "xyzn", "xyzrgb", "pts"], points::xyz::read),
    #[cfg(feature = "fbx")]
    Importer::new(&["fbx"], super::fbx::read),
    #[cfg(feature = "usd")]
    Importer {
        composes_variants: true,
        siblings: &["assets", "geo", "payloads", "props"],
        ..Importer::new(&["usd", "usda", "usdc", "usdz"], super::usd::read)
    },
    #[cfg(feature = "3mf")]
    Importer::new(&["3mf"], super::three_mf::read),
    #[cfg(feature = "collada")]
    Importer::new(&["dae"], super::collada::read),
    #[cfg(feature = "urdf")]
    Importer::robot(&["urdf"]),
    #[cfg(feature = "mjcf")]
    Importer::robot(&["mjcf"]),
    #[cfg(any(feature = "mjcf", feature = "urdf"))]
    Importer { recognizes: Some(super::robot::is_robot), ..Importer::robot(&["xml"]) },
];

const BLENDER: &str = "Convert it to glTF with Blender";

/// The formats that are not read, each with its extensions, its name and the remedy.
const UNSUPPORTED: &[(&[&str], &str, &str)] = &[
    (&["fbx"], "FBX", "Turn on Pyrolith's feature `fbx`"),
    (&["usd", "usda", "usdc", "usdz"], "USD", "Turn on Pyrolith's feature `usd`"),
    (&["3mf"], "3MF", "Turn on Pyrolith's feature `3mf`"),
    (&["dae"], "COLLADA", "Turn on Pyrolith's feature `collada`"),
    (&["urdf"], "URDF", "Turn on Pyrolith's feature `urdf`"),
    (&["mjcf"], "MJCF", "Turn on Pyrolith's feature `mjcf`"),
    (&["las", "laz"], "LAS", "Turn on Pyrolith's feature `las`"),
    (&["e57", "ptx"], "a laser scan in a format that is not read", "Convert it to LAZ with PDAL"),
    (&["xacro"], "a xacro macro", "Convert it to URDF with `xacro FILE > robot.urdf`"),
    (&["abc"], "Alembic", BLENDER),
    (
        &["max", "c4d", "ma", "mb", "skp", "3dm"],
        "a modelling program's own file",
        "Export it as glTF from there",
    ),
    (&["spz"], "SPZ", "Turn on Pyrolith's feature `spz`"),
    (
        &["ksplat", "sog"],
        "a viewer's own format of Gaussian splats",
        "Convert it to PLY with `npx @playcanvas/splat-transform FILE splats.ply`",
    ),
    (&["drc"], "a bare Draco mesh", "Convert it to PLY with draco_decoder"),
    (&["blend"], "a Blender file", "Export it as glTF from Blender"),
    (&["step", "stp"], "STEP", "Convert it to glTF with FreeCAD or Mayo"),
    (&["iges", "igs"], "IGES", "Convert it to glTF with FreeCAD or Mayo"),
    (
        &["3ds", "off", "wrl", "x3d", "lwo", "dxf", "ifc", "amf"],
        "in a format that is not read",
        "Convert it to glTF with Assimp",
    ),
];

/// The files that users mistake for models, in the same layout.
const NOT_MODELS: &[(&[&str], &str, &str)] = &[
    (&["mtl"], "a list of materials", "Open the OBJ file that uses it"),
    (&["zip", "7z", "rar", "gz"], "an archive", "Unpack it first"),
];

/// The extensions of the models that can be read, which depend on the Cargo features.
pub const EXTENSIONS: &[&str] = {
    const LISTED: ([&str; 32], usize) = {
        let (mut all, mut count, mut row) = ([""; 32], 0, 0);
        while row < IMPORTERS.len() {
            let mut rest = IMPORTERS[row].extensions;
            while let [first, others @ ..] = rest {
                (all[count], rest) = (first, others);
                count += 1;
            }
            row += 1;
        }
        (all, count)
    };
    LISTED.0.split_at(LISTED.1).0
};

impl Importer {
    const fn new(
        extensions: &'static [&'static str],
        read: fn(&LoadContext, OpenFile) -> Result<Model>,
    ) -> Self {
        Self {
            extensions,
            read,
            has_scenes: false,
            composes_variants: false,
            siblings: &[],
            reads_packages: false,
            recognizes: None,
        }
    }

    #[cfg(any(feature = "mjcf", feature = "urdf"))]
    const fn robot(extensions: &'static [&'static str]) -> Self {
        Self {
            siblings: &["assets", "mesh", "meshes"],
            reads_packages: true,
            ..Self::new(extensions, super::robot::read)
        }
    }

    /// The importer that a file's extension chooses.
    pub fn of(path: &Path) -> Option<&'static Self> {
        let extension = extension_of(path);
        IMPORTERS.iter().find(|importer| importer.extensions.contains(&extension.as_str()))
    }
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Whether a search for models should take this file. An XML file counts only if it is a robot.
pub fn is_model(path: &Path) -> bool {
    Importer::of(path).is_some_and(|importer| importer.recognizes.is_none_or(|test| test(path)))
}

/// Whether a file's variants are chosen by [`Source::with_variant`](crate::Source::with_variant).
pub fn composes_variants(path: &Path) -> bool {
    Importer::of(path).is_some_and(|importer| importer.composes_variants)
}

/// Whether a lower-case extension that no importer has is that of a model.
pub fn is_unsupported_model(extension: &str) -> bool {
    UNSUPPORTED.iter().any(|(extensions, ..)| extensions.contains(&extension))
}

pub(super) fn unsupported(path: &Path) -> LoadError {
    let extension = extension_of(path);
    let mut known = UNSUPPORTED.iter().chain(NOT_MODELS);
    match known.find(|(extensions, ..)| extensions.contains(&extension.as_str())) {
        Some((_, name, remedy)) => LoadError::unsupported(format!("it is {name}"), remedy),
        None => LoadError::unsupported(
            format!("its extension is none of {}", EXTENSIONS.join(", ")),
            "Rename it, or convert it to glTF with Blender",
        ),
    }
}
