//! Reads the meshes and images that a robot names, in parallel and each once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use glam::DAffine3;
use rayon::prelude::*;

use crate::loading::{LoadContext, LoadError, Result, collect_in_order};
use crate::{Handle, Image, Mesh, Model};

/// The ways to write a file's name below the model's folder, in order of preference.
pub(super) type Spellings = Vec<String>;

fn borrowed(spellings: &Spellings) -> Vec<&str> {
    spellings.iter().map(String::as_str).collect()
}

pub(super) fn note(loading: &LoadContext, spellings: &Spellings) {
    loading.note_reference(loading.folder(), &borrowed(spellings));
}

pub(super) fn find(loading: &LoadContext, spellings: &Spellings) -> Result<PathBuf> {
    loading.find(loading.folder(), &borrowed(spellings))
}

/// What `read` makes of each file that can be read. `leave_out` is told of the others.
fn read_each<T: Clone + Send>(
    loading: &LoadContext,
    names: impl IntoIterator<Item = Spellings>,
    read: impl Fn(&Path) -> Result<T> + Sync,
    leave_out: impl Fn(LoadError) -> Result<()> + Sync,
) -> Result<BTreeMap<Spellings, T>> {
    let mut files = BTreeMap::<PathBuf, (PathBuf, Vec<Spellings>)>::new();
    for name in BTreeSet::from_iter(names) {
        match find(loading, &name) {
            Ok(path) => {
                let real = path.canonicalize().unwrap_or_else(|_| path.clone());
                files.entry(real).or_insert((path, Vec::new())).1.push(name);
            }
            Err(error) => leave_out(error)?,
        }
    }
    let by_file = files.into_par_iter().map(|(_, (path, names))| match read(&path) {
        Ok(value) => Ok(names.into_iter().map(|name| (name, value.clone())).collect()),
        Err(error) => leave_out(error).map(|()| Vec::new()),
    });
    Ok(collect_in_order(by_file)?.into_iter().flatten().collect())
}

pub(super) fn read_images(
    loading: &LoadContext,
    names: impl IntoIterator<Item = Spellings>,
) -> Result<BTreeMap<Spellings, Handle<Image>>> {
    let leave_out = |error| loading.leave_out_texture(error);
    read_each(loading, names, |path| loading.read_image(path), leave_out)
}

pub(super) fn read_meshes<T: Clone + Send>(
    loading: &LoadContext,
    names: impl IntoIterator<Item = Spellings>,
    read: impl Fn(&Path) -> Result<T> + Sync,
) -> Result<BTreeMap<Spellings, T>> {
    read_each(loading, names, read, |error| leave_out_mesh(loading, error))
}

/// Warns that a mesh is left out, unless the error is an exceeded limit.
pub(super) fn leave_out_mesh(loading: &LoadContext, error: LoadError) -> Result<()> {
    loading.warn(format!("{}; the mesh was left out", error.into_warning()?));
    Ok(())
}

/// Each mesh that a file shows, with its place in that file's own axes, in metres. A robot's
/// description places its meshes, so ROS and MuJoCo ignore any up axis that they declare.
pub(super) fn placed_meshes(part: &Model) -> Vec<(DAffine3, Mesh)> {
    let file_from_model = DAffine3::from_quat(part.upright.as_dquat().normalize().inverse())
        * DAffine3::from_translation(part.origin);
    let mut places = Vec::<(DAffine3, bool)>::with_capacity(part.nodes.len());
    let mut meshes = Vec::new();
    for node in &part.nodes {
        let (above, is_shown) = node.parent.map_or((file_from_model, true), |index| places[index]);
        let (place, is_shown) =
            (above * node.transform.matrix().as_daffine3(), is_shown && node.visible);
        places.push((place, is_shown));
        meshes.extend(node.mesh.clone().filter(|_| is_shown).map(|mesh| (place, mesh)));
    }
    meshes
}
