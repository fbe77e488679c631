//! One model with its includes in place, its assets by name, and the models that it may attach.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compiler::Compiler;
use super::defaults::{self, Defaults};
use super::textures::FACE_FILES;
use crate::formats::robot::files::{self, Spellings};
use crate::formats::robot::tag::Tag;
use crate::loading::{LoadContext, LoadError, Result};

/// These bound the recursion through elements, across all includes, and through attached models.
const MAX_DEPTH: usize = 1024;
const MAX_MODEL_DEPTH: usize = 16;

pub(super) struct Spec {
    root: Tag,
    pub compiler: Compiler,
    pub defaults: Defaults,
    /// The folder of the model's file, from that of the file which is being loaded.
    folder: PathBuf,
    main_folder: PathBuf,
    /// The assets with their defaults, by kind and by name.
    assets: BTreeMap<String, HashMap<String, Tag>>,
    models: HashMap<String, Arc<Spec>>,
}

/// An asset, and the model whose settings apply to it.
#[derive(Clone, Copy)]
pub(super) struct Asset<'a> {
    pub spec: &'a Spec,
    pub tag: &'a Tag,
}

/// The models that have been read, by their real paths. One that is being read is `None`.
type Models = HashMap<PathBuf, Option<Arc<Spec>>>;

impl Spec {
    pub fn read(loading: &LoadContext, root: Tag) -> Result<Self> {
        let mut models = Models::from([(real(loading.path), None)]);
        Self::of_file(loading, root, loading.path, &mut models, 0)
    }

    fn of_file(
        loading: &LoadContext,
        mut root: Tag,
        path: &Path,
        models: &mut Models,
        depth: usize,
    ) -> Result<Self> {
        let main_folder = loading.folder().to_path_buf();
        let folder = relative_folder(path, &main_folder);
        insert_includes(loading, &mut root, path)?;
        let (compiler, defaults) = (Compiler::of(&root)?, Defaults::of(&root, loading)?);
        let (assets, attachable) = Default::default();
        let mut spec =
            Self { root, compiler, defaults, folder, main_folder, assets, models: attachable };
        spec.assets = spec.index_assets(loading)?;
        let mut attachable = HashMap::new();
        for tag in spec.in_sections("asset", "model") {
            let model = spec.read_model(loading, tag, models, depth)?;
            let name = tag.text("name").or(model.root.text("model")).unwrap_or("MuJoCo Model");
            attachable.insert(name.to_owned(), model);
        }
        Ok(Self { models: attachable, ..spec })
    }

    fn index_assets(
        &self,
        loading: &LoadContext,
    ) -> Result<BTreeMap<String, HashMap<String, Tag>>> {
        let mut assets = BTreeMap::<_, HashMap<_, _>>::new();
        for written in self.sections("asset").flat_map(|section| &section.children) {
            let mut tag = self.defaults.apply(written, defaults::MAIN)?;
            tag.reserve(1, loading)?;
            tag.children = written.children.clone();
            for attribute in ["file"].into_iter().chain(FACE_FILES) {
                if let Some(file) = (Asset { spec: self, tag: &tag }).file(attribute) {
                    files::note(loading, &file);
                }
            }
            let file_name = tag.text("file").and_then(|file| file.rsplit(['/', '\\']).next());
            let stem = file_name.map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem));
            if let Some(name) = tag.text("name").or(stem).map(str::to_owned) {
                assets.entry(tag.name().to_owned()).or_default().insert(name, tag);
            }
        }
        Ok(assets)
    }

    fn read_model(
        &self,
        loading: &LoadContext,
        tag: &Tag,
        models: &mut Models,
        depth: usize,
    ) -> Result<Arc<Self>> {
        let names = spellings(tag, &self.folder, &self.main_folder, "", tag.required("file")?);
        let path = files::find(loading, &names)?;
        match models.get(&real(&path)) {
            Some(Some(model)) => return Ok(Arc::clone(model)),
            Some(None) => return Err(tag.broken(format_args!("{path:?} holds itself, in a cycle"))),
            None if depth >= MAX_MODEL_DEPTH => {
                return Err(
                    tag.broken(format_args!("models nest more than {MAX_MODEL_DEPTH} deep"))
                );
            }
            None => _ = models.insert(real(&path), None),
        }
        let root = read_root(loading, &path)?;
        let model = Arc::new(Self::of_file(loading, root, &path, models, depth + 1)?);
        models.insert(real(&path), Some(Arc::clone(&model)));
        Ok(model)
    }

    /// The children of `<mujoco>` with this name. Each may come several times.
    pub fn sections(&self, name: &str) -> impl Iterator<Item = &Tag> {
        self.root.children_named(name)
    }

    /// Each `<worldbody>`. The search counts towards the budget, since each attachment repeats it.
    pub fn worlds(&self, loading: &LoadContext) -> Result<Vec<&Tag>> {
        loading.reserve(self.root.children.len(), size_of::<&Tag>(), "elements")?;
        Ok(self.sections("worldbody").collect())
    }

    pub fn in_sections(&self, section: &str, name: &str) -> impl Iterator<Item = &Tag> {
        self.sections(section).flat_map(move |section| section.children_named(name))
    }

    /// The last value that `<visual>` gives to a setting.
    pub fn visual_setting(&self, group: &str, attribute: &str) -> Result<Option<f64>> {
        let last =
            self.in_sections("visual", group).filter(|it| it.text(attribute).is_some()).last();
        last.map_or(Ok(None), |tag| tag.number(attribute))
    }

    /// The asset that an attribute of `user` names, if it has that attribute.
    pub fn asset(&self, user: &Tag, kind: &str) -> Result<Option<Asset<'_>>> {
        let Some(name) = user.text(kind) else { return Ok(None) };
        match self.assets.get(kind).and_then(|assets| assets.get(name)) {
            Some(tag) => Ok(Some(Asset { spec: self, tag })),
            None => Err(user.broken(format_args!("there is no {kind} {name:?}"))),
        }
    }

    pub fn model(&self, name: &str) -> Option<&Self> {
        self.models.get(name).map(|model| &**model)
    }
}

impl Asset<'_> {
    /// The file that an attribute names.
    pub fn file(self, attribute: &str) -> Option<Spellings> {
        let Spec { compiler, folder, main_folder, .. } = self.spec;
        let mut name = self.tag.text(attribute)?;
        if compiler.strips_paths {
            name = name.rsplit(['/', '\\']).next()?;
        }
        let directory = match self.tag.name() {
            "texture" => &compiler.texture_folder,
            "model" => "",
            _ => &compiler.mesh_folder,
        };
        Some(spellings(self.tag, folder, main_folder, directory, name))
    }
}

/// A name counts from the model's `folder`, or else from that of the included file which holds it.
fn spellings(
    tag: &Tag,
    folder: &Path,
    main_folder: &Path,
    directory: &str,
    name: &str,
) -> Spellings {
    let mut paths = vec![folder.join(directory).join(name)];
    if let Some(own) = tag.file.as_ref().map(|file| relative_folder(file, main_folder)) {
        paths.extend([own.join(name), own.join(directory).join(name)]);
    }
    paths.dedup();
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

fn relative_folder(file: &Path, main_folder: &Path) -> PathBuf {
    let folder = file.parent().unwrap_or(main_folder);
    folder.strip_prefix(main_folder).map_or_else(|_| real(folder), Into::into)
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn read_root(loading: &LoadContext, path: &Path) -> Result<Tag> {
    let root = Tag::parse(&loading.read(path)?, Some(path.into()), loading);
    root.map_err(|error: LoadError| error.at(format_args!("{path:?}")))
}

/// Replaces each `<include>` by the children of its file's root. As in MuJoCo, a file may come only
/// once, which rules out cycles and exponential growth.
fn insert_includes(loading: &LoadContext, root: &mut Tag, path: &Path) -> Result<()> {
    let folder = relative_folder(path, loading.folder());
    let mut included = HashSet::from([real(path)]);
    let mut parents = vec![(root, 0)];
    while let Some((parent, depth)) = parents.pop() {
        if depth > MAX_DEPTH {
            return Err(parent.broken(format_args!("elements nest more than {MAX_DEPTH} deep")));
        }
        let mut pending: Vec<_> = parent.children.drain(..).rev().collect();
        while let Some(tag) = pending.pop() {
            if tag.name() != "include" {
                parent.children.push(tag);
                continue;
            }
            let names = spellings(&tag, &folder, loading.folder(), "", tag.required("file")?);
            files::note(loading, &names);
            let path = files::find(loading, &names)?;
            if !included.insert(real(&path)) {
                return Err(tag.broken(format_args!("{path:?} is included twice, or in a cycle")));
            }
            pending.extend(read_root(loading, &path)?.children.into_iter().rev());
        }
        parents.extend(parent.children.iter_mut().map(|child| (child, depth + 1)));
    }
    Ok(())
}
