//! Keyframes, each as an animation with one key.

use glam::DVec3;

use super::bodies::Bodies;
use super::spec::Spec;
use crate::animation::{Interpolation, Property};
use crate::formats::ModelBuilder;
use crate::formats::builder::Clip;
use crate::formats::robot::tag::Tag;
use crate::joint::unit_quaternion;
use crate::loading::{LoadContext, Result};

/// Roughly what a node's track takes, besides its keys.
const TRACK_BYTES: usize = 512;

pub(super) fn add(
    loading: &LoadContext,
    spec: &Spec,
    bodies: &Bodies,
    builder: &mut ModelBuilder,
) -> Result<()> {
    for key in spec.in_sections("keyframe", "key") {
        loading.reserve(builder.model.joints.len(), TRACK_BYTES, "keys")?;
        match clip(key, bodies, builder) {
            Ok(clip) => builder.add_clip(key.text("name").map(Into::into), clip),
            Err(error) => {
                loading.warn(format!("{}; the keyframe was left out", error.into_warning()?))
            }
        }
    }
    Ok(())
}

/// As in MuJoCo, the joints for which `qpos` is too short are at rest.
fn clip(key: &Tag, bodies: &Bodies, builder: &ModelBuilder) -> Result<Clip> {
    let mut clip = Clip::default();
    let mut hold = |node, property, values: &[f32]| {
        builder.add_curve(&mut clip, (node, property), [0.0], values, Interpolation::Step)
    };
    let mut qpos = key.numbers("qpos")?.into_iter();
    for joint in &builder.model.joints {
        let value: Vec<_> = joint.rest.iter().map(|&rest| qpos.next().unwrap_or(rest)).collect();
        // MuJoCo takes a quaternion of zeros for no rotation.
        let transform = joint.transform(&value).or_else(|| {
            let (position, _) = value.split_last_chunk::<4>()?;
            joint.transform(&[position, &[1.0, 0.0, 0.0, 0.0]].concat())
        });
        let transform = transform.ok_or_else(|| key.broken("a number of qpos is too large"))?;
        hold(joint.node, Property::Translation, &transform.translation.to_array())?;
        hold(joint.node, Property::Rotation, &transform.rotation.to_array())?;
    }
    if qpos.len() > 0 {
        return Err(key.broken(format_args!("qpos has {} number(s) too many", qpos.len())));
    }
    for (&node, &position) in bodies.mocap_nodes.iter().zip(key.numbers("mpos")?.as_chunks().0) {
        hold(node, Property::Translation, &DVec3::from(position).as_vec3().to_array())?;
    }
    for (&node, &wxyz) in bodies.mocap_nodes.iter().zip(key.numbers("mquat")?.as_chunks().0) {
        let rotation = unit_quaternion(wxyz).unwrap_or_default();
        hold(node, Property::Rotation, &rotation.as_quat().to_array())?;
    }
    Ok(clip)
}
