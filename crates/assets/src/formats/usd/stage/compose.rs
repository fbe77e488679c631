//! Has the library compose each prim, and keeps the opinions that it finds, strongest first.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use openusd::sdf::{Specifier, Value};
use openusd::{pcp, usd};
use rustc_hash::FxHashMap;

use super::layers::{LayerId, Layers};
use super::outline::Selection;
use super::values::Data;
use super::{Opinion, PrimData, PrimId, Tree, arcs};
use crate::loading::{LoadContext, LoadError, Result, broken};

/// Roughly what the library and the tree keep for a prim, and for each node of its index.
const PRIM_BYTES: usize = 1024;
const NODE_BYTES: usize = 512;
const MAX_DEPTH: usize = 256;

pub(super) struct Composition {
    pub tree: Tree,
    /// The variants that the prims offer.
    pub choices: BTreeSet<Selection>,
    pub errors: Vec<pcp::Error>,
    /// Whether selections were written into the outlines, so that this composition is out of date.
    pub is_stale: bool,
}

pub(super) fn compose(
    layers: &mut Layers,
    wanted: &[Selection],
    loading: &LoadContext,
) -> Result<Composition> {
    layers.stack(Layers::ROOT)?;
    let builder = usd::Stage::builder().resolver(layers.outlines.clone());
    let library = builder.open(&layers.identifier(Layers::ROOT)).map_err(failed)?;
    let result = Composition {
        tree: Tree::new(),
        choices: <_>::default(),
        errors: Vec::new(),
        is_stale: false,
    };
    let (layer_ids, subtree_bytes, repeats, prepaid) = Default::default();
    let mut composer = Composer {
        library,
        layers,
        wanted,
        loading,
        result,
        layer_ids,
        subtree_bytes,
        repeats,
        prepaid,
        defers_repeats: true,
    };
    composer.add_children(Tree::ROOT, 0)?;
    composer.defers_repeats = false;
    for (id, depth) in std::mem::take(&mut composer.repeats) {
        composer.add_children(id, depth)?;
    }
    Ok(Composition { errors: composer.library.composition_errors(), ..composer.result })
}

fn failed(error: impl std::fmt::Display) -> LoadError {
    broken!("it cannot be composed: {error:#}")
}

struct Composer<'a, 'b> {
    library: usd::Stage,
    layers: &'a mut Layers<'b>,
    wanted: &'a [Selection],
    loading: &'a LoadContext<'a>,
    result: Composition,
    layer_ids: FxHashMap<pcp::LayerId, Option<LayerId>>,
    /// What the descendants of a prim took, by its fingerprint.
    subtree_bytes: FxHashMap<u64, usize>,
    /// The prims that repeat another's opinions, with their depths. They are charged when they are
    /// met and composed last, so that references which multiply are refused before that work is done.
    repeats: Vec<(PrimId, usize)>,
    defers_repeats: bool,
    prepaid: usize,
}

impl Composer<'_, '_> {
    /// Returns the bytes that the descendants take.
    fn add_children(&mut self, parent: PrimId, depth: usize) -> Result<usize> {
        if depth > MAX_DEPTH {
            return Err(broken!("its prims nest more than {MAX_DEPTH} deep"));
        }
        let path = self.result.tree.prims[parent].path.clone();
        let names = match parent {
            Tree::ROOT => self.library.root_prims(),
            _ => self.library.prim(path.as_str()).child_names(),
        };
        let mut bytes = 0usize;
        for name in names.map_err(failed)? {
            let path = format!("{path}/{name}");
            arcs::follow(self.layers, &path, self.wanted).map_err(|error| error.at(&path))?;
            bytes = bytes.saturating_add(self.add_prim(parent, path, depth + 1)?);
        }
        Ok(bytes)
    }

    fn add_prim(&mut self, parent: PrimId, path: String, depth: usize) -> Result<usize> {
        let prim = self.library.prim(path.as_str());
        let index = prim.prim_index().graph().map_err(failed)?;
        let opinions = self.opinions(&index);
        let bytes =
            PRIM_BYTES + (NODE_BYTES + path.len()) * index.all_nodes().count().max(opinions.len());
        self.pay(bytes)?;
        let is_active = self.metadata(&opinions, "active")?.unwrap_or(true);
        if opinions.is_empty() || !is_active || self.select_variants(&opinions)? {
            return Ok(bytes);
        }
        let is_instanceable = self.metadata(&opinions, "instanceable")?.unwrap_or(false);
        let fingerprint = fingerprint(&opinions);
        let id = self.result.tree.add(PrimData {
            path,
            parent,
            type_name: self.metadata(&opinions, "typeName")?.unwrap_or_default(),
            is_defined: prim.specifier().map_err(failed)? == Some(Specifier::Def),
            fingerprint,
            opinions,
            ..PrimData::default()
        });
        if is_instanceable && let Some(prototype) = prim.prototype().map_err(failed)? {
            if self.result.tree.share_children(id, prototype.as_str()) {
                self.add_children(id, depth)?;
            }
            return Ok(bytes);
        }
        let below = match self.subtree_bytes.get(&fingerprint) {
            Some(&below) if self.defers_repeats && below > 0 => {
                self.pay(below)?;
                self.prepaid += below;
                self.repeats.push((id, depth));
                below
            }
            _ => self.add_children(id, depth)?,
        };
        self.subtree_bytes.insert(fingerprint, below);
        Ok(bytes.saturating_add(below))
    }

    fn pay(&mut self, bytes: usize) -> Result<()> {
        let covered = if self.defers_repeats { 0 } else { bytes.min(self.prepaid) };
        self.prepaid -= covered;
        self.loading.reserve(bytes - covered, 1, "bytes of composed prims")
    }

    fn opinions(&mut self, index: &pcp::PrimIndex) -> Vec<Opinion> {
        let mut opinions = Vec::new();
        for node in index.nodes().filter(|node| node.has_specs()) {
            for (layer, offset) in self.library.node_layer_stack(node) {
                let identify = || Layers::id_of(&self.library.layer_identifier(layer)?);
                if let Some(id) = *self.layer_ids.entry(layer).or_insert_with(identify)
                    && let Some(layer) = self.layers.get(id)
                    && layer.contents.spec(node.path().as_str()).is_some()
                {
                    let map = node.map_to_root();
                    opinions.push(Opinion {
                        id,
                        layer: layer.clone(),
                        path: node.path().as_str().into(),
                        time_offset: map.time_offset().concatenate(&offset),
                        map: map.clone(),
                    });
                }
            }
        }
        opinions
    }

    fn metadata<T: Data>(&self, opinions: &[Opinion], name: &str) -> Result<Option<T>> {
        let stored = opinions.iter().find_map(|opinion| opinion.spec("")?.field(name));
        Ok(stored
            .map(|stored| stored.decode(self.loading))
            .transpose()?
            .and_then(|v| T::from_value(&v)))
    }

    /// Notes a prim's variants, and authors each that is wanted wherever the prim's set is defined or
    /// selected. A session layer could not reach into instances. Tells whether anything changed.
    fn select_variants(&mut self, opinions: &[Opinion]) -> Result<bool> {
        let mut offers = Vec::new();
        for opinion in opinions {
            for set in self.names(opinion, "", "variantSetChildren")? {
                let variants = self.names(opinion, &format!("{{{set}=}}"), "variantChildren")?;
                offers
                    .extend(variants.into_iter().map(|variant| (opinion, (set.clone(), variant))));
            }
        }
        let mut has_changed = false;
        for (source, choice) in offers {
            if self.wanted.contains(&choice) {
                for opinion in opinions {
                    if std::ptr::eq(opinion, source) || self.selects(opinion, &choice.0)? {
                        let layer = self.layers.identifier(opinion.id);
                        has_changed |= self.layers.outlines.select(&layer, &opinion.path, &choice);
                    }
                }
            }
            self.result.choices.insert(choice);
        }
        self.result.is_stale |= has_changed;
        Ok(has_changed)
    }

    fn selects(&self, opinion: &Opinion, set: &str) -> Result<bool> {
        let Some(spec) = opinion.spec("") else { return Ok(false) };
        let selections = spec.value("variantSelection", self.loading)?;
        Ok(
            matches!(selections.as_deref(), Some(Value::VariantSelectionMap(all)) if all.contains_key(set)),
        )
    }

    fn names(&self, opinion: &Opinion, suffix: &str, field: &str) -> Result<Vec<String>> {
        let Some(spec) = opinion.spec(suffix) else { return Ok(Vec::new()) };
        let names =
            spec.value(field, self.loading)?.and_then(|names| Vec::<String>::from_value(&names));
        self.loading.reserve(names.as_ref().map_or(0, Data::bytes), 1, "bytes of names")?;
        Ok(names.unwrap_or_default())
    }
}

fn fingerprint(opinions: &[Opinion]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for Opinion { id, path, time_offset, .. } in opinions {
        (id, path, [time_offset.offset, time_offset.scale].map(f64::to_bits)).hash(&mut hasher);
    }
    hasher.finish()
}
