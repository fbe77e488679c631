//! Clips that change nodes and materials over time.

mod curve;
mod rest;
mod tracks;

use std::collections::BTreeMap;

pub(crate) use self::curve::{Curve, Interpolation};
pub(crate) use self::tracks::{MaterialField, MaterialTrack, Property};
pub use self::tracks::{NodePose, NodeTrack};
use crate::{AssetId, Handle, Material};

/// One clip of a model. Before its first key and after its last, a value holds still.
#[derive(Clone, Debug)]
pub struct Animation {
    pub(crate) name: Option<String>,
    pub(crate) duration: f32,
    pub(crate) nodes: Vec<NodeTrack>,
    pub(crate) materials: BTreeMap<AssetId, MaterialTrack>,
}

impl Animation {
    /// The clip's name in the file.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The time of the clip's last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// The time of the clip's first key.
    pub(crate) fn start(&self) -> f32 {
        let of_nodes = self.nodes.iter().flat_map(|track| &track.curves).map(|(_, curve)| curve);
        let of_materials = self.materials.values().flat_map(|track| &track.curves);
        let curves = of_nodes.chain(of_materials.map(|(_, curve)| curve));
        curves.map(|curve| curve.times()[0]).fold(self.duration, f32::min)
    }

    /// A track for each node that the clip drives, parents first.
    pub fn node_tracks(&self) -> &[NodeTrack] {
        &self.nodes
    }

    /// The materials of the model that the clip drives.
    pub fn materials(&self) -> impl Iterator<Item = &Handle<Material>> {
        self.materials.values().map(|track| &track.material)
    }

    /// The value of one of the model's materials at a time. The material itself does not change.
    pub fn sample_material(&self, material: &Handle<Material>, seconds: f32) -> Material {
        let mut value = Material::clone(&material.get());

        if let Some(track) = self.materials.get(&material.id()) {
            for (field, curve) in &track.curves {
                curve.sample_into(seconds, field.numbers(&mut value));
            }
        }
        value
    }
}
