//! Makes a node of the model for each instance of each node of the graph.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use glam::{DAffine3, DVec3};

use super::document::{Collada, Element, name_of, try_map};
use super::geometry::{Geometries, Shape};
use super::graph::{Child, Graph, GraphNode, Instance};
use super::joints::JointFinder;
use super::materials::Materials;
use super::optics::{self, Lamp};
use super::transforms;
use crate::formats::ModelBuilder;
use crate::formats::surface::tangent_uv_set;
use crate::loading::Result;
use crate::text::xml::ElementExt;
use crate::{Handle, Material, Mesh, Node, Primitive};

/// Where the file's nodes and morphs are in the model.
pub(super) struct Placements<'a> {
    /// For each node of the graph, the model's nodes of each copy: its own, and then all below it.
    pub copies: Vec<Vec<Range<usize>>>,
    /// The model's nodes that each source of morph weights drives.
    pub morphed: HashMap<Element<'a>, Vec<usize>>,
}

/// A shape in its materials, or several that nothing deforms or moves.
struct Drawing<'a> {
    mesh: Mesh,
    origin: DVec3,
    instance: Instance<'a>,
    shape: usize,
}

/// What all copies of a node of the graph have.
struct Contents<'a> {
    parent_from_node: DAffine3,
    drawings: Vec<Drawing<'a>>,
    cameras: Vec<usize>,
    lamps: Vec<Lamp>,
}

/// A node of the graph, while its children are placed.
struct Visit<'g> {
    graph_node: usize,
    model_node: usize,
    /// The copy of the innermost `<instance_node>`, as a node of the graph and the copy's number.
    scope: (usize, usize),
    children: std::slice::Iter<'g, Child>,
}

struct Scene<'s, 'a> {
    shapes: &'s [Shape<'a>],
    contents: &'s [Contents<'a>],
    placements: Placements<'a>,
    /// The model's nodes that have a skin, each with its scope.
    skinned: Vec<(usize, &'s Drawing<'a>, (usize, usize))>,
    lamps: Vec<(usize, Lamp)>,
}

pub(super) fn place<'a>(
    collada: &Collada<'a>,
    graph: &Graph<'a>,
    builder: &mut ModelBuilder,
) -> Result<Placements<'a>> {
    let (shapes, drawings) = draw(collada, graph, builder)?;
    let contents = graph.nodes.iter().zip(drawings);
    let contents =
        contents.map(|(node, drawings)| Contents::read(node, drawings, collada, builder));
    let contents = contents.collect::<Result<Vec<_>>>()?;
    let placements =
        Placements { copies: vec![Vec::new(); contents.len()], morphed: HashMap::new() };
    let mut scene =
        Scene { shapes: &shapes, contents: &contents, placements, skinned: vec![], lamps: vec![] };
    scene.expand(graph, builder)?;
    optics::set_intensities(&scene.lamps, &mut builder.model.nodes);
    if !scene.skinned.is_empty() {
        let finder = JointFinder::new(collada, graph, &scene.placements);
        for &(node, drawing, (scope, copy)) in &scene.skinned {
            let Some(skin) = &shapes[drawing.shape].controllers.skin else { continue };
            let scope = &scene.placements.copies[scope][copy];
            let skeleton =
                finder.skeleton(skin, drawing.instance.element, drawing.origin, scope)?;
            builder.set_skin(node, skeleton.into())?;
        }
    }
    Ok(scene.placements)
}

/// Builds each shape once, in parallel. Returns them, with the drawings of each node of the graph.
fn draw<'a>(
    collada: &Collada<'a>,
    graph: &Graph<'a>,
    builder: &mut ModelBuilder,
) -> Result<(Vec<Shape<'a>>, Vec<Vec<Drawing<'a>>>)> {
    let instances = graph.nodes.iter().flat_map(|node| &node.meshes);
    let targets = Vec::from_iter(BTreeSet::from_iter(instances.map(|instance| instance.target)));
    let mut shapes = try_map(&targets, |&one| Shape::read(one, collada))?;
    let mut materials = Materials::new(collada, graph, &shapes)?;
    let mut bound = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        for &instance in &node.meshes {
            let shape = targets.partition_point(|&target| target < instance.target);
            let by_part = materials.bind(instance.element, &shapes[shape])?;
            for (part, material) in shapes[shape].parts.iter_mut().zip(&by_part) {
                part.tangent_uv_set = part.tangent_uv_set.or(tangent_uv_set(&material.get()));
            }
            bound.push((index, instance, shape, by_part));
        }
    }
    builder.model.lacks_materials = materials.is_incomplete;
    collada.loading.add_work(shapes.len() as u64);
    let build = |shape: &Shape<'a>| shape.build(collada).inspect(|_| collada.loading.advance(1));
    let built = try_map(&shapes, build)?;
    let mut drawings = Vec::from_iter(graph.nodes.iter().map(|_| Vec::new()));
    for (node, instance, shape, by_part) in bound {
        let mesh = mesh_of(&built[shape], &by_part);
        drawings[node].push(Drawing { mesh, origin: built[shape].origin, instance, shape });
    }
    let drawings = drawings.into_iter().map(|all| merge_plain(all, &shapes)).collect();
    Ok((shapes, drawings))
}

fn mesh_of(geometries: &Geometries, materials: &[Handle<Material>]) -> Mesh {
    let parts = geometries.by_part.iter().zip(materials);
    parts
        .flat_map(|(all, material)| all.iter().map(move |one| Primitive::new(one, material)))
        .collect()
}

/// Joins the drawings that need no node of their own. SketchUp writes one for each material.
fn merge_plain<'a>(drawings: Vec<Drawing<'a>>, shapes: &[Shape]) -> Vec<Drawing<'a>> {
    let (mut plain, others): (Vec<_>, Vec<_>) = drawings.into_iter().partition(|drawing| {
        let controllers = &shapes[drawing.shape].controllers;
        drawing.origin == DVec3::ZERO && controllers.skin.is_none() && controllers.morph.is_none()
    });
    if plain.len() > 1 {
        plain[0].mesh = plain.iter().flat_map(|one| one.mesh.primitives()).cloned().collect();
        plain.truncate(1);
    }
    plain.extend(others);
    plain
}

impl<'a> Contents<'a> {
    fn read(
        node: &GraphNode<'a>,
        drawings: Vec<Drawing<'a>>,
        collada: &Collada<'a>,
        builder: &mut ModelBuilder,
    ) -> Result<Self> {
        let (mut cameras, mut lamps) = (Vec::new(), Vec::new());
        for &camera in &node.cameras {
            let lens = optics::lens(camera, collada)?;
            cameras.extend(builder.add_camera(Some(name_of(camera).into()), lens));
        }
        for &light in &node.lights {
            lamps.extend(Lamp::read(light, collada)?);
        }
        Ok(Self { parent_from_node: transforms::product(&node.stack), drawings, cameras, lamps })
    }
}

impl<'s, 'a> Scene<'s, 'a> {
    /// Walks the graph depth first, with no recursion, since instances can chain without bound.
    fn expand(&mut self, graph: &Graph, builder: &mut ModelBuilder) -> Result<()> {
        let children = graph.nodes[0].children.iter();
        let root = Visit { graph_node: 0, model_node: ModelBuilder::ROOT, scope: (0, 0), children };
        let mut path = vec![root];
        let mut is_on_path = vec![false; graph.nodes.len()];
        while let Some(visit) = path.last_mut() {
            let Some(&Child { node, is_instance }) = visit.children.next() else {
                is_on_path[visit.graph_node] = false;
                let copy = visit.model_node..builder.model.nodes.len();
                self.placements.copies[visit.graph_node].push(copy);
                path.pop();
                continue;
            };
            let source = &graph.nodes[node];
            if std::mem::replace(&mut is_on_path[node], true) {
                let cause = format!("{:?} is an instance of itself, which is a cycle", source.name);
                return Err(source.element.broken(cause));
            }
            let scope =
                if is_instance { (node, self.placements.copies[node].len()) } else { visit.scope };
            let own = Node {
                name: Some(source.name.into()),
                parent: Some(visit.model_node),
                visible: source.is_visible,
                ..Node::default()
            };
            let model_node = self.add(own, &self.contents[node], scope, builder)?;
            path.push(Visit {
                graph_node: node,
                model_node,
                scope,
                children: source.children.iter(),
            });
        }
        Ok(())
    }

    /// Adds a node with its contents. What it cannot carry itself goes on children of the same name.
    fn add(
        &mut self,
        mut own: Node,
        contents: &'s Contents<'a>,
        scope: (usize, usize),
        builder: &mut ModelBuilder,
    ) -> Result<usize> {
        let index = builder.model.nodes.len();
        let child = Node { name: own.name.clone(), parent: Some(index), ..Node::default() };
        let mut drawings = contents.drawings.iter().peekable();
        if let Some(drawing) = drawings.next_if(|first| first.origin == DVec3::ZERO) {
            own = self.with_drawing(own, index, drawing, scope);
        }
        let (mut cameras, mut lamps) = (contents.cameras.iter().copied(), contents.lamps.iter());
        own.camera = cameras.next();
        self.lamps.extend(lamps.next().map(|&lamp| (index, lamp)));
        builder.add_node_at(own, contents.parent_from_node)?;
        for drawing in drawings {
            let node = self.with_drawing(child.clone(), builder.model.nodes.len(), drawing, scope);
            builder.add_node_at(node, DAffine3::from_translation(drawing.origin))?;
        }
        for camera in cameras {
            builder.add_node(Node { camera: Some(camera), ..child.clone() })?;
        }
        for &lamp in lamps {
            self.lamps.push((builder.add_node(child.clone())?, lamp));
        }
        Ok(index)
    }

    /// Gives a drawing to the node that will have `index`.
    fn with_drawing(
        &mut self,
        mut node: Node,
        index: usize,
        drawing: &'s Drawing<'a>,
        scope: (usize, usize),
    ) -> Node {
        let controllers = &self.shapes[drawing.shape].controllers;
        node.mesh = Some(drawing.mesh.clone());
        if let Some(morph) = &controllers.morph {
            node.morph_weights.clone_from(&morph.weights);
            self.placements.morphed.entry(morph.weight_source).or_default().push(index);
        }
        if controllers.skin.is_some() {
            self.skinned.push((index, drawing, scope));
        }
        node
    }
}
