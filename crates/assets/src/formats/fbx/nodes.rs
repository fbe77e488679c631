//! Builds the hierarchy, with what each node carries.
//!
//! A camera, a light, or a mesh with a geometric transform gets a child node of its own, so that
//! the node's other children do not inherit how it is turned or placed.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::FRAC_PI_2;

use glam::{DAffine3, DMat3, DVec3};
use ufbx::{ElementType, PropFlags};

use super::materials::{self, Materials};
use super::math::{affine, number, quaternion, vector};
use super::meshes::Surface;
use super::tracks::{Bindings, Source};
use super::{FbxFile, blend_shapes, cameras, lights, skins};
use crate::formats::builder::{DEFORMER_BYTES, ModelBuilder};
use crate::loading::Result;
use crate::{Bounds, Node, Transform};

struct Hierarchy<'a, 'b> {
    file: FbxFile<'a>,
    builder: &'b mut ModelBuilder<'a>,
    bindings: Bindings<'a>,
    /// The model's index of each of the file's nodes.
    model_nodes: Vec<usize>,
    /// The nodes of hidden display layers, and the coarser levels of detail.
    hidden: BTreeSet<u32>,
    /// Whether each node's visibility is also that of its children.
    hides_children: Vec<bool>,
    /// The bounds of the meshes so far, in the file's coordinates.
    bounds: Bounds,
}

pub(super) fn add_all<'a>(
    file: FbxFile<'a>,
    surfaces: &'a BTreeMap<u32, Surface>,
    materials: &mut Materials,
    builder: &mut ModelBuilder<'a>,
) -> Result<Bindings<'a>> {
    let nodes = &file.scene.nodes;
    let mut hierarchy = Hierarchy {
        file,
        builder,
        bindings: Bindings::default(),
        model_nodes: vec![ModelBuilder::ROOT; nodes.len()],
        hidden: hidden_nodes(file.scene),
        hides_children: nodes.iter().map(|node| hides_children(file, node)).collect(),
        bounds: Bounds::EMPTY,
    };
    // ufbx lists parents first.
    for node in nodes.iter().filter(|node| !node.is_root) {
        hierarchy.add_node(node)?;
    }
    for node in nodes {
        for attribute in &node.all_attribs {
            if let Some(surface) = surfaces.get(&attribute.element_id) {
                hierarchy.add_surface(node, attribute, surface, materials)?;
            }
        }
    }
    for node in nodes {
        if let Some(camera) = node.camera.as_ref().filter(|_| !cameras::is_viewport(node)) {
            hierarchy.add_camera(node, camera)?;
        }
        if let Some(light) = node.light.as_ref().filter(|light| light.cast_light) {
            hierarchy.add_light(node, light)?;
        }
    }
    Ok(hierarchy.bindings)
}

fn hidden_nodes(scene: &ufbx::Scene) -> BTreeSet<u32> {
    let layers = scene.display_layers.iter().filter(|layer| !layer.visible);
    let groups = scene.nodes.iter().filter(|node| node.attrib_type == ElementType::LodGroup);
    // The first of a group's children in the file is its finest level.
    let coarse = groups.flat_map(|group| {
        let mut levels = Vec::from_iter(&group.children);
        levels.sort_by_key(|level| level.element.element_id);
        levels.into_iter().skip(1)
    });
    layers.flat_map(|layer| &layer.nodes).chain(coarse).map(|node| node.element.typed_id).collect()
}

/// In Blender, whatever its files say, a hidden armature leaves its meshes in sight.
fn hides_children(file: FbxFile, node: &ufbx::Node) -> bool {
    let inherits = |child: &ufbx::Node| {
        !file.writer.is_blender() && number(&child.element, "Visibility Inheritance") != Some(0.0)
    };
    (&node.children).into_iter().all(inherits)
}

/// The node that the author made. ufbx moves its scale and attributes to a helper below it, where
/// children do not inherit that scale as usual.
fn owner(node: &ufbx::Node) -> &ufbx::Node {
    node.parent.as_deref().filter(|_| node.is_scale_helper).unwrap_or(node)
}

fn index_of(element: &ufbx::Element) -> usize {
    element.typed_id as usize
}

impl<'a> Hierarchy<'a, '_> {
    fn add_node(&mut self, source: &ufbx::Node) -> Result<()> {
        let is_named = !source.is_scale_helper || source.mesh.is_some();
        let node = Node {
            name: is_named.then(|| owner(source).element.name.to_string()),
            parent: source
                .parent
                .as_ref()
                .map(|parent| self.model_nodes[index_of(&parent.element)]),
            ..Node::default()
        };
        let parent_from_node = affine(&source.node_to_parent);
        let index = self.builder.add_node_at(node, parent_from_node)?;
        // A matrix does not tell which axis is mirrored, and the takes' keys do.
        if parent_from_node.as_affine3a().is_finite() {
            let transform = &mut self.builder.model.nodes[index].transform;
            *transform = Transform::at(transform.translation)
                .with_rotation(quaternion(source.local_transform.rotation).as_quat())
                .with_scale(vector(source.local_transform.scale).as_vec3());
        }
        let id = index_of(&source.element);
        self.model_nodes[id] = index;
        self.bindings.sources.push((index, Source::Transform(id)));
        if self.hides_children[id] {
            self.follow_visibility(index, source);
        }
        Ok(())
    }

    fn is_visible(&self, source: &ufbx::Node) -> bool {
        number(&source.element, "Visibility").is_none_or(|visibility| visibility > 0.0)
            && !self.hidden.contains(&source.element.typed_id)
    }

    fn follow_visibility(&mut self, index: usize, source: &ufbx::Node) {
        self.builder.model.nodes[index].visible = self.is_visible(source);
        if !self.hidden.contains(&source.element.typed_id) {
            self.bindings.sources.push((index, Source::Visibility(index_of(&source.element))));
        }
    }

    /// Whether what a node carries can be hidden while its children are not.
    fn hides_alone(&self, source: &ufbx::Node) -> bool {
        let visibility = ufbx::find_prop(&source.element.props, "Visibility");
        let is_animated = visibility.is_some_and(|it| it.flags.has_any(PropFlags::ANIMATED));
        !self.hides_children[index_of(&source.element)] && (is_animated || !self.is_visible(source))
    }

    /// Adds a child for one of the things that `source` carries.
    fn add_carrier(
        &mut self,
        source: &ufbx::Node,
        node: Node,
        placement: DAffine3,
    ) -> Result<usize> {
        let name = Some(owner(source).element.name.to_string());
        let parent = Some(self.model_nodes[index_of(&source.element)]);
        let index = self.builder.add_node_at(Node { name, parent, ..node }, placement)?;
        if self.hides_alone(owner(source)) {
            self.follow_visibility(index, owner(source));
        }
        Ok(index)
    }

    fn add_surface(
        &mut self,
        source: &ufbx::Node,
        element: &ufbx::Element,
        surface: &'a Surface,
        materials: &mut Materials,
    ) -> Result<()> {
        let mesh = materials.mesh(element.element_id, surface, materials::of_node(source))?;
        let node_from_mesh =
            affine(&source.geometry_to_node) * DAffine3::from_translation(surface.origin);
        let world_from_mesh = (affine(&source.node_to_world) * node_from_mesh).as_affine3a();
        for primitive in mesh.primitives() {
            let bounds = primitive.geometry.get().bounds().transformed(&world_from_mesh);
            self.bounds = self.bounds.union(bounds);
        }
        let mut index = self.model_nodes[index_of(&source.element)];
        let is_alone = source.all_attribs.len() == 1 && !source.is_root;
        if !is_alone || node_from_mesh != DAffine3::IDENTITY || self.hides_alone(owner(source)) {
            index = self.add_carrier(source, Node::default(), node_from_mesh)?;
        }
        self.builder.model.nodes[index].mesh = Some(mesh).filter(|it| !it.primitives().is_empty());
        match ufbx::as_mesh(element) {
            Some(mesh) => self.add_deformers(index, mesh, surface),
            None => Ok(()),
        }
    }

    fn add_deformers(
        &mut self,
        index: usize,
        mesh: &ufbx::Mesh,
        surface: &'a Surface,
    ) -> Result<()> {
        let mut weights = Vec::new();
        for channel in blend_shapes::channels(mesh) {
            self.file.loading.reserve(
                1 + channel.keyframes.len(),
                DEFORMER_BYTES,
                "blend shapes",
            )?;
            if !channel.keyframes.is_empty() {
                let (channel, first_target) = (index_of(&channel.element), weights.len());
                self.bindings.sources.push((index, Source::BlendChannel { channel, first_target }));
            }
            weights.extend(blend_shapes::shape_weights(channel, channel.weight));
        }
        if let Some(corrections) = &surface.corrections {
            self.bindings.corrections.push((index, weights.len(), corrections));
            weights.extend(&corrections.rest_weights);
        }
        for weight in weights.iter_mut().filter(|weight| !weight.is_finite()) {
            self.file.loading.note_non_finite();
            *weight = 0.0;
        }
        self.builder.model.nodes[index].morph_weights = weights;
        let Some(skin) = skins::of_mesh(mesh) else { return Ok(()) };
        self.builder.set_skin(index, skins::skeleton(skin, index, &self.model_nodes).into())
    }

    /// FBX's cameras look along +X.
    fn add_camera(&mut self, source: &ufbx::Node, camera: &ufbx::Camera) -> Result<()> {
        let lens = cameras::lens(camera, source, self.file.scene.settings.unit_meters);
        let name = owner(source).element.name.to_string();
        let node = Node { camera: self.builder.add_camera(Some(name), lens), ..Node::default() };
        let aim = self.aim(source, DMat3::from_rotation_y(-FRAC_PI_2));
        let index = self.add_carrier(source, node, aim)?;
        self.bindings.sources.push((index, Source::Camera(index_of(&camera.element))));
        Ok(())
    }

    /// FBX's lights shine along −Y.
    fn add_light(&mut self, source: &ufbx::Node, light: &ufbx::Light) -> Result<()> {
        let (converted, intensity_scale) = lights::convert(self.file, light, source, self.bounds);
        let aim = self.aim(source, DMat3::from_rotation_x(-FRAC_PI_2));
        let index =
            self.add_carrier(source, Node { light: Some(converted), ..Node::default() }, aim)?;
        let light = index_of(&light.element);
        self.bindings.sources.push((index, Source::Light { light, intensity_scale }));
        Ok(())
    }

    /// Turns −Z to the node's target at rest, or by `turn` if it has no target.
    fn aim(&self, source: &ufbx::Node, turn: DMat3) -> DAffine3 {
        let towards_target = || {
            let mut links = owner(source).element.connections_dst.iter();
            let target = &links.find(|link| link.dst_prop == "LookAtProperty")?.src;
            let target = affine(&ufbx::as_node(target)?.node_to_world).translation;
            let node_from_world = affine(&source.node_to_world).inverse();
            let up = super::upright(self.file).transpose() * DVec3::Y;
            let back = -node_from_world.transform_point3(target).try_normalize()?;
            let right = node_from_world.transform_vector3(up).cross(back).try_normalize()?;
            Some(DMat3::from_cols(right, back.cross(right), back))
        };
        DAffine3::from_mat3(towards_target().unwrap_or(turn))
    }
}
