//! The joints of a robot, which turn values into the transforms of its nodes and back.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use crate::Transform;

/// How a joint moves, and what its values mean. Angles are in radians, and lengths in metres.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointKind {
    /// An angle about the axis. MJCF calls it a hinge.
    Revolute,
    /// A distance along the axis. MJCF calls it a slide.
    Prismatic,
    /// Two distances in the plane that is normal to the axis, and an angle about the axis.
    Planar,
    /// A quaternion: w, x, y, z.
    Ball,
    /// A position in the parent's frame, and a quaternion: x, y, z, and then w, x, y, z.
    Free,
}

impl JointKind {
    /// How many numbers the joint's value has.
    pub fn value_count(self) -> usize {
        match self {
            Self::Revolute | Self::Prismatic => 1,
            Self::Planar => 3,
            Self::Ball => 4,
            Self::Free => 7,
        }
    }
}

/// How one joint follows another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mimic {
    /// The index of the joint that leads, which follows no other.
    pub joint: usize,
    /// The factor for the leader's value.
    pub multiplier: f64,
    /// What is added to the product.
    pub offset: f64,
}

impl Mimic {
    /// The follower's value for a value of the leader.
    pub fn follow(&self, leader: f64) -> f64 {
        self.multiplier * leader + self.offset
    }
}

/// A joint of a robot. Its value is that of MuJoCo's `qpos`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Joint {
    /// A name that no other joint of the model has.
    pub name: String,
    /// The index of the node that the joint moves. No other joint moves that node.
    pub node: usize,
    /// How the joint moves.
    pub kind: JointKind,
    /// The least and the greatest value of a revolute or prismatic joint that has limits.
    pub range: Option<[f64; 2]>,
    /// The value in the pose that the model is loaded in.
    pub rest: Vec<f64>,
    /// The joint that this one follows.
    pub mimic: Option<Mimic>,
    /// The joint's frame in the parent's, before it has moved.
    pub(crate) frame: Pose,
    /// The unit axis, in the joint's frame.
    pub(crate) axis: DVec3,
    /// The origin of the joint's frame, in the node's.
    pub(crate) anchor: DVec3,
    /// The value at which a revolute or prismatic joint has not moved.
    pub(crate) reference: f64,
}

impl Joint {
    /// Whether the joint can take this value: it has the right count of finite numbers, a quaternion
    /// among them is not zero, and the node stays within single precision. The range does not count.
    pub fn accepts(&self, value: &[f64]) -> bool {
        self.transform(value).is_some()
    }

    /// The transform of the joint's node at a value, if the joint [accepts](Self::accepts) that.
    pub fn transform(&self, value: &[f64]) -> Option<Transform> {
        let transform = self.pose(value)?.transform();
        (transform.translation.is_finite() && transform.rotation.is_finite()).then_some(transform)
    }

    pub(crate) fn pose(&self, value: &[f64]) -> Option<Pose> {
        let turn = |angle| DQuat::from_axis_angle(self.axis, angle);
        let motion = match (self.kind, value) {
            (JointKind::Revolute, &[angle]) => Pose::turned(turn(angle - self.reference)),
            (JointKind::Prismatic, &[distance]) => {
                Pose::at(self.axis * (distance - self.reference))
            }
            (JointKind::Planar, &[x, y, angle]) => Pose {
                position: rotation_from_z(self.axis) * DVec3::new(x, y, 0.0),
                rotation: turn(angle),
            },
            (JointKind::Ball, &[w, x, y, z]) => Pose::turned(unit_quaternion([w, x, y, z])?),
            (JointKind::Free, &[x, y, z, w, i, j, k]) => {
                Pose { position: DVec3::new(x, y, z), rotation: unit_quaternion([w, i, j, k])? }
            }
            _ => return None,
        };
        Some(self.frame * motion * Pose::at(-self.anchor))
    }

    /// The value that gives the joint's node this transform, or comes nearest to it.
    ///
    /// A quaternion repeats after two turns, so an angle is the one within a turn of the range's
    /// middle, or else of the value at rest.
    pub fn value(&self, transform: &Transform) -> Vec<f64> {
        let is_at = |other: Transform| {
            (other.translation, other.rotation) == (transform.translation, transform.rotation)
        };
        if self.transform(&self.rest).is_some_and(is_at) {
            return self.rest.clone();
        }
        let pose = Pose {
            position: transform.translation.as_dvec3(),
            rotation: transform.rotation.as_dquat().normalize(),
        };
        let Pose { position, rotation } = self.frame.inverse() * pose * Pose::at(self.anchor);
        let angle = 2.0 * rotation.xyz().dot(self.axis).atan2(rotation.w);
        let [x, y, z, w] = rotation.to_array();
        match self.kind {
            JointKind::Revolute => {
                let middle = self.range.map_or(self.rest[0], |[least, most]| least.midpoint(most));
                let angle = angle + self.reference;
                vec![angle - 2.0 * TAU * ((angle - middle) / (2.0 * TAU)).round()]
            }
            JointKind::Prismatic => vec![position.dot(self.axis) + self.reference],
            JointKind::Planar => {
                let in_plane = rotation_from_z(self.axis).inverse() * position;
                vec![in_plane.x, in_plane.y, angle]
            }
            JointKind::Ball => vec![w, x, y, z],
            JointKind::Free => vec![position.x, position.y, position.z, w, x, y, z],
        }
    }
}

/// A rotation and then a translation. Unlike a matrix, it keeps the sign of its quaternion.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Pose {
    pub fn at(position: DVec3) -> Self {
        Self { position, rotation: DQuat::IDENTITY }
    }

    pub fn turned(rotation: DQuat) -> Self {
        Self { position: DVec3::ZERO, rotation }
    }

    pub fn inverse(self) -> Self {
        let rotation = self.rotation.inverse();
        Self { position: rotation * -self.position, rotation }
    }

    pub fn transform(self) -> Transform {
        Transform::at(self.position.as_vec3()).with_rotation(self.rotation.as_quat())
    }
}

impl std::ops::Mul for Pose {
    type Output = Self;

    fn mul(self, inner: Self) -> Self {
        Self {
            position: self.position + self.rotation * inner.position,
            rotation: self.rotation * inner.rotation,
        }
    }
}

/// The rotation of a quaternion of any length but zero.
pub(crate) fn unit_quaternion([w, x, y, z]: [f64; 4]) -> Option<DQuat> {
    glam::DVec4::new(x, y, z, w).try_normalize().map(DQuat::from_vec4)
}

/// The least rotation that takes +Z to a unit vector. As in MuJoCo, that to −Z is about X.
pub(crate) fn rotation_from_z(direction: DVec3) -> DQuat {
    let normal = DVec3::Z.cross(direction);
    let axis = if normal.length() < 1e-10 { DVec3::X } else { normal.normalize() };
    DQuat::from_axis_angle(axis, normal.length().atan2(direction.z))
}
