//! Poses robots by the values of their joints. The entities' transforms are the only state, so a pose
//! is saved, copied and undone as they are.

use std::collections::{BTreeMap, HashMap};

use pyrolith_assets::{Joint, Transform};

use crate::model_instance::ModelBinding;
use crate::{Entity, Scene};

/// A message lists no more names than this.
const LISTED_NAMES: usize = 200;

/// Why joints could not be set. None of them has changed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum JointError {
    /// The entity is not the root of a copy of a model that has joints.
    #[error("there are no joints to set: only a robot from a URDF or MJCF file has them")]
    NoJoints,
    /// The model has no joint of this name.
    #[error("there is no joint {name:?}. The joints are {}", listed(known))]
    #[non_exhaustive]
    NoSuchJoint {
        /// The name that was given.
        name: String,
        /// The names of the model's joints.
        known: Vec<String>,
    },
    /// A value has too many or too few numbers.
    #[error("the joint {name:?} takes {expected} number(s), and was given {given}")]
    #[non_exhaustive]
    WrongCount {
        /// The joint.
        name: String,
        /// How many numbers the joint takes.
        expected: usize,
        /// How many it was given.
        given: usize,
    },
    /// A number is not finite, or a quaternion is zero.
    #[error("the value of the joint {0:?} must be finite, and a quaternion must not be zero")]
    InvalidValue(String),
    /// The entity that the joint moves was despawned.
    #[error("the link that the joint {0:?} moves was removed from the scene")]
    Removed(String),
}

fn listed(names: &[String]) -> String {
    let shown = &names[..names.len().min(LISTED_NAMES)];
    let quoted = shown.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    match names.len() - shown.len() {
        0 => quoted,
        others => format!("{quoted} and {others} more"),
    }
}

impl Scene {
    /// The root of each copy of a model that has [joints](pyrolith_assets::Model::joints), in the order
    /// of their ids.
    pub fn robots(&self) -> Vec<Entity> {
        let has_joints = |&root: &Entity| {
            self.get::<ModelBinding>(root).is_some_and(|copy| !copy.model.joints().is_empty())
        };
        self.entities_with::<ModelBinding>().into_iter().filter(has_joints).collect()
    }

    /// Each joint of the copy of a model at `root` with its [value](Joint::value), in the model's
    /// order. A joint whose entity was despawned is left out.
    pub fn joints(&self, root: Entity) -> Vec<(Joint, Vec<f64>)> {
        let Some(copy) = self.get::<ModelBinding>(root) else { return Vec::new() };
        let with_value = |joint: &Joint| Some((joint.clone(), self.joint_value(&copy, joint)?));
        copy.model.joints().iter().filter_map(with_value).collect()
    }

    /// The [value](Joint::value) of one joint of the copy of a model at `root`.
    pub fn joint(&self, root: Entity, name: &str) -> Option<Vec<f64>> {
        let copy = self.get::<ModelBinding>(root)?;
        self.joint_value(&copy, copy.model.joints().iter().find(|joint| joint.name == name)?)
    }

    fn joint_value(&self, copy: &ModelBinding, joint: &Joint) -> Option<Vec<f64>> {
        Some(joint.value(&self.transform(copy.instance.nodes[joint.node])?))
    }

    /// As [`set_joints`](Self::set_joints), for one joint that takes one number.
    pub fn set_joint(&mut self, root: Entity, name: &str, value: f64) -> Result<(), JointError> {
        self.set_joints(root, [(name, [value])])
    }

    /// Sets joints of the copy of a model at `root`, in radians and metres. The others stay as they are.
    ///
    /// A value outside its joint's range is applied as it is. A joint that mimics one of these follows
    /// it, unless it is given a value too.
    pub fn set_joints(
        &mut self,
        root: Entity,
        values: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[f64]>)>,
    ) -> Result<(), JointError> {
        let copy = self.cloned::<ModelBinding>(root).ok_or(JointError::NoJoints)?;
        let joints = copy.model.joints();
        let entity_of = |joint: &Joint| copy.instance.nodes[joint.node];
        let mut values = by_index(joints, values)?;
        for (index, joint) in joints.iter().enumerate() {
            if let Some(mimic) = joint.mimic
                && let Some(leader) = values.get(&mimic.joint)
                && self.contains(entity_of(joint))
            {
                let value = mimic.follow(leader[0]);
                values.entry(index).or_insert(vec![value]);
            }
        }
        let mut places = Vec::with_capacity(values.len());
        for (index, value) in values {
            let (joint, entity) = (&joints[index], entity_of(&joints[index]));
            let name = || joint.name.clone();
            let Transform { translation, rotation, .. } =
                joint.transform(&value).ok_or_else(|| JointError::InvalidValue(name()))?;
            let before = self.transform(entity).ok_or_else(|| JointError::Removed(name()))?;
            let after = Transform { translation, rotation, ..before };
            places.push((entity, after, self.is_visible(entity)));
        }
        self.place_all(&places).expect("each entity was just read");
        Ok(())
    }
}

/// The values by the index of their joint, each with the right count of numbers.
fn by_index(
    joints: &[Joint],
    values: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[f64]>)>,
) -> Result<BTreeMap<usize, Vec<f64>>, JointError> {
    if joints.is_empty() {
        return Err(JointError::NoJoints);
    }
    let names = || joints.iter().map(|joint| joint.name.as_str());
    let indices: HashMap<_, _> = names().zip(0..).collect();
    let mut found = BTreeMap::new();
    for (name, value) in values {
        let (name, value) = (name.as_ref(), value.as_ref());
        let Some(&index): Option<&usize> = indices.get(name) else {
            let known = names().map(Into::into).collect();
            return Err(JointError::NoSuchJoint { name: name.into(), known });
        };
        let expected = joints[index].kind.value_count();
        if value.len() != expected {
            return Err(JointError::WrongCount { name: name.into(), expected, given: value.len() });
        }
        found.insert(index, value.to_vec());
    }
    Ok(found)
}
