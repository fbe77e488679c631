//! Tracks: the curves that drive the properties of one node, or the fields of one material.

use super::Curve;
use crate::{Handle, Lens, Light, LightKind, Material, Projection, Slot, Texture, Transform};

/// Everything about a node that an animation can change.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodePose {
    /// The node's transform, relative to its parent.
    pub transform: Transform,
    /// The weight of each morph target.
    pub morph_weights: Vec<f32>,
    /// False hides the node and its descendants.
    pub visible: bool,
    /// The light that the node carries.
    pub light: Option<Light>,
    /// The lens of the camera that the node carries.
    pub lens: Option<Lens>,
}

impl NodePose {
    /// The pose of a visible node with no light, camera or morph weights.
    pub fn new(transform: Transform) -> Self {
        Self { transform, morph_weights: Vec::new(), visible: true, light: None, lens: None }
    }
}

/// A part of a [`NodePose`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
    MorphWeights { first: usize, count: usize },
    Visible,
    LightColor,
    LightIntensity,
    LightRange,
    InnerAngle,
    OuterAngle,
    Near,
    Far,
    FovY,
    HalfHeight,
}

impl Property {
    /// The number of components in the property's value.
    pub fn width(self) -> usize {
        match self {
            Self::Rotation => 4,
            Self::Translation | Self::Scale | Self::LightColor => 3,
            Self::MorphWeights { count, .. } => count,
            _ => 1,
        }
    }

    /// Sets the property from a curve. A pose that lacks the property stays as it is.
    fn apply(self, curve: &Curve, seconds: f32, pose: &mut NodePose) {
        let number = || curve.sample(seconds).next().unwrap_or_default();
        let transform = &mut pose.transform;
        let light = &mut pose.light;
        let lens = &mut pose.lens;
        let fill = |numbers: &mut [f32; 3]| curve.sample_into(seconds, numbers);
        match (self, light, lens) {
            (Self::Translation, ..) => fill(transform.translation.as_mut()),
            (Self::Rotation, ..) => transform.rotation = curve.sample_rotation(seconds),
            (Self::Scale, ..) => fill(transform.scale.as_mut()),
            (Self::MorphWeights { first, count }, ..) => {
                let weights = &mut pose.morph_weights;
                weights.resize(weights.len().max(first + count), 0.0);
                curve.sample_into(seconds, &mut weights[first..]);
            }
            (Self::Visible, ..) => pose.visible = number() != 0.0,
            (Self::LightColor, Some(light), _) => fill(light.color.as_mut()),
            (Self::LightIntensity, Some(light), _) => light.intensity = number(),
            (Self::LightRange, Some(light), _) => light.range = Some(number()).filter(|&r| r > 0.0),
            (Self::Near, _, Some(lens)) => lens.near = number(),
            (Self::InnerAngle | Self::OuterAngle, Some(light), _) => {
                if let LightKind::Spot { inner_angle, outer_angle } = &mut light.kind {
                    *(if self == Self::InnerAngle { inner_angle } else { outer_angle }) = number();
                }
            }
            (_, _, Some(lens)) => match (self, &mut lens.projection) {
                (Self::FovY, Projection::Perspective { fov_y }) => *fov_y = number(),
                (Self::Far, Projection::Orthographic { far, .. }) => *far = number(),
                (Self::HalfHeight, Projection::Orthographic { half_height, .. }) => {
                    *half_height = number()
                }
                _ => {}
            },
            _ => {}
        }
    }
}

/// The curves of one clip that drive one node.
#[derive(Clone, Debug)]
pub struct NodeTrack {
    pub(crate) node: usize,
    pub(crate) curves: Vec<(Property, Curve)>,
}

impl NodeTrack {
    /// The node's index among the model's [nodes](crate::Model::nodes).
    pub fn node(&self) -> usize {
        self.node
    }

    /// Sets the parts of `pose` that the track drives to their values at a time, and leaves the
    /// others.
    pub fn apply(&self, seconds: f32, pose: &mut NodePose) {
        for (property, curve) in self.curves.iter() {
            property.apply(curve, seconds, pose);
        }
    }
}

/// An accessor for the floats of one of a material's fields.
#[derive(Clone, Copy, Debug)]
pub(crate) enum MaterialField {
    Own(fn(&mut Material) -> &mut [f32]),
    OfTexture(Slot, fn(&mut Texture) -> &mut [f32]),
}

impl MaterialField {
    /// The field's floats, which are empty if this material has no such field.
    pub fn numbers(self, material: &mut Material) -> &mut [f32] {
        match self {
            Self::Own(field) => field(material),
            Self::OfTexture(slot, field) => {
                material.textures.get_mut(&slot).map(field).unwrap_or_default()
            }
        }
    }
}

/// The curves of one clip that drive one material.
#[derive(Clone, Debug)]
pub(crate) struct MaterialTrack {
    pub material: Handle<Material>,
    pub curves: Vec<(MaterialField, Curve)>,
}
