//! The folders that a model may read, since a downloaded file can name any path on the machine.

use std::path::{Path, PathBuf};

use super::LoadOptions;
use crate::formats::Importer;
use crate::{Error, Result};

/// What modelling programs and data sets call the folders that they put beside a model's own.
pub(super) const CONVENTIONAL_SIBLINGS: &[&str] = &[
    "image",
    "images",
    "img",
    "map",
    "maps",
    "material",
    "materials",
    "mtl",
    "sourceimages",
    "tex",
    "texture",
    "textures",
];

/// A robot's ROS package is at most so many folders above its own.
const PACKAGE_LEVELS: usize = 4;

/// The folders that may be read on one file's behalf. Paths are judged by where they really lead.
#[derive(Clone, Debug)]
pub struct ReadBound {
    roots: Vec<PathBuf>,
    /// The folders whose children with conventional names may be read too.
    parents: Vec<PathBuf>,
    /// The conventional names that the model's format adds to those of every format.
    siblings: &'static [&'static str],
    /// The folders that hold a robot's ROS package. The other packages in them may be read too.
    workspaces: Vec<PathBuf>,
    are_roots_given: bool,
}

impl ReadBound {
    /// The asset roots of `options`, or else the surroundings of the model at `path`.
    pub fn of_model(path: &Path, options: &LoadOptions) -> Result<Self> {
        Self::around(&[path, &path.canonicalize().unwrap_or(path.into())], options)
    }

    /// The asset roots of `options`, if it has any.
    pub fn of_roots(options: &LoadOptions) -> Result<Option<Self>> {
        (!options.asset_roots.is_empty()).then(|| Self::around(&[], options)).transpose()
    }

    pub(super) fn around(files: &[&Path], options: &LoadOptions) -> Result<Self> {
        if !options.asset_roots.is_empty() {
            let real = |root: &PathBuf| {
                root.canonicalize().map_err(|cause| Error::Read { path: root.clone(), cause })
            };
            let roots = options.asset_roots.iter().map(real).collect::<Result<_>>()?;
            let (parents, workspaces) = Default::default();
            return Ok(Self { roots, parents, siblings: &[], workspaces, are_roots_given: true });
        }
        let real = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
        let mut roots: Vec<_> = files.iter().filter_map(|file| real(file.parent()?)).collect();
        let parents = roots.iter().filter_map(|root| Some(root.parent()?.into())).collect();
        let importer = files.first().and_then(|file| Importer::of(file));
        let is_robot = importer.is_some_and(|importer| importer.reads_packages);
        let packages = roots.iter().filter(|_| is_robot).filter_map(|root| enclosing_package(root));
        let workspaces = packages.filter_map(|package| Some(package.parent()?.into())).collect();
        roots.extend(options.searched_folder.as_deref().and_then(real));
        let siblings = importer.map_or(&[][..], |importer| importer.siblings);
        Ok(Self { roots, parents, siblings, workspaces, are_roots_given: false })
    }

    /// Whether something is at `path`, and may be read.
    pub fn contains(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        let is_in_sibling = |parent: &PathBuf| {
            let Some(name) = real.strip_prefix(parent).ok().and_then(|rest| rest.iter().next())
            else {
                return false;
            };
            CONVENTIONAL_SIBLINGS
                .iter()
                .chain(self.siblings)
                .any(|known| name.eq_ignore_ascii_case(known))
                && parent.join(name).is_dir()
        };
        let is_in_package = |workspace: &PathBuf| {
            let name = real.strip_prefix(workspace).ok().and_then(|rest| rest.iter().next());
            name.is_some_and(|name| is_package(&workspace.join(name)))
        };
        self.roots.iter().any(|root| real.starts_with(root))
            || self.parents.iter().any(is_in_sibling)
            || self.workspaces.iter().any(is_in_package)
    }

    /// The canonical paths of the bound's folders.
    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The folders whose ROS packages may be read.
    pub(crate) fn workspaces(&self) -> &[PathBuf] {
        &self.workspaces
    }

    /// Why a path outside the bound was refused, and the remedy. The text follows the path's name
    /// in a message.
    pub(crate) fn refusal(&self) -> String {
        if self.are_roots_given {
            let roots = self.roots.iter().map(|root| format!("{root:?}")).collect::<Vec<_>>();
            format!(
                "is not inside the asset root {} (add another --asset-root)",
                roots.join(" or ")
            )
        } else {
            "lies outside the model's surroundings (to allow it, give --asset-root a folder that \
             holds both)"
                .into()
        }
    }
}

fn enclosing_package(folder: &Path) -> Option<&Path> {
    folder.ancestors().take(PACKAGE_LEVELS + 1).find(|folder| is_package(folder))
}

fn is_package(folder: &Path) -> bool {
    folder.join("package.xml").is_file()
}
