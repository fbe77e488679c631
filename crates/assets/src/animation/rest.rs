//! The clip that undoes another.

use super::{Animation, Curve, Interpolation, MaterialTrack, NodeTrack, Property};
use crate::{LightKind, Material, Model, Node, Projection};

impl Animation {
    /// A clip that holds all that this one drives at the values which `model` has at rest.
    pub(crate) fn at_rest(&self, model: &Model) -> Self {
        let of_node = |track: &NodeTrack| {
            let curves = track.curves.iter().filter_map(|&(property, _)| {
                Some((property, constant(&rest_value(property, &model.nodes[track.node], model)?)?))
            });
            NodeTrack { node: track.node, curves: curves.collect() }
        };
        let of_material = |track: &MaterialTrack| {
            let mut rest = Material::clone(&track.material.get());
            let curves = track
                .curves
                .iter()
                .filter_map(|&(field, _)| Some((field, constant(field.numbers(&mut rest))?)));
            MaterialTrack { material: track.material.clone(), curves: curves.collect() }
        };
        Self {
            name: None,
            duration: 0.0,
            nodes: self.nodes.iter().map(of_node).collect(),
            materials: self.materials.iter().map(|(&id, each)| (id, of_material(each))).collect(),
        }
    }
}

fn constant(value: &[f32]) -> Option<Curve> {
    let curve = Curve::new([0.0].into(), value.into(), value.len(), Interpolation::Step);
    curve.ok().filter(|_| !value.is_empty())
}

fn rest_value(property: Property, node: &Node, model: &Model) -> Option<Vec<f32>> {
    let lens = node.camera.map(|camera| model.cameras[camera].lens);
    let shapes = (node.light.map(|light| light.kind), lens.map(|lens| lens.projection));
    Some(match (property, shapes) {
        (Property::Translation, _) => node.transform.translation.to_array().into(),
        (Property::Rotation, _) => node.transform.rotation.to_array().into(),
        (Property::Scale, _) => node.transform.scale.to_array().into(),
        (Property::MorphWeights { first, count }, _) => {
            (first..first + count).map(|i| node.morph_weights.get(i).map_or(0.0, |w| *w)).collect()
        }
        (Property::Visible, _) => vec![node.visible.into()],
        (Property::LightColor, _) => node.light?.color.to_array().into(),
        (Property::LightIntensity, _) => vec![node.light?.intensity],
        (Property::LightRange, _) => vec![node.light?.range.unwrap_or(f32::MAX)],
        (Property::InnerAngle, (Some(LightKind::Spot { inner_angle, .. }), _)) => vec![inner_angle],
        (Property::OuterAngle, (Some(LightKind::Spot { outer_angle, .. }), _)) => vec![outer_angle],
        (Property::Near, _) => vec![lens?.near],
        (Property::FovY, (_, Some(Projection::Perspective { fov_y }))) => vec![fov_y],
        (Property::Far, (_, Some(Projection::Orthographic { far, .. }))) => vec![far],
        (Property::HalfHeight, (_, Some(Projection::Orthographic { half_height, .. }))) => {
            vec![half_height]
        }
        _ => return None,
    })
}
