//! The archive: its root model, the models that this refers to, and their images.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use rayon::prelude::*;

use super::part::{Object, Part, Reference};
use super::slicers::Project;
use super::stream;
use crate::loading::{LoadContext, Result, broken, collect_in_order};

pub(super) struct Package {
    pub parts: Vec<Part>,
    pub project: Project,
    /// The index of the part that each `path` of a reference names.
    part_indices: HashMap<String, usize>,
}

/// An object's part, and its id there.
pub(super) type ObjectKey = (usize, u32);

/// The entry that a part name means. Part names are URLs, but not every writer escapes them.
fn find(name: &str, loading: &LoadContext) -> Result<PathBuf> {
    loading.find(loading.path, &[name, &percent_decode_str(name).decode_utf8_lossy()])
}

/// Reads an entry, and names it in any error.
pub(super) fn read_entry<T>(
    path: &Path,
    loading: &LoadContext,
    parse: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<T> {
    let name = path.strip_prefix(loading.path).unwrap_or(path);
    parse(&loading.read(path)?).map_err(|error| error.at(format_args!("{name:?}")))
}

impl Package {
    pub const ROOT: usize = 0;

    pub fn read(bytes: Vec<u8>, loading: &LoadContext) -> Result<Self> {
        let entries = loading.mount(loading.path, bytes)?;
        let entry = |name: &str| {
            let wanted = loading.path.join(name);
            entries.iter().find(|entry| entry.as_os_str().eq_ignore_ascii_case(&wanted)).cloned()
        };
        let root = match entry("_rels/.rels").map(|path| start_part(&path, loading)).transpose()? {
            Some(Some(name)) => find(&name, loading)?,
            _ => {
                loading.warn("its _rels/.rels names no model, so the usual one was taken".into());
                entry("3D/3dmodel.model").ok_or("it is a ZIP archive that has no 3MF model")?
            }
        };
        let project = Project::read(entry, loading)?;
        let mut package = Self { parts: Vec::new(), project, part_indices: HashMap::new() };
        package.read_parts(root, loading)?;
        package.read_images(loading)?;
        Ok(package)
    }

    /// The object that a reference in the part `from` means.
    pub fn resolve(&self, from: usize, reference: &Reference) -> Result<(ObjectKey, &Object)> {
        let part = reference.path.as_ref().map_or(from, |path| self.part_indices[path]);
        let id = reference.id;
        let object = self.parts[part].objects.get(&id).ok_or_else(|| match &reference.path {
            Some(path) => broken!("{path:?} has no object {id}"),
            None => broken!("there is no object {id}"),
        })?;
        Ok(((part, id), object))
    }

    /// Reads the root, and then the parts that those so far name, in parallel and each once.
    fn read_parts(&mut self, root: PathBuf, loading: &LoadContext) -> Result<()> {
        let mut indices = HashMap::from([(root.clone(), Self::ROOT)]);
        let mut unread = vec![root];
        while !unread.is_empty() {
            let read = |path: PathBuf| read_entry(&path, loading, |xml| Part::read(xml, loading));
            let parts = collect_in_order(std::mem::take(&mut unread).into_par_iter().map(read))?;
            let references = parts.iter().flat_map(Part::references);
            for name in BTreeSet::from_iter(references.filter_map(|one| one.path.as_ref())) {
                let next = indices.len();
                let index = *indices.entry(find(name, loading)?).or_insert_with_key(|path| {
                    unread.push(path.clone());
                    next
                });
                self.part_indices.insert(name.clone(), index);
            }
            self.parts.extend(parts);
        }
        Ok(())
    }

    fn read_images(&mut self, loading: &LoadContext) -> Result<()> {
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for texture in self.parts.iter_mut().flat_map(|part| part.properties.textures.values_mut())
        {
            match find(&texture.path, loading) {
                Ok(path) => users.entry(path).or_default().push(texture),
                Err(error) => loading.leave_out_texture(error)?,
            }
        }
        collect_in_order(users.into_par_iter().map(|(path, textures)| {
            match loading.read_image(&path) {
                Ok(image) => textures.into_iter().for_each(|one| one.image = Some(image.clone())),
                Err(error) => loading.leave_out_texture(error)?,
            }
            Ok(())
        }))?;
        Ok(())
    }
}

/// The name of the root model, in the package's relationships.
fn start_part(relationships: &Path, loading: &LoadContext) -> Result<Option<String>> {
    read_entry(relationships, loading, |bytes| {
        stream::parse(bytes, loading, |xml, root| {
            while let Some(tag) = xml.child_of(&root)? {
                if tag.get("Type")?.is_some_and(|kind| kind.ends_with("/3dmodel")) {
                    return tag.get("Target");
                }
            }
            Ok(None)
        })
    })
}
