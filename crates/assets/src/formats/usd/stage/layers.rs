//! The layers of a stage, each of which is read when an arc first leads to it.

use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::outline::{Links, Outliner, Outlines, Variables, evaluated};
use super::values::Data;
use crate::formats::usd::files::{Asset, Files};
use crate::formats::usd::layer::Layer;
use crate::loading::{LoadError, Result, broken};

/// A sublayer counts each time that it is included, which can be exponentially often.
const MAX_STACK_LAYERS: usize = 4096;

pub(super) type LayerId = usize;

pub(super) struct OpenLayer {
    pub contents: Layer,
    pub links: Links,
    folder: PathBuf,
    variables: Rc<Variables>,
}

impl OpenLayer {
    /// The file that an asset path in this layer names.
    pub fn asset(&self, path: &str) -> Asset {
        Asset { folder: self.folder.clone(), name: evaluated(path, &self.variables) }
    }
}

struct Entry {
    asset: Asset,
    /// The expression variables of the first layer that named this one, which override its own.
    variables: Rc<Variables>,
    outcome: Option<Result<Rc<OpenLayer>>>,
    stack: Option<Rc<[Rc<OpenLayer>]>>,
}

pub(super) struct Layers<'a> {
    files: &'a Files<'a>,
    entries: Vec<Entry>,
    by_path: FxHashMap<PathBuf, LayerId>,
    pub outlines: Outlines,
}

impl<'a> Layers<'a> {
    pub const ROOT: LayerId = 0;

    pub fn new(files: &'a Files<'a>, root: Vec<u8>) -> Result<Self> {
        let (entries, by_path, outlines) = Default::default();
        let mut layers = Self { files, entries, by_path, outlines };
        let path = files.loading.path;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        layers.intern(Asset { folder: files.loading.folder().into(), name }, &Rc::default());
        layers.entries[Self::ROOT].outcome =
            Some(Ok(layers.parse(Self::ROOT, path.into(), root)?));
        Ok(layers)
    }

    /// What the library knows a layer by. Its messages quote that.
    pub fn identifier(&self, id: LayerId) -> String {
        let name = self.entries[id].asset.name.rsplit(['/', '\\']).next().unwrap_or_default();
        format!("{name}#{id}")
    }

    pub fn id_of(identifier: &str) -> Option<LayerId> {
        identifier.rsplit_once('#')?.1.parse().ok()
    }

    pub fn get(&self, id: LayerId) -> Option<&Rc<OpenLayer>> {
        self.entries.get(id)?.outcome.as_ref()?.as_ref().ok()
    }

    /// Why the layer with an identifier could not be read.
    pub fn failure(&self, identifier: &str) -> Option<&LoadError> {
        self.entries.get(Self::id_of(identifier)?)?.outcome.as_ref()?.as_ref().err()
    }

    /// Reads a layer and its sublayers, and returns those that could be read.
    pub fn stack(&mut self, root: LayerId) -> Result<Rc<[Rc<OpenLayer>]>> {
        if let Some(stack) = &self.entries[root].stack {
            return Ok(stack.clone());
        }
        let mut members = Vec::new();
        self.include(root, &mut Vec::new(), &mut members)?;
        members.sort_unstable();
        members.dedup();
        let stack = members.into_iter().filter_map(|id| self.get(id).cloned()).collect();
        Ok(self.entries[root].stack.insert(stack).clone())
    }

    fn include(
        &mut self,
        id: LayerId,
        above: &mut Vec<LayerId>,
        all: &mut Vec<LayerId>,
    ) -> Result<()> {
        all.push(id);
        if all.len() > MAX_STACK_LAYERS {
            return Err(broken!("it includes sublayers more than {MAX_STACK_LAYERS} times"));
        }
        if !above.contains(&id)
            && let Some(layer) = self.open(id)?
        {
            above.push(id);
            layer.links.sublayers.iter().try_for_each(|&inner| self.include(inner, above, all))?;
            above.pop();
        }
        Ok(())
    }

    /// Only an exceeded limit is an error here. Any other failure is kept until composition needs
    /// the layer.
    fn open(&mut self, id: LayerId) -> Result<Option<Rc<OpenLayer>>> {
        if self.entries[id].outcome.is_none() {
            let asset = self.entries[id].asset.clone();
            let outcome = self.files.find(&asset).and_then(|path| {
                let bytes = self.files.loading.read(&path)?;
                self.parse(id, path, bytes).map_err(|error| {
                    self.files.loading.note_damage();
                    error.at(format_args!("{:?}", asset.name))
                })
            });
            if let Err(error) = &outcome {
                error.clone().into_warning()?;
            }
            self.entries[id].outcome = Some(outcome);
        }
        Ok(self.get(id).cloned())
    }

    fn parse(&mut self, id: LayerId, path: PathBuf, bytes: Vec<u8>) -> Result<Rc<OpenLayer>> {
        let loading = self.files.loading;
        let (path, bytes) = self.files.unpack(path, bytes)?;
        let contents = Layer::parse(bytes, loading)?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let mut variables = self.entries[id].variables.clone();
        let root = contents.spec("/").ok_or("it has no root")?;
        if let Some(own) = root.value("expressionVariables", loading)? {
            let mut all = own.into_owned().try_as_dictionary().unwrap_or_default();
            all.extend(Variables::clone(&variables));
            variables = all.into();
        }
        let identify = &mut |name: &str| {
            let id = self.intern(Asset { folder: folder.clone(), name: name.into() }, &variables);
            (id, self.identifier(id))
        };
        let mut outliner =
            Outliner { loading, variables: &variables, identify, links: <_>::default() };
        let (outline, links) = (outliner.outline(&contents)?, outliner.links);
        self.outlines.insert(self.identifier(id), outline);
        let layer = OpenLayer { contents, links, folder, variables };
        self.note_assets(&layer)?;
        Ok(layer.into())
    }

    /// Notes each file that an attribute names, whether or not its material is used.
    fn note_assets(&self, layer: &OpenLayer) -> Result<()> {
        let loading = self.files.loading;
        for (.., spec) in layer.contents.specs() {
            let mut values = Vec::from_iter(spec.field("default").filter(|it| it.is_asset_path()));
            if let Some(samples) = spec.field("timeSamples")
                && let Some(kind) = spec.value("typeName", loading)?
                && String::from_value(&kind).is_some_and(|kind| kind == "asset")
            {
                values.extend(samples.samples(loading)?.into_iter().map(|(_, value)| value));
            }
            for stored in values {
                let name = String::from_value(&*stored.decode(loading)?);
                if let Some(name) = name.filter(|name| !name.is_empty()) {
                    layer.asset(&name).note(loading);
                }
            }
        }
        Ok(())
    }

    fn intern(&mut self, asset: Asset, variables: &Rc<Variables>) -> LayerId {
        let path = normalized(&asset.folder.join(asset.name.replace('\\', "/")));
        *self.by_path.entry(path).or_insert_with(|| {
            if !self.entries.is_empty() {
                asset.note(self.files.loading);
            }
            self.entries.push(Entry {
                asset,
                variables: variables.clone(),
                outcome: None,
                stack: None,
            });
            self.entries.len() - 1
        })
    }
}

/// Takes `.` and `..` out of a path, so that a layer has one identity however it is reached.
fn normalized(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            Component::CurDir => {}
            _ => plain.push(part),
        }
    }
    plain
}
