//! Matches a model's nodes to those of an earlier export, which may have had another order.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::hash::Hash;
use std::str::FromStr;
use std::sync::Arc;

use crate::{Mesh, Node, Primitive};

/// Nodes by their paths of names. A node's key is its place in the table, and parents come first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeTable(Vec<NodePath>);

/// The last step of a node's path of names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodePath {
    /// The key of the node's parent.
    pub parent: Option<u32>,
    /// The node's name in the file.
    pub name: Option<Arc<str>>,
    /// What tells the node from siblings of the same name.
    pub fingerprint: Option<Fingerprint>,
}

/// Hashes that tell apart siblings of one name, and the primitives of one mesh. Scene files keep
/// them, so how they are made must not change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    placement: u32,
    /// The hash of the node's mesh and descendants.
    shape: u32,
    /// The hash of each primitive, if the mesh has several.
    primitives: Arc<[u32]>,
}

/// How the keys of an earlier table relate to the nodes that a model has now.
#[derive(Debug, Default)]
pub struct NodeMatch {
    /// Every earlier key, and a new one for each node that matched none.
    pub table: Arc<NodeTable>,
    /// For each key, the index of its node, if the model still has it.
    pub nodes: Vec<Option<u32>>,
    /// For each node, its key.
    pub keys: Vec<u32>,
    /// The sorted keys that only their transform or their order told from siblings of the same
    /// name.
    pub guesses: Vec<u32>,
    /// For each key whose primitives have changed places, the new index of each.
    primitive_orders: BTreeMap<u32, Vec<usize>>,
}

impl NodeMatch {
    /// Whether each key is its node's index, with no guesses and no reordered primitives.
    pub fn is_identity(&self) -> bool {
        self.keys.iter().copied().eq(0..self.nodes.len() as u32)
            && self.guesses.is_empty()
            && self.primitive_orders.is_empty()
    }

    /// The index that a primitive of the node with this key has now.
    pub fn primitive(&self, key: usize, index: usize) -> usize {
        let order = self.primitive_orders.get(&(key as u32));
        order.and_then(|order| order.get(index).copied()).unwrap_or(index)
    }
}

impl NodeTable {
    /// A table of these paths, or `None` unless each parent comes before its children.
    pub fn new(paths: Vec<NodePath>) -> Option<Self> {
        let is_ordered = (0..).zip(&paths).all(|(key, path)| path.parent.is_none_or(|p| p < key));
        is_ordered.then_some(Self(paths))
    }

    /// The table in which each key is the index of its node.
    pub(crate) fn of(nodes: &[Node]) -> Self {
        let mut meshes = HashMap::new();
        let no_primitives = Arc::<[u32]>::default();
        let mut below = vec![0u32; nodes.len()];
        let mut paths = Vec::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate().rev() {
            let (mesh_hash, primitives) = match &node.mesh {
                Some(mesh) => {
                    meshes.entry(mesh.address()).or_insert_with(|| mesh_hashes(mesh)).clone()
                }
                None => (0, no_primitives.clone()),
            };
            let placement = fx_hash(node.transform.matrix().to_cols_array().map(rounded));
            let shape = fx_hash([
                mesh_hash,
                below[index],
                node.light.is_some().into(),
                node.camera.is_some().into(),
            ]);
            if let Some(parent) = node.parent {
                let name = node.name.iter().flat_map(|name| name.bytes()).map(u32::from);
                // A sum does not depend on the order of the children.
                below[parent] = below[parent].wrapping_add(fx_hash(name.chain([placement, shape])));
            }
            paths.push(NodePath {
                parent: node.parent.map(|parent| parent as u32),
                name: node.name.as_deref().map(Into::into),
                fingerprint: Some(Fingerprint { placement, shape, primitives }),
            });
        }
        paths.reverse();
        Self(paths)
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the table has no keys.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The table's paths, without the fingerprints of nodes that their names identify.
    pub fn compact_paths(&self) -> Vec<NodePath> {
        let name_groups = self.name_groups();
        let essential = |path: &NodePath| {
            let is_ambiguous = path.name.is_none() || name_groups[&path.step()].len() > 1;
            let is_needed =
                |fingerprint: &Fingerprint| is_ambiguous || !fingerprint.primitives.is_empty();
            NodePath { fingerprint: path.fingerprint.clone().filter(is_needed), ..path.clone() }
        };
        self.0.iter().map(essential).collect()
    }

    /// The end of a key's path, as in `arm/hand`, for messages.
    pub fn describe(&self, key: usize) -> Option<String> {
        const MAX_STEPS: usize = 8;
        let parent = |path: &&NodePath| self.0.get(path.parent? as usize);
        let lineage = std::iter::successors(Some(self.0.get(key)?), parent).take(MAX_STEPS);
        let mut names: Vec<_> =
            lineage.map(|path| path.name.as_deref().unwrap_or("(unnamed)")).collect();
        names.reverse();
        Some(names.join("/"))
    }

    /// Matches each of the table's paths to a node of the `current` table.
    pub fn follow(&self, current: &Self) -> NodeMatch {
        let earlier = self.name_groups();
        let candidates = current.name_groups();
        let mut found = NodeMatch { nodes: vec![None; self.len()], ..NodeMatch::default() };
        for (key, path) in (0..).zip(&self.0) {
            let keys = &earlier[&path.step()];
            let parent = match path.parent.map(|parent| found.nodes[parent as usize]) {
                Some(None) => continue,
                parent => parent.flatten(),
            };
            if keys[0] == key
                && let Some(nodes) = candidates.get(&(parent, path.name.as_deref()))
            {
                self.pair_name_group(current, keys, nodes, &mut found);
            }
        }

        let mut paths = self.0.clone();
        let mut known_keys = vec![None; current.len()];
        for (key, node) in (0..).zip(&found.nodes) {
            if let Some(node) = node {
                known_keys[*node as usize] = Some(key);
            }
        }
        for ((node, now), known) in (0..).zip(&current.0).zip(known_keys) {
            let path =
                NodePath { parent: now.parent.map(|p| found.keys[p as usize]), ..now.clone() };
            found.keys.push(known.unwrap_or(paths.len() as u32));
            if let Some(key) = known {
                let before = std::mem::replace(&mut paths[key as usize], path);
                if let Some(order) = primitive_order(&before, now) {
                    found.primitive_orders.insert(key, order);
                }
            } else {
                paths.push(path);
                found.nodes.push(Some(node));
            }
        }
        found.guesses.sort_unstable();
        found.table = Arc::new(Self(paths));
        found
    }

    fn name_groups(&self) -> HashMap<(Option<u32>, Option<&str>), Vec<u32>> {
        grouped(0..self.len() as u32, |key| self.0[key as usize].step())
    }

    /// Pairs `keys` with `nodes`, which all have one path, by comparing less and less of their
    /// fingerprints.
    fn pair_name_group(&self, current: &Self, keys: &[u32], nodes: &[u32], found: &mut NodeMatch) {
        if let (&[key], &[node]) = (keys, nodes) {
            found.nodes[key as usize] = Some(node);
            return;
        }
        let mut keys = keys.to_vec();
        let mut nodes = nodes.to_vec();
        for [by_shape, by_placement] in [[true, true], [true, false], [false, true], [false, false]]
        {
            let match_key = |table: &Self, key: u32| {
                let fingerprint = table.0[key as usize].fingerprint.as_ref();
                (
                    fingerprint.and_then(|hashes| by_shape.then_some(hashes.shape)),
                    fingerprint.and_then(|hashes| by_placement.then_some(hashes.placement)),
                )
            };
            let mut candidates = grouped(nodes.drain(..), |node| match_key(current, node));
            for (match_key, mut alike) in
                grouped(std::mem::take(&mut keys), |key| match_key(self, key))
            {
                let others = candidates.entry(match_key).or_default();
                let is_exact = by_shape && by_placement;
                let count = if is_exact || alike.len() == others.len() {
                    alike.len().min(others.len())
                } else {
                    0
                };
                let is_sure = is_exact || (by_shape && count == 1);
                for (key, node) in alike.drain(..count).zip(others.drain(..count)) {
                    found.nodes[key as usize] = Some(node);
                    if !is_sure {
                        found.guesses.push(key);
                    }
                }
                keys.extend(alike);
            }
            nodes.extend(candidates.into_values().flatten());
            keys.sort_unstable();
            nodes.sort_unstable();
        }
    }
}

impl NodePath {
    fn step(&self) -> (Option<u32>, Option<&str>) {
        (self.parent, self.name.as_deref())
    }
}

/// The new index of each earlier primitive, or `None` if none has moved. A primitive that is gone
/// gets an index past the end.
fn primitive_order(before: &NodePath, now: &NodePath) -> Option<Vec<usize>> {
    let before = &before.fingerprint.as_ref()?.primitives;
    let now = &now.fingerprint.as_ref()?.primitives;
    if before == now || now.is_empty() {
        return None;
    }
    let mut places = grouped((0..now.len() as u32).rev(), |index| now[index as usize]);
    let same: Vec<_> = before.iter().map(|hash| places.get_mut(hash).and_then(Vec::pop)).collect();
    // The primitives whose shapes have changed keep their order.
    let mut rest: Vec<_> = places.into_values().flatten().collect();
    rest.sort_unstable();
    let mut rest = rest.into_iter().chain(now.len() as u32..);
    same.into_iter().map(|index| Some(index.or_else(|| rest.next())? as usize)).collect()
}

fn grouped<K: Hash + Eq>(
    items: impl IntoIterator<Item = u32>,
    key: impl Fn(u32) -> K,
) -> HashMap<K, Vec<u32>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for item in items {
        groups.entry(key(item)).or_default().push(item);
    }
    groups
}

/// A hash of a whole mesh that ignores its order, and the hash of each primitive if there are
/// several.
fn mesh_hashes(mesh: &Mesh) -> (u32, Arc<[u32]>) {
    let hash = |primitive: &Primitive| {
        let geometry = primitive.geometry.get();
        let corners =
            [geometry.bounds().min, geometry.bounds().max].map(|corner| corner.to_array());
        let count = geometry.local_triangles().len() as u32;
        fx_hash(corners.into_iter().flatten().map(rounded).chain([count]))
    };
    let each: Arc<[u32]> = mesh.primitives().iter().map(hash).collect();
    let whole = each.iter().copied().fold(0, u32::wrapping_add);
    (whole, if each.len() > 1 { each } else { Arc::default() })
}

/// A float's bits without the lowest eight, in which exporters differ.
fn rounded(number: f32) -> u32 {
    (number + 0.0).to_bits().wrapping_add(0x80) >> 8
}

/// The 32-bit FxHash, which takes a word in each step.
fn fx_hash(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(1, |hash, word| (hash.rotate_left(5) ^ word).wrapping_mul(0x9E37_79B9))
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x} {:08x}", self.placement, self.shape)?;
        self.primitives.iter().try_for_each(|hash| write!(f, " {hash:08x}"))
    }
}

impl FromStr for Fingerprint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hashes = text.split(' ').map(|word| u32::from_str_radix(word, 16).ok());
        match hashes.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[placement, shape, ref primitives @ ..]) => {
                Ok(Self { placement, shape, primitives: primitives.into() })
            }
            _ => Err(format!("{text:?} is not a node's fingerprint")),
        }
    }
}
