//! UsdSkel: skeletons, their animations, and what binds a mesh to them.

use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::geometry::Primvar;
use super::inherited::Inherited;
use super::items::{Children, Item, Skin};
use super::keys::{Keys, decomposed};
use super::stage::{Attribute, Prim, PrimId, REST, Time, array};
use crate::animation::Property;
use crate::formats::builder::DEFORMER_BYTES;
use crate::formats::surface::Influences;
use crate::loading::Result;
use crate::{MorphTarget, Transform};

/// The joints of a skeleton, parents first.
struct Joints {
    paths: Vec<String>,
    indices: FxHashMap<String, usize>,
    /// Each joint's transform in the world, as it was when the meshes were bound.
    binds: Vec<DAffine3>,
}

/// The skeletons that have been read.
#[derive(Default)]
pub(super) struct Rigs(FxHashMap<PrimId, Rc<Joints>>);

fn indices_of(names: &[String]) -> FxHashMap<String, usize> {
    names.iter().cloned().zip(0..).collect()
}

fn animation_of<'a>(skeleton: Prim<'a>, inherited: &Inherited) -> Option<Prim<'a>> {
    skeleton
        .target("skel:animationSource")
        .or(inherited.animation.map(|id| skeleton.stage.prim(id)))
}

impl Joints {
    /// The nearest ancestor that is a joint. One that comes later counts as none.
    fn parent(&self, joint: usize) -> Option<usize> {
        let path = &self.paths[joint];
        let mut ancestors = path.rmatch_indices('/').take(16).map(|(end, _)| &path[..end]);
        ancestors.find_map(|path| self.indices.get(path).copied()).filter(|&parent| parent < joint)
    }

    fn bind(&self, joint: usize) -> DAffine3 {
        self.binds.get(joint).copied().unwrap_or_default()
    }
}

impl Rigs {
    fn of(&mut self, skeleton: Prim) -> Rc<Joints> {
        let read = || {
            let paths: Vec<String> = skeleton.get("joints").unwrap_or_default();
            let binds = skeleton.get("bindTransforms").unwrap_or_default();
            Rc::new(Joints { indices: indices_of(&paths), paths, binds })
        };
        self.0.entry(skeleton.id).or_insert_with(read).clone()
    }

    /// The items of a skeleton's root joints, with the others below them.
    pub fn joints(&mut self, skeleton: Prim, inherited: &Inherited) -> Result<Vec<Item>> {
        let joints = self.of(skeleton);
        let rests: Vec<DAffine3> = skeleton.get("restTransforms").unwrap_or_default();
        let mut items = Vec::new();
        for (index, path) in joints.paths.iter().enumerate() {
            let mut item =
                Item::new(path.rsplit('/').next().unwrap_or_default(), skeleton.stage.loading)?;
            let parent_bind =
                joints.parent(index).map(|parent| joints.bind(parent)).unwrap_or_default();
            item.transform = rests
                .get(index)
                .copied()
                .unwrap_or_else(|| parent_bind.inverse() * joints.bind(index));
            item.joint = Some((skeleton.id, index));
            items.push(item);
        }
        if let Some(animation) = animation_of(skeleton, inherited) {
            animate(&mut items, &joints, animation)?;
        }
        // The last list is that of the roots.
        let mut children = vec![Vec::new(); items.len() + 1];
        for (index, mut item) in items.into_iter().enumerate().rev() {
            item.children = Children::new(children[index].drain(..).rev().collect())?;
            children[joints.parent(index).unwrap_or(joints.paths.len())].push(item);
        }
        Ok(children.into_iter().flatten().rev().collect())
    }

    /// The skin of a prim, and the primvars of its joint indices and weights.
    pub fn skin<'a>(
        &mut self,
        prim: Prim<'a>,
        inherited: &Inherited,
    ) -> Result<Option<(Skin, [Primvar<'a>; 2])>> {
        let primvar = |name| inherited.primvar(prim, name);
        let (Some(skeleton), Some(indices), Some(weights)) =
            (inherited.skeleton, primvar("skel:jointIndices"), primvar("skel:jointWeights"))
        else {
            return Ok(None);
        };
        let all = self.of(prim.stage.prim(skeleton));
        let order = inherited
            .joint_order
            .and_then(|id| prim.stage.prim(id).get::<Vec<String>>("skel:joints"));
        let joints = match order {
            Some(order) => order.iter().map(|path| all.indices.get(path).copied()).collect(),
            None => Some(Vec::from_iter(0..all.paths.len())),
        };
        let Some(joints) =
            joints.filter(|_| inherited.is_in_skel_root && all.binds.len() == all.paths.len())
        else {
            prim.warn("is not skinned: that needs a SkelRoot, and a skeleton with a bind transform for each joint");
            return Ok(None);
        };
        if primvar("skel:skinningMethod")
            .and_then(|method| method.value::<String>())
            .is_some_and(|m| m == "dualQuaternion")
        {
            prim.warn("asks for dual quaternions, and is skinned linearly");
        }
        prim.stage.loading.reserve(joints.len(), DEFORMER_BYTES, "joints")?;
        let world_from_mesh: DAffine3 =
            primvar("skel:geomBindTransform").and_then(|bind| bind.value()).unwrap_or_default();
        let inverse_bind =
            |&joint: &usize| (all.bind(joint).inverse() * world_from_mesh).as_affine3a();
        let inverse_bind_matrices = joints.iter().map(inverse_bind).collect();
        Ok(Some((Skin { skeleton, joints, inverse_bind_matrices }, [indices, weights])))
    }
}

/// Poses the joints that an animation has, and gives them its keys.
fn animate(items: &mut [Item], joints: &Joints, animation: Prim) -> Result<()> {
    let stage = animation.stage;
    let parts = ["translations", "rotations", "scales"].map(|name| animation.attribute(name));
    let pose = |time: Time| -> Vec<DAffine3> {
        let (translations, rotations) =
            (array::<DVec3>(&parts[0], time), array::<DQuat>(&parts[1], time));
        let scales =
            array::<DVec3>(&parts[2], time).into_iter().chain(std::iter::repeat(DVec3::ONE));
        let all = translations.into_iter().zip(rotations).zip(scales);
        all.map(|((offset, turn), scale)| {
            DAffine3::from_scale_rotation_translation(scale, turn, offset)
        })
        .collect()
    };
    let names: Vec<String> = animation.get("joints").unwrap_or_default();
    let times = Attribute::times_of(parts.iter().flatten());
    stage.loading.reserve(times.len(), names.len() * size_of::<Transform>(), "poses")?;
    let rest = pose(REST);
    let frames = times.iter().map(|&time| {
        Vec::from_iter(pose(Some(time)).into_iter().take(names.len()).map(decomposed))
    });
    let frames = Vec::from_iter(frames);
    for (place, name) in names.iter().enumerate() {
        let Some(&joint) = joints.indices.get(name) else { continue };
        let item = &mut items[joint];
        item.transform = rest.get(place).copied().unwrap_or(item.transform);
        match frames.iter().map(|frame| frame.get(place).copied()).collect::<Option<Vec<_>>>() {
            Some(keys) => {
                item.keys = Keys::of_transforms(stage, &decomposed(item.transform), &times, &keys)
            }
            None => animation
                .warn("has too few translations or rotations, and some joints stay at rest"),
        }
    }
    Ok(())
}

/// The joints of each of some points. Constant ones bind all points rigidly.
pub(super) fn influences(
    [indices, weights]: &[Primvar; 2],
    point_count: usize,
) -> Result<Influences> {
    let per_position = indices.metadata::<u32>("elementSize").unwrap_or(1) as usize;
    let joints = indices.flattened::<u32>().unwrap_or_default().into_iter();
    let joints = joints.map(|joint| joint.try_into().unwrap_or(u16::MAX));
    let mut all = Vec::from_iter(joints.zip(weights.flattened::<f32>().unwrap_or_default()));
    if indices.is_constant() {
        all.truncate(per_position);
        indices.prim.stage.loading.reserve(point_count, size_of_val(&all[..]), "joint weights")?;
        all = all.repeat(point_count);
    }
    Ok(Influences { per_position, all })
}

/// The blend shapes of a mesh, by the names that animations know them by.
pub(super) fn blend_shapes(prim: Prim) -> Vec<(String, Prim)> {
    let Some(names) = prim.get::<Vec<String>>("skel:blendShapes") else { return Vec::new() };
    let shapes = names.into_iter().zip(prim.targets("skel:blendShapeTargets"));
    let found = shapes.filter_map(|(name, path)| {
        let shape = prim.stage.prim_at(&path);
        if shape.is_none() {
            prim.warn(format_args!("has the blend shape {path:?}, which is missing"));
        }
        Some((name, shape?))
    });
    found.collect()
}

pub(super) fn morph_target(shape: Prim, point_count: usize) -> Result<MorphTarget> {
    shape.stage.loading.reserve(point_count, 2 * size_of::<Vec3>(), "blend shape offsets")?;
    if shape.property_names().iter().any(|name| name.starts_with("inbetweens:")) {
        shape.warn("has in-between shapes, which were left out");
    }
    let points: Vec<u32> = shape.get("pointIndices").unwrap_or_default();
    let spread = |offsets: Vec<Vec3>| {
        let mut all = vec![Vec3::ZERO; point_count];
        for (place, offset) in offsets.into_iter().enumerate() {
            match all.get_mut(points.get(place).map_or(place, |&point| point as usize)) {
                Some(slot) => *slot = offset,
                None => shape.warn("moves points that its mesh does not have"),
            }
        }
        all
    };
    let normals = shape.get::<Vec<Vec3>>("normalOffsets").filter(|normals| !normals.is_empty());
    Ok(MorphTarget {
        positions: spread(shape.get("offsets").unwrap_or_default()),
        normals: normals.map(spread).unwrap_or_default(),
        ..MorphTarget::default()
    })
}

/// Gives a mesh's item the weights of its blend shapes, from its skeleton's animation.
pub(super) fn weigh(
    item: &mut Item,
    prim: Prim,
    shapes: &[(String, Prim)],
    inherited: &Inherited,
) -> Result<()> {
    item.morph_weights = vec![0.0; shapes.len()];
    let skeleton = inherited.skeleton.filter(|_| !shapes.is_empty()).map(|id| prim.stage.prim(id));
    let Some(animation) = skeleton.and_then(|skeleton| animation_of(skeleton, inherited)) else {
        return Ok(());
    };
    let places = indices_of(&animation.get::<Vec<String>>("blendShapes").unwrap_or_default());
    let weights = animation.attribute("blendShapeWeights");
    let own = |time: Time| -> Vec<f32> {
        let all = array::<f32>(&weights, time);
        shapes
            .iter()
            .map(|(name, _)| places.get(name).and_then(|&place| all.get(place)).map_or(0.0, |&w| w))
            .collect()
    };
    item.morph_weights = own(REST);
    let times = Attribute::times_of(&weights);
    prim.stage.loading.reserve(
        times.len(),
        shapes.len() * size_of::<f32>(),
        "blend shape weights",
    )?;
    if !times.is_empty() {
        let property = Property::MorphWeights { first: 0, count: shapes.len() };
        item.keys.push(Keys::new(
            prim.stage,
            property,
            &times,
            times.iter().flat_map(|&time| own(Some(time))),
        ));
    }
    Ok(())
}
