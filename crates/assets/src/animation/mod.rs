//! Clips that change nodes and materials over time.

mod curve;
mod tracks;

pub(crate) use self::curve::{Curve, Interpolation};
pub(crate) use self::tracks::{MaterialField, MaterialTrack, Property};
pub use self::tracks::{NodePose, NodeTrack};

/// One clip of a model. Before its first key and after its last, a value holds still.
#[derive(Clone, Debug)]
pub struct Animation {
    pub(crate) name: Option<String>,
    pub(crate) duration: f32,
    pub(crate) nodes: Vec<NodeTrack>,
    pub(crate) materials: Vec<MaterialTrack>,
}

impl Animation {
    /// Its name in the file.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// What it does to each node that it changes, parents first.
    #[doc(hidden)]
    pub fn node_tracks(&self) -> &[NodeTrack] {
        &self.nodes
    }

    /// Gives the materials that it drives their values at a time, replacing only those that change.
    /// `unit` is the length in the scene of one unit of the file.
    #[doc(hidden)]
    pub fn pose_materials(&self, seconds: f32, unit: f32) {
        self.materials.iter().for_each(|track| track.apply(seconds, unit));
    }
}
