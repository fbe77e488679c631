//! Finds the nodes that a skin's joints name.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DAffine3, DVec3};

use super::controllers::Skin;
use super::document::{Collada, Element, text_of};
use super::graph::Graph;
use super::scene::Placements;
use crate::Skeleton;
use crate::formats::ModelBuilder;
use crate::loading::Result;
use crate::text::xml::ElementExt;

/// The attributes that a joint is looked up by, in order. Exporters mix up the first two.
const KEYS: [&str; 3] = ["sid", "id", "name"];
/// Some exporters list every joint as a root. The first ones hold the rest, and the bound keeps the
/// search linear.
const MAX_ROOTS: usize = 64;

pub(super) struct JointFinder<'s, 'a> {
    collada: &'s Collada<'a>,
    graph: &'s Graph<'a>,
    placements: &'s Placements<'a>,
    /// The model's nodes, in order, by the value of each of the [`KEYS`].
    nodes: [HashMap<&'a str, Vec<usize>>; 3],
}

impl<'s, 'a> JointFinder<'s, 'a> {
    pub fn new(
        collada: &'s Collada<'a>,
        graph: &'s Graph<'a>,
        placements: &'s Placements<'a>,
    ) -> Self {
        let nodes = KEYS.map(|key| {
            let mut nodes = HashMap::<_, Vec<_>>::new();
            for (node, copies) in graph.nodes.iter().zip(&placements.copies) {
                if let Some(value) = node.element.attribute(key) {
                    nodes.entry(value).or_default().extend(copies.iter().map(|copy| copy.start));
                }
            }
            nodes.values_mut().for_each(|all| all.sort_unstable());
            nodes
        });
        Self { collada, graph, placements, nodes }
    }

    /// The skeleton of an instance of a skin whose vertices are measured from `origin`. `scope` has
    /// the nodes that were instanced with it, so that each copy of a character keeps its own joints.
    pub fn skeleton(
        &self,
        skin: &Skin,
        instance: Element,
        origin: DVec3,
        scope: &Range<usize>,
    ) -> Result<Skeleton> {
        self.collada.charge(instance)?;
        let roots = instance.children_named("skeleton").take(MAX_ROOTS);
        let mut places = Vec::from_iter(roots.filter_map(|root| self.root(root, scope)));
        places.extend([scope.clone(), 0..usize::MAX]);
        let unmoved = (ModelBuilder::ROOT, DAffine3::IDENTITY);
        let mut joints = Vec::new();
        for &(name, inverse_bind) in &skin.joints {
            self.collada.loading.reserve(name.len(), 1, "bytes in names of joints")?;
            let node = self.find(name, &places);
            if node.is_none() {
                self.collada
                    .warn(format!("the joint {name:?} is not in the scene, and holds still"));
            }
            joints.push(node.map_or(unmoved, |node| (node, inverse_bind)));
        }
        joints.extend(skin.uses_bind_shape.then_some(unmoved));
        let bind_shape = skin.bind_shape * DAffine3::from_translation(origin);
        let bound =
            joints.into_iter().map(|(node, bind)| (node, (bind * bind_shape).as_affine3a()));
        let (joints, inverse_bind_matrices) = bound.unzip();
        Ok(Skeleton { joints, inverse_bind_matrices })
    }

    /// The nodes at and below the one that a `<skeleton>` names.
    fn root(&self, skeleton: Element, scope: &Range<usize>) -> Option<Range<usize>> {
        let node = self.collada.find("node", text_of(skeleton), skeleton)?;
        let copies = &self.placements.copies[self.graph.index_of(node)?];
        let first = copies.partition_point(|copy| copy.start < scope.start);
        copies.get(first).filter(|copy| scope.contains(&copy.start)).or(copies.first()).cloned()
    }

    fn find(&self, name: &str, places: &[Range<usize>]) -> Option<usize> {
        let candidates = self.nodes.each_ref().map(|nodes| nodes.get(name));
        for place in places {
            for nodes in candidates.into_iter().flatten() {
                let first = nodes.get(nodes.partition_point(|&node| node < place.start));
                if let Some(&node) = first.filter(|node| place.contains(node)) {
                    return Some(node);
                }
            }
        }
        None
    }
}
