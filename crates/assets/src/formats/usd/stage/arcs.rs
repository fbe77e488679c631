//! Follows a prim's arcs ahead of the library, to read the layers that they lead to, and to refuse a
//! prim that has exponentially many. The library could not be stopped once it had started on one.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::layers::{LayerId, Layers};
use super::outline::{Arc, Selection};
use crate::loading::{Result, broken};

/// The library's time for a prim grows with the square of its arcs and variant sets.
const MAX_ARCS: usize = 2048;
/// The library follows no longer chain.
const MAX_CHAIN: usize = 100;

/// A prim in one layer stack.
type Node = (LayerId, String);

/// `selections` are those that are made besides the authored ones.
pub(super) fn follow(layers: &mut Layers, path: &str, selections: &[Selection]) -> Result<()> {
    if !search(layers, path, selections)?.classes.is_empty() {
        ClassWalk { layers, selections, chain: Vec::new(), visits: 0 }.visit(path)?;
    }
    Ok(())
}

#[derive(Default)]
struct Found {
    nodes: Vec<Node>,
    classes: FxHashSet<Node>,
}

fn search(layers: &mut Layers, path: &str, selections: &[Selection]) -> Result<Found> {
    let mut selections = FxHashSet::from_iter(selections.iter().cloned());
    // A variant can make a selection for a set that has already been passed.
    for _ in 0..MAX_CHAIN {
        let known = selections.len();
        let (chain, found) = Default::default();
        let mut search = Search { layers, selections: &mut selections, chain, found, count: 0 };
        search.visit(Layers::ROOT, path.into())?;
        if search.selections.len() == known {
            return Ok(search.found);
        }
    }
    Err(broken!("its variants nest more than {MAX_CHAIN} deep"))
}

struct Search<'a, 'b> {
    layers: &'a mut Layers<'b>,
    /// Every selection that has been seen, however weak. That errs on the side of more arcs.
    selections: &'a mut FxHashSet<Selection>,
    /// The layer stack and the path of each prim on the way to the present one.
    chain: Vec<Node>,
    found: Found,
    count: usize,
}

impl Search<'_, '_> {
    fn visit(&mut self, stack: LayerId, path: String) -> Result<()> {
        let layers = self.layers.stack(stack)?;
        self.chain.push((stack, path.clone()));
        // The arcs of each ancestor apply too, with the rest of the path added to their targets.
        let ends = path.match_indices('/').skip(1).map(|(end, _)| end).chain([path.len()]);
        for (ancestor, rest) in ends.map(|end| path.split_at(end)) {
            for site in layers.iter().filter_map(|layer| layer.links.sites.get(ancestor)).flatten()
            {
                if site.conditions.iter().all(|condition| self.selections.contains(condition)) {
                    self.selections.extend(site.selections.iter().cloned());
                    self.charge(site.variant_sets + site.arcs.len())?;
                    site.arcs.iter().try_for_each(|arc| self.cross(stack, arc, rest))?;
                }
            }
        }
        self.found.nodes.extend(self.chain.pop());
        Ok(())
    }

    fn cross(&mut self, from: LayerId, arc: &Arc, rest: &str) -> Result<()> {
        let mut stacks = vec![arc.layer.unwrap_or(from)];
        if arc.is_class {
            stacks = self.chain.iter().map(|&(stack, _)| stack).collect();
            stacks
                .retain(|&stack| self.found.classes.insert((stack, format!("{}{rest}", arc.path))));
        }
        for stack in stacks {
            self.layers.stack(stack)?;
            let Some(root) = self.layers.get(stack).cloned() else { continue };
            let target = if arc.path.is_empty() { &root.links.default_prim } else { &arc.path };
            let is_cycle = self.chain.iter().any(|(earlier, path)| {
                *earlier == stack && are_nested(path.strip_suffix(rest).unwrap_or(path), target)
            });
            if !is_cycle && self.chain.len() <= MAX_CHAIN {
                self.visit(stack, format!("{target}{rest}"))?;
            }
        }
        Ok(())
    }

    fn charge(&mut self, arcs: usize) -> Result<()> {
        self.count += arcs;
        if self.count > MAX_ARCS {
            return Err(broken!(
                "it is composed through more than {MAX_ARCS} references and other arcs"
            ));
        }
        Ok(())
    }
}

/// Before it composes a prim, the library composes each class that the prim or its parent names, and
/// so on from there. It never stops at a class that it has seen, so a cycle would overflow its stack.
struct ClassWalk<'a, 'b> {
    layers: &'a mut Layers<'b>,
    selections: &'a [Selection],
    chain: Vec<String>,
    visits: usize,
}

impl ClassWalk<'_, '_> {
    fn visit(&mut self, path: &str) -> Result<()> {
        if self.chain.iter().any(|earlier| earlier == path) {
            return Err(broken!("the classes that {path} inherits or specializes form a cycle"));
        }
        self.visits += 1;
        if self.visits > MAX_ARCS || self.chain.len() > MAX_CHAIN {
            return Err("it inherits or specializes through too many classes".into());
        }
        self.chain.push(path.into());
        for class in self.classes_near(path)? {
            search(self.layers, &class, self.selections)?;
            self.visit(&class)?;
        }
        self.chain.pop();
        Ok(())
    }

    fn classes_near(&mut self, path: &str) -> Result<BTreeSet<String>> {
        let (parent, name) = path.rsplit_once('/').unwrap_or_default();
        let mut classes = BTreeSet::new();
        for (stack, node) in search(self.layers, parent, self.selections)?.nodes {
            let (layers, child) = (self.layers.stack(stack)?, format!("{node}/{name}"));
            let sites =
                layers.iter().flat_map(|layer| [&node, &child].map(|at| layer.links.sites.get(at)));
            for arc in
                sites.flatten().flatten().flat_map(|site| &site.arcs).filter(|arc| arc.is_class)
            {
                classes.insert(arc.path.clone());
                classes.extend(on_stage(&arc.path, &node, parent));
            }
        }
        Ok(classes)
    }
}

/// Where a class lies on the stage, if it lies inside the asset whose prim `node` is `prim` there.
fn on_stage<'a>(class: &str, mut node: &'a str, mut prim: &'a str) -> Option<String> {
    while !node.is_empty() {
        if let Some(rest) = class.strip_prefix(node).filter(|rest| rest.starts_with('/')) {
            return Some(format!("{prim}{rest}"));
        }
        let ((node_parent, node_name), (parent, name)) =
            (node.rsplit_once('/')?, prim.rsplit_once('/')?);
        (node, prim) = (node_name == name).then_some((node_parent, parent))?;
    }
    None
}

fn are_nested(a: &str, b: &str) -> bool {
    let rest = a.strip_prefix(b).or(b.strip_prefix(a));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
