//! Assembles a model from an importer's nodes and clips, upright and in metres.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::rebasing;
use crate::animation::{Curve, Interpolation, Property};
use crate::loading::{LoadContext, Result, broken};
use crate::{Animation, Lens, Mesh, Model, NamedLens, Node, NodeTrack, Skeleton, Transform};

/// Roughly the memory that each copy of a primitive takes, in a scene and on the GPU.
pub(super) const PRIMITIVE_BYTES: usize = 256;
/// Roughly the memory that each copy of a joint or a morph target takes.
pub(super) const DEFORMER_BYTES: usize = 64;
/// Roughly the memory that a node and its entity take.
pub(super) const NODE_BYTES: usize = 768;

/// The axis of a right-handed file that points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UpAxis {
    X,
    Y,
    Z,
}

impl UpAxis {
    /// The rotation that turns this axis to +Y.
    pub fn rotation(self) -> DMat3 {
        match self {
            Self::X => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
            Self::Y => DMat3::IDENTITY,
            Self::Z => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        }
    }
}

/// The curves of one animation, by node.
#[derive(Default)]
pub(crate) struct Clip(BTreeMap<usize, Vec<(Property, Curve)>>);

/// A model in the making. Nodes and keys are in the file's own axes and units, below one root that
/// converts them. Lenses, and the sizes and ranges of lights, are in metres, since no scale reaches them.
pub(crate) struct ModelBuilder<'a> {
    loading: &'a LoadContext<'a>,
    /// The model so far, for the fields that need no checking, such as its summary.
    pub model: Model,
    /// Each node's transform in double precision, which survey coordinates need.
    locals: Vec<DAffine3>,
}

impl<'a> ModelBuilder<'a> {
    /// The index of the root, which is the parent of the file's own roots.
    pub const ROOT: usize = 0;

    /// Starts a model whose axes `upright` turns to glTF's, and whose unit is `metres_per_unit`.
    pub fn new(loading: &'a LoadContext<'a>, upright: DMat3, metres_per_unit: f64) -> Self {
        let is_unit = (metres_per_unit as f32).is_normal() && metres_per_unit > 0.0;
        if !is_unit {
            loading.warn(format!("its unit of {metres_per_unit} m was taken for a metre"));
        }
        let linear = upright * if is_unit { metres_per_unit } else { 1.0 };
        let transform = Transform::from_matrix(&DAffine3::from_mat3(linear).as_affine3a());
        let model = Model {
            nodes: vec![Node { transform, ..Node::default() }],
            upright: DQuat::from_mat3(&(upright * upright.determinant().signum())).as_quat(),
            ..Model::default()
        };
        Self { loading, model, locals: vec![DAffine3::from_mat3(linear)] }
    }

    /// Adds a node after its parent, within the budget. With no parent it goes below the root.
    pub fn add_node(&mut self, node: Node) -> Result<usize> {
        let local = node.transform.matrix().as_daffine3();
        self.push(node, local)
    }

    /// As [`add_node`](Self::add_node), with a transform in double precision in place of the node's.
    pub fn add_node_at(&mut self, node: Node, parent_from_node: DAffine3) -> Result<usize> {
        let transform = Transform::from_matrix(&parent_from_node.as_affine3a());
        self.push(Node { transform, ..node }, parent_from_node)
    }

    fn push(&mut self, mut node: Node, mut local: DAffine3) -> Result<usize> {
        let primitives = node.mesh.as_ref().map_or(0, |mesh| mesh.primitives().len());
        let bytes = NODE_BYTES
            + node.name.as_deref().map_or(0, str::len)
            + primitives * PRIMITIVE_BYTES
            + node.morph_weights.len() * DEFORMER_BYTES;
        self.loading.reserve(1, bytes, "node")?;
        if !node.transform.matrix().is_finite() {
            self.loading.note_non_finite();
            (node.transform, local) = (Transform::IDENTITY, DAffine3::IDENTITY);
        }
        for weight in node.morph_weights.iter_mut().filter(|weight| !weight.is_finite()) {
            self.loading.note_non_finite();
            *weight = 0.0;
        }
        let is_sound = |value: f32| value.is_finite() && value >= 0.0;
        if let Some(light) = node.light
            && !(is_sound(light.intensity) && light.color.to_array().into_iter().all(is_sound))
        {
            self.loading.warn("a light that is negative or not finite was left out".into());
            node.light = None;
        }
        node.name = node.name.filter(|name| !name.is_empty());
        node.parent.get_or_insert(Self::ROOT);
        node.mesh = node.mesh.filter(|mesh| !mesh.primitives().is_empty());
        self.model.nodes.push(node);
        self.locals.push(local);
        Ok(self.model.nodes.len() - 1)
    }

    /// Makes a node's mesh follow joints, which may have been added after that node.
    pub fn set_skin(&mut self, node: usize, skeleton: Arc<Skeleton>) -> Result<()> {
        let count = skeleton.joints.len();
        self.loading.reserve(count, DEFORMER_BYTES, "joints")?;
        let node = &mut self.model.nodes[node];
        let primitives = node.mesh.iter().flat_map(Mesh::primitives);
        let needed = primitives.map(|part| part.geometry.get().joint_count()).max().unwrap_or(0);
        if needed > count {
            return Err(broken!("a mesh uses the joint {}, and its skin has {count}", needed - 1));
        }
        if !skeleton.inverse_bind_matrices.iter().all(|matrix| matrix.is_finite()) {
            return Err("a skin has an inverse bind matrix that is not finite".into());
        }
        node.skin = Some(skeleton);
        Ok(())
    }

    /// Adds a camera, and returns the index for a node to carry. A lens that is not valid is a warning.
    pub fn add_camera(&mut self, name: Option<String>, lens: Lens) -> Option<usize> {
        if !lens.is_valid() {
            let name = name.unwrap_or_default();
            self.loading.warn(format!("the camera {name:?} has no valid lens, and was left out"));
            return None;
        }
        self.model.cameras.push(NamedLens { name, lens });
        Some(self.model.cameras.len() - 1)
    }

    /// Adds a curve to a clip. Times are in seconds. Keys that are out of order or not finite are a
    /// warning.
    pub fn add_curve(
        &self,
        clip: &mut Clip,
        (node, property): (usize, Property),
        times: impl Into<Arc<[f32]>>,
        values: impl Into<Arc<[f32]>>,
        interpolation: Interpolation,
    ) -> Result<()> {
        let (times, values) = (times.into(), values.into());
        self.loading.reserve(times.len() + values.len(), size_of::<f32>(), "keys")?;
        let curve = if !times.iter().chain(&*values).all(|number| number.is_finite()) {
            Err("a key is not finite".into())
        } else if !times.is_sorted() {
            Err("its keys are out of order".into())
        } else {
            Curve::new(times, values, property.width(), interpolation)
        };
        match curve {
            Ok(curve) => clip.0.entry(node).or_default().push((property, curve)),
            Err(cause) => {
                let name = self.model.nodes[node].name.as_deref().unwrap_or_default();
                self.loading.warn(format!("an animation of {name:?} was left out: {cause}"));
            }
        }
        Ok(())
    }

    /// Adds an animation, unless it has no curves.
    pub fn add_clip(&mut self, name: Option<String>, clip: Clip) {
        let ends = clip.0.values().flatten().map(|(_, curve)| curve.end());
        let Some(duration) = ends.reduce(f32::max) else { return };
        self.model.animations.push(Animation {
            name: name.filter(|name| !name.is_empty()),
            duration: duration.max(0.0),
            nodes: clip.0.into_iter().map(|(node, curves)| NodeTrack { node, curves }).collect(),
            materials: BTreeMap::new(),
        });
    }

    pub fn finish(self) -> Model {
        let Self { mut model, locals, .. } = self;
        if !locals.iter().any(|local| rebasing::is_far(local.translation)) {
            return Model { node_pivots: Some(Vec::new()), ..model };
        }
        let (origin, pivots) =
            rebasing::subtract_origin(&mut model.nodes, &locals, &mut model.animations);
        Model { origin, node_pivots: Some(pivots), ..model }
    }
}
