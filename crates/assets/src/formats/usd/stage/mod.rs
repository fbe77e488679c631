//! The composed stage: a tree of prims, each with the opinions that its layers have of it.

mod arcs;
mod attribute;
mod compose;
mod layers;
mod names;
mod outline;
mod prim;
mod values;

use std::cell::RefCell;
use std::rc::Rc;

use openusd::{pcp, sdf};
use rustc_hash::FxHashMap;

pub(super) use self::attribute::{Attribute, REST, Time, array};
use self::layers::{LayerId, Layers, OpenLayer};
use self::outline::Selection;
pub(super) use self::prim::Prim;
pub(super) use self::values::{Data, Element};
use super::files::Files;
use super::layer::{Spec, Stored};
use crate::loading::{LoadContext, LoadError, Result, broken};

/// Each round of composition reveals the variant sets inside those that the last one selected.
const MAX_VARIANT_ROUNDS: usize = 32;

pub(super) type PrimId = usize;

/// A layer's spec for a prim.
struct Opinion {
    id: LayerId,
    layer: Rc<OpenLayer>,
    path: String,
    /// Turns the layer's time codes into the stage's.
    time_offset: sdf::LayerOffset,
    /// Turns the layer's paths into the stage's.
    map: pcp::MapFunction,
}

impl Opinion {
    /// The spec whose path is the prim's with a suffix.
    fn spec(&self, suffix: &str) -> Option<Spec<'_>> {
        self.layer.contents.spec(&[&self.path, suffix].concat())
    }

    fn property(&self, name: &str) -> Option<Spec<'_>> {
        self.layer.contents.spec(&[&self.path, ".", name].concat())
    }
}

#[derive(Default)]
struct PrimData {
    path: String,
    parent: PrimId,
    type_name: String,
    is_defined: bool,
    fingerprint: u64,
    opinions: Vec<Opinion>,
    children: Vec<PrimId>,
    /// For an instance, the first instance of the same prototype, which holds the children of all.
    first_instance: Option<PrimId>,
}

/// The active prims.
struct Tree {
    prims: Vec<PrimData>,
    by_name: FxHashMap<(PrimId, String), PrimId>,
}

impl Tree {
    const ROOT: PrimId = 0;

    fn new() -> Self {
        Self { prims: vec![PrimData::default()], by_name: FxHashMap::default() }
    }

    fn add(&mut self, prim: PrimData) -> PrimId {
        let (id, name) = (self.prims.len(), prim.path.rsplit('/').next().unwrap_or_default());
        self.by_name.insert((prim.parent, name.into()), id);
        self.prims[prim.parent].children.push(id);
        self.prims.push(prim);
        id
    }

    /// Makes a prim an instance, and tells whether it is the first. The prototype's path leads to that
    /// one, since relationships inside instances are in its terms.
    fn share_children(&mut self, id: PrimId, prototype: &str) -> bool {
        let name = prototype.trim_start_matches('/').into();
        let first = *self.by_name.entry((Self::ROOT, name)).or_insert(id);
        self.prims[id].first_instance = Some(first);
        first == id
    }
}

pub(super) struct Stage<'a> {
    pub loading: &'a LoadContext<'a>,
    root_layer: Rc<OpenLayer>,
    tree: Tree,
    /// Each choice of a variant, as "set=variant".
    pub variants: Vec<String>,
    /// Why each layer that is needed could not be read.
    pub missing_layers: Vec<LoadError>,
    start_time_code: f64,
    time_codes_per_second: f64,
    /// The first error that a value gave. Such a value reads as absent, until [`Self::check`].
    failure: RefCell<Option<LoadError>>,
}

impl<'a> Stage<'a> {
    pub fn open(files: &'a Files<'a>, bytes: Vec<u8>) -> Result<Self> {
        let loading = files.loading;
        let mut layers = Layers::new(files, bytes)?;
        let wanted =
            Vec::from_iter(loading.variant.iter().flat_map(|all| all.split(',')).map(selection));
        let rounds =
            (0..MAX_VARIANT_ROUNDS).map(|_| compose::compose(&mut layers, &wanted, loading));
        let settled =
            rounds.into_iter().find(|round| !matches!(round, Ok(round) if round.is_stale));
        let composition = settled.ok_or("the chosen variants contradict each other")??;
        let variants =
            Vec::from_iter(composition.choices.iter().map(|(set, name)| format!("{set}={name}")));
        if let Some((set, name)) =
            wanted.iter().find(|&choice| !composition.choices.contains(choice))
        {
            let known = if variants.is_empty() { "none".into() } else { variants.join(", ") };
            return Err(broken!("it has no variant \"{set}={name}\". It has: {known}"));
        }
        let mut stage = Self {
            loading,
            root_layer: layers.get(Layers::ROOT).ok_or("it has no root layer")?.clone(),
            tree: composition.tree,
            variants,
            missing_layers: Vec::new(),
            start_time_code: 0.0,
            time_codes_per_second: 24.0,
            failure: RefCell::default(),
        };
        composition.errors.iter().try_for_each(|error| stage.report(error, &layers))?;
        let rate = stage.metadata("timeCodesPerSecond").or(stage.metadata("framesPerSecond"));
        stage.time_codes_per_second =
            rate.filter(|r: &f64| r.is_normal() && *r > 0.0).unwrap_or(24.0);
        stage.start_time_code =
            stage.metadata("startTimeCode").filter(|t: &f64| t.is_finite()).unwrap_or(0.0);
        Ok(stage)
    }

    fn report(&mut self, error: &pcp::Error, layers: &Layers) -> Result<()> {
        if let pcp::Error::UnresolvedLayer { asset_path, .. }
        | pcp::Error::UnresolvedSublayer { asset_path, .. } = error
            && let Some(failure) = layers.failure(asset_path)
        {
            self.loading
                .warn(format!("{}; the layer was left out", failure.clone().into_warning()?));
            self.missing_layers.push(failure.clone());
        } else {
            self.loading.warn(format!("a part of it was left out: {error}"));
        }
        Ok(())
    }

    pub fn root(&self) -> Prim<'_> {
        self.prim(Tree::ROOT)
    }

    pub fn prim(&self, id: PrimId) -> Prim<'_> {
        Prim { stage: self, id }
    }

    /// The prim at an absolute path, which may lead into an instance.
    pub fn prim_at(&self, path: &str) -> Option<Prim<'_>> {
        path.split('/').skip(1).try_fold(self.root(), |parent, name| {
            self.tree.by_name.get(&(parent.children_owner(), name.into())).map(|&id| self.prim(id))
        })
    }

    /// A field of the root layer.
    pub fn metadata<T: Data>(&self, name: &str) -> Option<T> {
        self.decode(self.root_layer.contents.spec("/")?.field(name)?)
    }

    pub fn seconds(&self, time_code: f64) -> f64 {
        (time_code - self.start_time_code) / self.time_codes_per_second
    }

    /// Fails if any value that was asked for could not be read.
    pub fn check(&self) -> Result<()> {
        self.failure.borrow().clone().map_or(Ok(()), Err)
    }

    /// Keeps an error for [`Self::check`], and does nothing once there is one.
    fn attempt<T>(&self, read: impl FnOnce() -> Result<T>) -> Option<T> {
        self.check().ok()?;
        read().map_err(|error| self.failure.replace(Some(error))).ok()
    }

    fn decode<T: Data>(&self, stored: Stored) -> Option<T> {
        self.attempt(|| {
            let data = T::from_value(&*stored.decode(self.loading)?);
            self.loading.reserve(data.as_ref().map_or(0, T::bytes), 1, "bytes of values")?;
            Ok(data)
        })?
    }
}

fn selection(text: &str) -> Selection {
    let (set, variant) = text.split_once('=').unwrap_or((text, ""));
    (set.trim().into(), variant.trim().into())
}
