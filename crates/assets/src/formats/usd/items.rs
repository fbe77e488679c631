//! The scene before its instances are expanded, and its expansion into nodes.

use std::rc::Rc;
use std::sync::Arc;

use glam::{Affine3A, DAffine3, DMat3};
use rustc_hash::FxHashMap;

use super::keys::{self, Keys};
use super::optics::Lamp;
use super::stage::{Prim, PrimId, REST, Time};
use crate::formats::ModelBuilder;
use crate::formats::builder::{Clip, NODE_BYTES};
use crate::loading::{LoadContext, Result, broken};
use crate::{Lens, Mesh, Node, Skeleton};

/// Items are expanded and dropped recursively.
const MAX_HEIGHT: usize = 4096;

/// A node, or one in each instance that it is part of.
#[derive(Clone, Default)]
pub(super) struct Item {
    pub name: String,
    pub transform: DAffine3,
    /// Whether the transform is relative to the world.
    pub is_reset: bool,
    pub is_hidden: bool,
    pub keys: Vec<Keys>,
    pub mesh: Option<usize>,
    pub morph_weights: Vec<f32>,
    pub lamp: Option<Box<Lamp>>,
    pub lens: Option<Lens>,
    pub skin: Option<Rc<Skin>>,
    /// The skeleton that the item is a joint of, and its index there.
    pub joint: Option<(PrimId, usize)>,
    /// Whether the skins below follow skeletons that are below too.
    pub is_skel_root: bool,
    pub children: Children,
}

pub(super) struct Skin {
    pub skeleton: PrimId,
    /// The skeleton's index for each joint that the mesh names.
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Vec<Affine3A>,
}

/// Items that any number of parents can share.
#[derive(Clone, Default)]
pub(super) struct Children {
    items: Rc<[Item]>,
    height: usize,
    /// The number of nodes that the items expand to.
    node_count: usize,
}

impl Children {
    pub fn new(items: Vec<Item>) -> Result<Self> {
        let height = items.iter().map(|item| item.children.height + 1).max().unwrap_or(0);
        if height > MAX_HEIGHT {
            return Err(broken!("its instances and joints nest more than {MAX_HEIGHT} deep"));
        }
        let counts = items.iter().map(|item| item.children.node_count);
        Ok(Self {
            node_count: counts.fold(items.len(), usize::saturating_add),
            height,
            items: items.into(),
        })
    }
}

impl Item {
    pub fn new(name: impl Into<String>, loading: &LoadContext) -> Result<Self> {
        loading.reserve(1, size_of::<Self>(), "prim")?;
        Ok(Self { name: name.into(), ..Self::default() })
    }

    /// Gives the item the transform of a prim, with keys if that has samples at some `times`.
    pub fn place(
        &mut self,
        prim: Prim,
        times: &[f64],
        matrix: impl Fn(Time) -> DAffine3,
    ) -> Result<()> {
        self.transform = matrix(REST);
        if times.is_empty() {
            return Ok(());
        }
        let rest = keys::decomposed(self.transform);
        let (times, transforms) = keys::follow(prim.stage, times, |time| matrix(Some(time)))?;
        if transforms.iter().any(|key| !key.shear.abs_diff_eq(rest.shear, 0.01)) {
            prim.warn("has a shear that changes over time, and keeps its first");
        }
        self.keys.extend(Keys::of_transforms(prim.stage, &rest, &times, &transforms));
        Ok(())
    }
}

/// Adds a node for each item in each instance, and one clip that animates them all.
pub(super) fn add_nodes<'a>(
    roots: &Children,
    meshes: &[Mesh],
    builder: &mut ModelBuilder<'a>,
    loading: &LoadContext,
) -> Result<()> {
    // Instances that multiply are refused before any is made. Each node pays the rest itself.
    loading.reserve(roots.node_count, NODE_BYTES / 16, "nodes")?;
    let unit = builder.model.nodes[ModelBuilder::ROOT].transform.scale.x;
    let world = Place { node: ModelBuilder::ROOT, linear: DMat3::IDENTITY, is_hidden: false };
    let (clip, joints, skins) = Default::default();
    let mut expansion = Expansion { builder, meshes, loading, unit, world, clip, joints, skins };
    roots.items.iter().try_for_each(|item| expansion.add(item, world))?;
    expansion.bind_skins(0)?;
    expansion.builder.add_clip(None, expansion.clip);
    Ok(())
}

/// A node, with what its children inherit.
#[derive(Clone, Copy)]
struct Place {
    node: usize,
    linear: DMat3,
    is_hidden: bool,
}

struct Expansion<'a, 'b> {
    builder: &'a mut ModelBuilder<'b>,
    meshes: &'a [Mesh],
    loading: &'a LoadContext<'a>,
    /// The stage's unit in metres.
    unit: f32,
    world: Place,
    clip: Clip,
    /// The latest node of each joint of each skeleton.
    joints: FxHashMap<(PrimId, usize), usize>,
    /// The skinned nodes that wait for the rest of their skeleton root.
    skins: Vec<(usize, Rc<Skin>)>,
}

impl Expansion<'_, '_> {
    fn add(&mut self, item: &Item, mut parent: Place) -> Result<()> {
        let is_hidden = item.is_hidden || parent.is_hidden;
        if item.is_reset {
            parent = self.world;
        }
        let linear = parent.linear * item.transform.matrix3;
        let name = Some(item.name.clone());
        let node = Node {
            parent: Some(parent.node),
            mesh: item.mesh.map(|mesh| self.meshes[mesh].clone()),
            light: item.lamp.as_ref().map(|lamp| lamp.light(linear.as_mat3(), self.unit)),
            camera: item.lens.and_then(|lens| self.builder.add_camera(name.clone(), lens)),
            morph_weights: item.morph_weights.clone(),
            visible: !if item.is_reset { is_hidden } else { item.is_hidden },
            name,
            ..Node::default()
        };
        let node = self.builder.add_node_at(node, item.transform)?;
        let lamp_keys =
            item.lamp.as_ref().and_then(|lamp| lamp.intensity_keys(linear.as_mat3(), self.unit));
        for keys in item.keys.iter().cloned().chain(lamp_keys) {
            let Keys { property, seconds, values, interpolation } = keys;
            self.builder.add_curve(
                &mut self.clip,
                (node, property),
                seconds,
                values,
                interpolation,
            )?;
        }
        self.joints.extend(item.joint.map(|joint| (joint, node)));
        let earlier_skins = self.skins.len();
        self.skins.extend(item.skin.clone().map(|skin| (node, skin)));
        for child in item.children.items.iter() {
            self.add(child, Place { node, linear, is_hidden })?;
        }
        if item.is_skel_root { self.bind_skins(earlier_skins) } else { Ok(()) }
    }

    fn bind_skins(&mut self, first: usize) -> Result<()> {
        for (node, skin) in self.skins.split_off(first) {
            let joints =
                skin.joints.iter().map(|&joint| self.joints.get(&(skin.skeleton, joint)).copied());
            let bound =
                joints.collect::<Option<_>>().ok_or("its skeleton is not in its SkelRoot".into());
            let bound = bound.and_then(|joints| {
                let inverse_bind_matrices = skin.inverse_bind_matrices.clone();
                self.builder.set_skin(node, Arc::new(Skeleton { joints, inverse_bind_matrices }))
            });
            if let Err(error) = bound {
                let name = self.builder.model.nodes[node].name.as_deref().unwrap_or_default();
                self.loading.warn(format!("{name:?} is not skinned: {}", error.into_warning()?));
            }
        }
        Ok(())
    }
}
