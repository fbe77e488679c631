//! The nodes that the visual scene reaches. Each is read once, however many instances it has.

use std::collections::HashMap;

use super::document::{Collada, Element, extra_flag, kind_of, name_of};
use super::transforms::{self, Step};
use crate::loading::Result;
use crate::text::xml::ElementExt;

/// The first node is the visual scene, whose children are the roots.
pub(super) struct Graph<'a> {
    pub nodes: Vec<GraphNode<'a>>,
    indices: HashMap<Element<'a>, usize>,
}

pub(super) struct GraphNode<'a> {
    pub element: Element<'a>,
    pub name: &'a str,
    pub is_visible: bool,
    pub stack: Vec<Step<'a>>,
    pub children: Vec<Child>,
    /// Instances of geometries and of controllers.
    pub meshes: Vec<Instance<'a>>,
    pub cameras: Vec<Element<'a>>,
    pub lights: Vec<Element<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Child {
    pub node: usize,
    /// Whether an `<instance_node>` makes it a child.
    pub is_instance: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    /// The element that binds its materials and names its skeleton.
    pub element: Element<'a>,
    /// The `<geometry>` or `<controller>`.
    pub target: Element<'a>,
}

impl<'a> Graph<'a> {
    pub fn read(collada: &Collada<'a>) -> Result<Self> {
        let mut graph = Self { nodes: Vec::new(), indices: HashMap::new() };
        let chosen = collada.root.child("scene").and_then(|one| one.child("instance_visual_scene"));
        let scene = chosen.and_then(|instance| collada.follow(instance, "url", "visual_scene"));
        let Some(scene) = scene.or(collada.all("visual_scene").first().copied()) else {
            graph.list_geometries(collada);
            return Ok(graph);
        };
        graph.index_or_insert(scene);
        let mut next = 0;
        while next < graph.nodes.len() {
            graph.read_node(next, collada)?;
            next += 1;
        }
        Ok(graph)
    }

    pub fn index_of(&self, element: Element<'a>) -> Option<usize> {
        self.indices.get(&element).copied()
    }

    /// Gives each geometry a node, for a file that is only a library.
    fn list_geometries(&mut self, collada: &Collada<'a>) {
        self.index_or_insert(collada.root);
        for &geometry in collada.all("geometry") {
            let node = self.index_or_insert(geometry);
            self.nodes[node].meshes.push(Instance { element: geometry, target: geometry });
            self.nodes[0].children.push(Child { node, is_instance: false });
        }
    }

    fn index_or_insert(&mut self, element: Element<'a>) -> usize {
        *self.indices.entry(element).or_insert_with(|| {
            self.nodes.push(GraphNode {
                element,
                name: name_of(element),
                is_visible: extra_flag(element, "visibility").unwrap_or(true),
                stack: Vec::new(),
                children: Vec::new(),
                meshes: Vec::new(),
                cameras: Vec::new(),
                lights: Vec::new(),
            });
            self.nodes.len() - 1
        })
    }

    fn read_node(&mut self, index: usize, collada: &Collada<'a>) -> Result<()> {
        for element in self.nodes[index].element.children() {
            let node = &mut self.nodes[index];
            match kind_of(element) {
                "node" => self.add_child(index, element, false),
                "instance_node" => {
                    if let Some(child) = collada.instanced(element, "node") {
                        self.add_child(index, child, true);
                    }
                }
                kind @ ("instance_geometry" | "instance_controller") => {
                    let target = collada.instanced(element, &kind["instance_".len()..]);
                    node.meshes.extend(target.map(|target| Instance { element, target }));
                }
                "instance_camera" => node.cameras.extend(collada.instanced(element, "camera")),
                "instance_light" => node.lights.extend(collada.instanced(element, "light")),
                kind if transforms::width_of(kind).is_some() => {
                    node.stack.push(Step::read(element, kind, collada)?);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_child(&mut self, parent: usize, element: Element<'a>, is_instance: bool) {
        let node = self.index_or_insert(element);
        self.nodes[parent].children.push(Child { node, is_instance });
    }
}
